"""Sending a few rows, and ticking the fields of the response. No other view of the editor calls the step's API."""

from typing import Any

import msgspec
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from pipelines.connecting.connections import ConnectionForm
from pipelines.editing import api_descriptions, api_samples, drafts
from pipelines.models import Connection, Pipeline
from transformers.document import Settings
from transformers.messages import _, shortened
from transformers.openapi import drafting, tree
from transformers.openapi.parsing import as_list, as_mapping, as_text
from transformers.problems import Invalid, RunFailed, invalid

from .. import workspace
from ..views import hosts
from ..views.access import pipeline_view
from ..workspace import Workspace, part_url
from .step import change, entering, step_at

_SHOWN_CHARACTERS = 20_000


@require_POST
@pipeline_view
def test(request: HttpRequest, pipeline: Pipeline, index: int, part: str) -> HttpResponse:
    hosts.allow_if_asked(request)
    with workspace.opened(pipeline, index, part) as opened:
        if opened.card.part != part or opened.card.settings.get("type") != "rest_api":
            raise Http404
        context: dict[str, Any] = {"card": opened.card}
        try:
            exchanges = _send(opened)
        except (Invalid, RunFailed) as error:
            return render(request, "editor/rest/tested.html", context | {"failure": hosts.failure(request, error)})
    answers = [each.response_body for each in exchanges if each.status and 200 <= each.status < 300]
    api_samples.keep(pipeline, opened.card.settings, answers)
    context["exchanges"] = [(each, _laid_out(each.request_body), _laid_out(each.response_body)) for each in exchanges]
    context["has_answers"] = bool(answers)
    return trigger_client_event(render(request, "editor/rest/tested.html", context), "tested")


def _send(opened: Workspace) -> list[Any]:
    from transformers.rest import trial  # late, as aiohttp is slow to import

    card = opened.card
    if not card.is_step:
        return trial.try_source(opened.plan.context, card.settings)
    if not card.enabled:
        raise invalid(_("Enable the step to test it."))
    return trial.try_step(opened.table, card.mark - 1)


def _laid_out(body: str | None) -> str:
    try:
        return shortened(msgspec.json.format(body or "", indent=2), _SHOWN_CHARACTERS)
    except (ValueError, RecursionError):
        return shortened(body or "", _SHOWN_CHARACTERS)


def _trees(pipeline: Pipeline, step: Settings) -> dict[str, tree.Node]:
    """By where they come from, the more telling one first."""
    operation, answers = api_descriptions.operation_of(pipeline, step), api_samples.answers_of(pipeline, step)
    found = {"description": tree.from_schema(operation.response)} if operation else {}
    found |= {"test": tree.from_answers(answers)} if answers else {}
    return dict(sorted(found.items(), key=lambda each: not each[1].children))


@require_POST
@pipeline_view
def fields(request: HttpRequest, pipeline: Pipeline, index: int, part: str) -> HttpResponse:
    step = step_at(drafts.document_of(pipeline), index, part)
    trees = _trees(pipeline, step)
    origin = request.POST.get("origin", "")
    origin = origin if origin in trees else next(iter(trees), "")
    context = {
        "url": part_url(pipeline, index, part),
        "origins": list(trees),
        "origin": origin,
        "node": trees.get(origin),
        "ticked": {as_text(as_mapping(each).get("path")) for each in as_list(step.get("columns"))},
        "rows": as_text(step.get("rows")),
    }
    return render(request, "editor/rest/fields.html", context)


@require_POST
@pipeline_view
def tick(request: HttpRequest, pipeline: Pipeline, index: int, part: str) -> HttpResponse:
    root = _trees(pipeline, step_at(drafts.document_of(pipeline), index, part)).get(request.POST.get("origin", ""))
    if root is None:
        raise Http404
    taken = [column.name for column in entering(pipeline, index, part)]
    ticked, rows = set(request.POST.getlist("field")), request.POST.get("rows", "")
    return change(request, pipeline, index, part, lambda step: drafting.with_fields(step, root, ticked, rows, taken))


@sensitive_post_parameters()
@require_POST
@pipeline_view
def connect(request: HttpRequest, pipeline: Pipeline, index: int, part: str) -> HttpResponse:
    """Without a name in the post, it only gives the form, filled in from the step and its description."""
    step = step_at(drafts.document_of(pipeline), index, part)
    data = request.POST.dict() | {"kind": Connection.Kind.HTTP} if "name" in request.POST else None
    operation = api_descriptions.operation_of(pipeline, step)
    initial = {"kind": Connection.Kind.HTTP, "url": as_text(step.get("server"))}
    form = ConnectionForm(request.user, data, initial | (operation.authorization if operation else {}))
    if not form.is_valid():
        return render(request, "editor/rest/connect.html", {"form": form})
    name = form.save().name
    return change(request, pipeline, index, part, lambda step: step | {"connection": name})
