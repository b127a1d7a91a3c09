"""A column's menu: its profile, and the steps that start from it."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from pipelines.models import Pipeline
from pipelines.refusals import Refused
from transformers.document import Settings, from_json, to_json
from transformers.editing import conditions, lineage
from transformers.editing.preview import previewing
from transformers.editing.profile import Profile, profile
from transformers.formulas.syntax import spell
from transformers.problems import Invalid, RunFailed
from transformers.types import LABELS, Column, unique_names

from .. import workspace
from ..templatetags.stockpot import say
from ..workspace import Workspace
from .access import abandoned, pipeline_view
from .steps import insert

_CHART_HEIGHT = 60


def _column(opened: Workspace, position: int) -> Column:
    columns = opened.table.marks[opened.shown_mark].columns if opened.shown_mark >= 0 else []
    if position >= len(columns):
        raise Http404
    return columns[position]


@pipeline_view
def menu(request: HttpRequest, pipeline: Pipeline, index: int, part: str, position: int) -> HttpResponse:
    with workspace.opened(pipeline, index, part, whole=True) as opened:
        column, mark = _column(opened, position), opened.shown_mark
        context: dict[str, Any] = {"column": column, "kinds": LABELS, "table": opened.table}
        context["origins"] = lineage.origins(opened.table, mark, column)
        try:
            with previewing(opened.table, whole=True, cancelled=abandoned(request)) as source:
                context |= _charted(profile(source, mark, column))
        except RunFailed as failure:
            context["failure"] = failure.message
    return render(request, "editor/column.html", context)


def _charted(found: Profile) -> dict[str, Any]:
    tallest = max((count for _start, _end, count in found.histogram), default=0) or 1
    heights = [max(_CHART_HEIGHT * count // tallest, bool(count)) for _start, _end, count in found.histogram]
    values: list[tuple[str | None, int]] = [*found.frequent[: 5 if found.histogram else None]]
    values += [(None, found.nulls)] * bool(found.nulls)
    return {
        "profile": found,
        "bars": [(10 * at, _CHART_HEIGHT - height, height, *found.histogram[at]) for at, height in enumerate(heights)],
        "chart_width": 10 * len(heights),
        "values": [(value, to_json(value), count) for value, count in values],
        "most": max((count for _value, count in values), default=1),
    }


@require_POST
@pipeline_view
def act(request: HttpRequest, pipeline: Pipeline, index: int, part: str, position: int, action: str) -> HttpResponse:
    with workspace.opened(pipeline, index, part) as opened:
        column, mark = _column(opened, position), opened.shown_mark
        taken = [each.name for each in opened.table.marks[mark].columns]
    try:
        step = _step(action, column, request.POST.get("value", ""), taken)
    except Invalid as error:
        raise Refused(say(error.problems[0].message)) from None
    return insert(request, pipeline, index, mark, step)


def _step(action: str, column: Column, value: str, taken: list[str]) -> Settings:
    name = column.name
    if action in ("is", "is_not"):
        try:
            picked = from_json(value)
        except ValueError:
            raise Http404 from None
        return {"type": "filter", "condition": conditions.condition(column, action, picked and str(picked))}
    parts = unique_names([*taken, f"{name}_1", f"{name}_2"])[-2:]
    made = unique_names([*taken, _("%(name)s_new") % {"name": name}])[-1]
    steps: dict[str, Settings] = {
        "rename": {"type": "rename_columns", "columns": {name: value.strip()}},
        "drop": {"type": "drop_columns", "columns": [name]},
        "type": {"type": "change_type", "column": name, "to": value},
        "ascending": {"type": "sort", "by": [{"column": name}]},
        "descending": {"type": "sort", "by": [{"column": name, "descending": True}]},
        "split": {"type": "split_column", "column": name, "into": parts},
        "fill": {"type": "fill_down", "columns": [name]},
        "formula": {"type": "calculated_column", "formula": spell(name), "column": made},
    }
    if action not in steps:
        raise Http404
    return steps[action]
