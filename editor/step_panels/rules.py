"""The rules step's panel, and the trace of one row."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext as _

from pipelines.models import Pipeline
from transformers.document import Settings, to_json
from transformers.editing.preview import previewing
from transformers.problems import Cancelled, RunFailed
from transformers.rules.settings import PHASE_LABELS
from transformers.rules.trace import trace

from .. import workspace
from ..schema_forms import Field
from ..views.access import abandoned, number, pipeline_view
from ..workspace import Workspace


def context(request: HttpRequest, workspace: Workspace, panel: dict[str, Any]) -> dict[str, Any]:
    step = workspace.card.settings
    chosen = step["phases"] if isinstance(step.get("phases"), list) else PHASE_LABELS
    quote_variables(panel["field_named"]["variables"], step)
    return {"phases": [(to_json(name), _(label), name in chosen) for name, label in PHASE_LABELS.items()]}


def quote_variables(field: Field, step: Settings) -> None:
    """Show each value as JSON, so that the text "200" does not come back as a number."""
    if isinstance(variables := step.get("variables"), dict):
        for (_key, cell), value in zip(field.rows, variables.values(), strict=False):
            cell.value = to_json(value)


def settings(request: HttpRequest, step: Settings, old: Settings) -> Settings:
    """With no box ticked the setting would be absent, which means all phases."""
    unticked = "phases-shown" in request.POST and not any(key.startswith("s.phases.") for key in request.POST)
    return step | {"phases": []} if unticked else step


@pipeline_view
def show_trace(request: HttpRequest, pipeline: Pipeline, index: int, part: str) -> HttpResponse:
    whole, of_result = bool(request.GET.get("all")), "result" in request.GET
    wanted = max(number(request.GET.get("result" if of_result else "row"), 1), 1)
    shown: dict[str, Any] = {"wanted": wanted}
    with workspace.opened(pipeline, index, part, whole=whole) as opened:
        card, cancelled = opened.card, abandoned(request)
        is_rules = card.is_step and card.settings.get("type") == "rules"
        shown["can_run"] = is_rules and card.enabled and card.mark < opened.table.sound
        try:
            if shown["can_run"]:
                with previewing(opened.table, whole=whole, cancelled=cancelled) as source:
                    shown["trace"] = trace(
                        source, card.mark, card.settings, wanted, of_result=of_result, abandoned=cancelled
                    )
        except Cancelled:
            return HttpResponse(status=204)
        except RunFailed as failure:
            shown["failure"] = failure.message
    if shown.get("trace"):
        shown["phases"] = [(_(PHASE_LABELS[phase.name]), phase) for phase in shown["trace"].phases]
    return render(request, "editor/steps/rules_trace.html", shown)


urlpatterns = [path("trace/", show_trace)]
