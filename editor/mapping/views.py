"""The mapping editor's one address: GET gives the page, and POST makes an edit and gives the parts that change."""

import secrets
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from pipelines.editing import drafts
from pipelines.models import Pipeline
from pipelines.models.cookbooks import SavedCookbook
from pipelines.people import access
from pipelines.people.access import Right
from pipelines.refusals import Conflict, Refused
from transformers.catalogue import VALUES
from transformers.document import Settings

from .. import panel, workspace
from ..templatetags.stockpot import say
from ..views.access import position_of, posting_needs, table_of, version
from ..workspace import Workspace
from . import board
from .actions import ACTIONS, Edit
from .draft import Cookbook, is_drawable
from .inspector import Inspector
from .proposals import proposals, sampled_sources

_CHAIN_VALUES = [{"text": name, "name": name, "kind": ""} for name in ("value", "value1", "value2", "value3")]


@posting_needs(Right.VIEW)  # selecting is a post too
def mapper(request: HttpRequest, pipeline: Pipeline, index: int, part: str) -> HttpResponse:
    if request.method == "POST":
        return _edit(request, pipeline, index, part)
    if index >= pipeline.tables.count():
        return redirect(pipeline)
    with workspace.opened(pipeline, index, part) as opened:
        if opened.card.part != part or not _is_editable(opened.card.settings):  # as after an undo
            return redirect(opened.card.url)
        context = _context(request, opened, request.GET.get("selected", "")) | {
            "sources": sampled_sources(opened),
            "transformers": sorted(VALUES.items(), key=lambda each: say(each[1].label)),
            "completions": [*_CHAIN_VALUES, *panel.completions(opened), *panel.function_help(with_aggregates=False)],
        }
        return render(request, "editor/mapping/page.html", context)


def _is_editable(step: Settings) -> bool:
    return step.get("type") == "cookbook" and is_drawable(step)


def _edit(request: HttpRequest, pipeline: Pipeline, index: int, part: str) -> HttpResponse:
    data = request.GET if request.content_type == "application/octet-stream" else request.POST
    if not (action := ACTIONS.get(data.get("action", ""))):
        raise Http404
    if data["action"] != "select":
        access.require(pipeline, Right.EDIT)
    burst = f"{index}/{part}/{data['burst'][:32]}" if data.get("burst") else ""
    try:
        with drafts.editing(pipeline, version(request), burst) as document:
            table = table_of(document, index)
            position = position_of(table, part)
            if not _is_editable(table["steps"][position]):
                raise Http404
            edit = Edit(request, data, pipeline, document, index, position, burst, data.get("selected", ""))
            action(edit)
            if not _is_editable(edit.cookbook.step):
                raise Refused(_("This change would leave the cookbook unreadable, so it was not made."))
    except Conflict:
        return _refusal(_("The pipeline was changed in another tab. Reload and try again."))
    except Refused as refusal:
        return _refusal(str(refusal))
    with workspace.opened(pipeline, index, part) as opened:
        return render(request, "editor/mapping/answer.html", _context(request, opened, edit.selected) | {"edit": edit})


def _refusal(message: str) -> HttpResponse:
    return HttpResponse(message, "text/plain; charset=utf-8", 422)


def _context(request: HttpRequest, opened: Workspace, selected: str) -> dict[str, Any]:
    link, column = Cookbook(opened.card.settings).selection(selected)
    inspector = Inspector(opened, link, column) if link or column is not None else None
    found = proposals(opened) if selected == "suggestions" else []
    return {
        "pipeline": opened.pipeline,
        "workspace": opened,
        "card": opened.card,
        "selected": selected if inspector or selected == "suggestions" else "",
        "board": board.drawn(opened, link, found),
        "inspector": inspector,
        "proposals": found,
        "saved": access.permitted(request.user, SavedCookbook).select_related("owner").defer("settings"),
        "Right": {each.name: each for each in Right},
        "burst": secrets.token_hex(4),
    }
