"""The command step's panel: uploading its bundle, and letting previews run it."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from pipelines.editing import commands, drafts, uploads
from pipelines.environment import WebEnvironment
from pipelines.models import Pipeline
from pipelines.refusals import Conflict, Refused
from transformers.commands import trials
from transformers.document import Document, Settings

from ..views.access import number, pipeline_view, position_of, table_of, version
from ..workspace import Card, Workspace, part_url


def context(request: HttpRequest, workspace: Workspace, panel: dict[str, Any]) -> dict[str, Any]:
    names = [upload.name for upload in workspace.pipeline.uploads.all() if uploads.is_bundle(upload.name)]
    panel["field_named"]["asset"].options = [(name, name, False) for name in names]
    return {"may_use_commands": commands.may_use_commands(workspace.pipeline.actor_id), "refusal": commands.REFUSAL}


def untried(workspace: Workspace) -> Card | None:
    """The first command that the rows to be shown pass, and that previews may not run yet."""
    environment = workspace.plan.context.environment
    for card in workspace.cards[1 : workspace.shown_mark + 1]:
        if card.enabled and card.settings["type"] == "command" and not trials.is_allowed(environment, card.settings):
            return card
    return None


def _step(request: HttpRequest, pipeline: Pipeline, document: Document, index: int, part: str) -> Settings:
    if not commands.may_use_commands(request.user.pk):
        raise Refused(commands.REFUSAL.render(_))
    if version(request) != pipeline.version:
        raise Conflict
    table = table_of(document, index)
    step: Settings = table["steps"][position_of(table, part)]
    if step.get("type") != "command":
        raise Http404
    return step


@require_POST
@pipeline_view
def try_out(request: HttpRequest, pipeline: Pipeline, index: int, part: str) -> HttpResponse:
    trials.allow(WebEnvironment(pipeline), _step(request, pipeline, drafts.document_of(pipeline), index, part))
    return redirect(part_url(pipeline, index, part))


@require_POST
@pipeline_view
def upload_bundle(request: HttpRequest, pipeline: Pipeline, index: int, part: str) -> HttpResponse:
    name = request.GET.get("name", "")
    try:
        with drafts.editing(pipeline, version(request)) as document:
            step = _step(request, pipeline, document, index, part)
            if not uploads.is_bundle(name):
                raise Refused(_("A bundle is a file whose name ends in .zip."))
            step["asset"] = uploads.receive(pipeline, name, request, number(request.META.get("CONTENT_LENGTH"))).name
    except Refused as refusal:
        return JsonResponse({"error": str(refusal)}, status=400)
    except Conflict:
        return JsonResponse({"error": _("The pipeline was changed in another tab. Reload and try again.")}, status=409)
    return JsonResponse({"url": part_url(pipeline, index, part)})


urlpatterns = [path("try/", try_out), path("bundle/", upload_bundle)]
