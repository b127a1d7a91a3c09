"""A table's source, steps and target: showing the selected one's form, and saving it."""

import secrets
from pathlib import PurePosixPath
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import trigger_client_event

from pipelines.editing import commands, drafts, steps
from pipelines.environment import planning
from pipelines.models import Pipeline
from transformers.catalogue import SOURCES, STEPS, TARGETS, Catalogue, Step
from transformers.document import Document, Settings, to_json

from .. import assignments, panel, schema_forms, step_panels, workspace
from .access import pipeline_view, position_of, table_of, version

_USUAL_STEPS = ["calculated_column", "filter", "select_columns", "sort", "join", "aggregate"]
_COMMON_SETTINGS = ["type", "connection", "path", "columns", "expects", "on_error"]


@pipeline_view
def part(request: HttpRequest, pipeline: Pipeline, index: int, part: str) -> HttpResponse:
    if request.method == "POST":
        return (_save_step if part.isdecimal() else _save_end)(request, pipeline, index, part)
    if index >= pipeline.tables.count():
        return redirect(pipeline)
    with workspace.opened(pipeline, index, part) as opened:
        if opened.card.part != part:
            return redirect(opened.card.url)
        context = {"pipeline": pipeline, "workspace": opened, "card": opened.card, "burst": secrets.token_hex(8)}
        context |= panel.context(opened) | {"steps": _palette(request)}
        if opened.card.is_step:
            groups = opened.card.entry and "x-aggregates" in to_json(opened.card.entry.settings)
            context["completions"] = [*panel.completions(opened), *panel.function_help(with_aggregates=bool(groups))]
        if opened.card.is_step and opened.card.entry:
            context |= step_panels.context(request, opened, context)
        return render(request, "editor/table.html", context)


def _palette(request: HttpRequest) -> list[tuple[str, Step]]:
    offered = [type for type in STEPS.names() if type != "command" or request.user.has_perm(commands.PERMISSION)]
    return [(type, STEPS[type]) for type in sorted(offered, key=_usual_first)]


def _usual_first(type: str) -> int:
    return _USUAL_STEPS.index(type) if type in _USUAL_STEPS else len(_USUAL_STEPS)


def step_from(request: HttpRequest, pipeline: Pipeline, document: Document, index: int, old: Settings, at: int) -> Any:
    """The step that the form describes, and the settings that an assignment in a formula has filled."""
    if old.get("type") not in STEPS:
        return old, {}
    schema = STEPS.schema(old["type"])
    step = step_panels.amended(
        request, schema_forms.settings_from(schema, request.POST, old, skip=panel.NOT_IN_FORM), old
    )
    following = bool(request.POST.get("following"))
    columns: list[str] = []
    if not following and assignments.take(schema, dict(step), [], following=True):
        with planning(pipeline, document) as plan:
            columns = [column.name for column in plan.table(index, targets=False).marks[at].columns]
    return step, assignments.take(schema, step, columns, following=following)


def _burst(request: HttpRequest, index: int, part: str) -> str:
    return f"{index}/{part}/{request.POST.get('burst', '')[:32]}"


def _save_step(request: HttpRequest, pipeline: Pipeline, index: int, part: str) -> HttpResponse:
    burst = _burst(request, index, part)
    with drafts.editing(pipeline, version(request), burst) as document:
        table = table_of(document, index)
        position = position_of(table, part)
        step, assigned = step_from(request, pipeline, document, index, table["steps"][position], position)
        steps.update(pipeline, document, index, position, step, drafts.before_burst(pipeline, burst))
    return trigger_client_event(HttpResponse(status=204), "saved", {"assigned": assigned})


def _save_end(request: HttpRequest, pipeline: Pipeline, index: int, part: str) -> HttpResponse:
    catalogue: Catalogue[Any] = SOURCES if part == "source" else TARGETS
    type = request.POST.get("type", "")
    with drafts.editing(pipeline, version(request), _burst(request, index, part)) as document:
        table = table_of(document, index)
        old = table.pop(part, {}) if type not in catalogue else table.get(part, {})
        if type in catalogue:
            table[part] = schema_forms.settings_from(catalogue.schema(type), request.POST, old | {"type": type})
            if type != old.get("type"):
                table[part] = _for_new_type(catalogue, old, table[part], table["name"])
    return trigger_client_event(HttpResponse(status=204), "saved", {"assigned": {}})


def _for_new_type(catalogue: Catalogue[Any], old: Settings, new: Settings, table_name: str) -> Settings:
    """What is not particular to a format is carried over, and a target's file gets the suffix of its new type."""
    kept: Settings = {key: new[key] for key in _COMMON_SETTINGS if key in new}
    if {"database", "rest_api"} & {str(old.get("type")), new["type"]}:
        kept.pop("connection", None)  # the others' connections are folders
    if catalogue is SOURCES:
        return kept
    if not (suffix := catalogue[new["type"]].suffix):
        return {"type": new["type"]}
    path = PurePosixPath(kept.get("path", ""))
    return kept | {"path": str(path.parent / ((path.stem or f"{table_name}-result") + suffix))}
