"""The grid, with each card's counts and problems beside it."""

from typing import Any

from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from pipelines import tasks
from pipelines.models import Pipeline
from transformers.editing.preview import Preview, previewing
from transformers.planning.plan import TablePlan
from transformers.problems import Cancelled, RunFailed

from .. import grid, workspace
from ..step_panels import command
from ..workspace import Workspace
from .access import abandoned, number, pipeline_view
from .turns import in_turn

_ERRORS_SHOWN = 20
_LOG_LINES_SHOWN = 50


@in_turn
@pipeline_view
def preview(request: HttpRequest, pipeline: Pipeline, index: int, part: str) -> HttpResponse:
    whole = bool(request.GET.get("all"))
    with workspace.opened(pipeline, index, part, whole=whole) as opened:
        context: dict[str, Any] = {"workspace": opened, "card": opened.card, "whole": whole}
        context["awaits_copy"] = _awaits_copy(opened.table)
        if context["awaits_copy"] and cache.add(f"copy/{pipeline.pk}/{index}/{pipeline.version}", True, 30):
            tasks.make_copies.delay(pipeline.pk, index, pipeline.actor_id)
        context["untried"] = command.untried(opened)
        try:
            if opened.shown_mark >= 0 and not context["untried"]:
                with previewing(opened.table, whole=whole, cancelled=abandoned(request)) as source:
                    context |= _contents(request, opened, source)
        except Cancelled:
            return HttpResponse(status=204)
        except RunFailed as failure:
            context["failure"] = failure.message
        counts = context.get("counts")
        reports = [counts.source, *counts.steps] if counts else []
        context["cards"] = [(card, reports[card.mark] if card.mark < len(reports) else None) for card in opened.cards]
        return render(request, "editor/preview.html", context)


def _awaits_copy(table: TablePlan) -> bool:
    return table.source.awaits_copy or any(map(_awaits_copy, table.reads.values()))


def _contents(request: HttpRequest, opened: Workspace, source: Preview) -> dict[str, Any]:
    mark, marks = opened.shown_mark, opened.table.marks
    counts = source.counts(mark)
    report = [counts.source, *counts.steps][mark]
    last_page = max(report.out - 1, 0) // grid.ROWS * grid.ROWS
    offset = max(number(request.GET.get("row")) - 1, 0)
    if offset >= report.out or request.GET.get("row") == "last":
        offset = last_page
    columns, is_current = marks[mark].columns, mark == opened.card.mark
    highlights = is_current and opened.card.is_step
    old = {(column.name, column.id) for column in marks[max(mark - 1, 0)].columns}
    made = [at for at, column in enumerate(columns) if highlights and (column.name, column.id) not in old]
    first = number(request.GET.get("column"), made[0] if made else 0)
    first = min(first, max(len(columns) - 1, 0)) // grid.COLUMNS * grid.COLUMNS
    page = source.page(mark, offset, grid.ROWS, slice(first, first + grid.COLUMNS))
    if not highlights:
        page.changed = [[False] * len(page.columns)] * len(page.rows)
    windows = range(0, len(columns), grid.COLUMNS)
    return {
        "counts": counts,
        "log": source.log[:_LOG_LINES_SHOWN],
        "report": report,
        "is_sample": source.is_sample(counts),
        "is_current": is_current,
        "headers": [(at, column, at in made) for at, column in enumerate(page.columns, first)],
        "body": grid.body(page, offset),
        "errors": source.errors(mark, _ERRORS_SHOWN) if report.rejected else [],
        "stops": opened.cards[mark].settings.get("on_error", "stop") == "stop",
        "misleads": any(card.enabled and card.entry.kind == "blocking" for card in opened.cards[1 : mark + 1]),
        "rows": {
            "first": offset + 1,
            "last": offset + len(page.rows),
            "previous": max(offset - grid.ROWS, 0) + 1,
            "next": offset + grid.ROWS + 1,
        },
        "windows": [(at, columns[at].name, min(at + grid.COLUMNS, len(columns)), at == first) for at in windows],
        "column_count": len(columns),
    }
