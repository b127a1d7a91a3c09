"""A table's tests: their page, their verdicts, and saving, editing and removing them."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import push_url, reswap, retarget

from pipelines.editing import drafts, table_tests
from pipelines.environment import WebEnvironment
from pipelines.models import Pipeline
from pipelines.people.rights import Right
from pipelines.refusals import Refused
from transformers.document import to_json
from transformers.messages import shortened
from transformers.problems import Cancelled
from transformers.testing.comparing import Difference
from transformers.testing.running import Verdict, verdicts
from transformers.yaml_format import to_yaml

from ..workspace import part_url
from .access import abandoned, number, pipeline_view, posting_needs, table_of, version

_ROWS_SHOWN = 50
_COLUMNS_SHOWN = 40


@pipeline_view
def page(request: HttpRequest, pipeline: Pipeline, index: int) -> HttpResponse:
    tables = drafts.document_of(pipeline)["tables"]
    if index >= len(tables):
        return redirect(pipeline)
    table = tables[index]
    context = {"pipeline": pipeline, "index": index, "table": table}
    context["table_url"] = part_url(pipeline, index, len(table["steps"]))
    context["blank"] = to_yaml({"name": _("New test"), "given": [{"column": 1}], "expect": [{"column": 1}]})
    return render(request, "tests/page.html", context)


@require_POST  # since a test may run commands
@posting_needs(Right.VIEW)
def results(request: HttpRequest, pipeline: Pipeline, index: int) -> HttpResponse:
    document = drafts.document_of(pipeline)
    table_of(document, index)
    try:
        found = list(verdicts(document, WebEnvironment(pipeline), abandoned(request), only=index))
    except Cancelled:
        return HttpResponse(status=204)
    context = {"pipeline": pipeline, "index": index, "results": [_shown(verdict) for verdict in found]}
    return render(request, "tests/results.html", context | {"failed": sum(not each.passed for each in found)})


def _shown(verdict: Verdict) -> dict[str, Any]:
    grid = _grid(verdict.difference) if verdict.difference and verdict.difference.rows else None
    return {"verdict": verdict, "grid": grid, "text": to_yaml(verdict.test)}


def _grid(difference: Difference) -> dict[str, Any]:
    """The rows that differ, each with its neighbours. Of too many columns, those that differ are kept."""

    def text(value: Any) -> str:
        return shortened(to_json(value), 300)

    everything = difference.rows
    changed = [any(row.cells[at].differs for row in everything) for at in range(len(difference.columns))]
    columns = sorted(sorted(range(len(changed)), key=lambda at: not changed[at])[:_COLUMNS_SHOWN])
    differing = {at for at, row in enumerate(everything) if row.kind != "same"}
    rows = [row for at, row in enumerate(everything) if not differing or differing & {at - 1, at, at + 1}][:_ROWS_SHOWN]
    return {
        "columns": [difference.columns[at] for at in columns],
        "rows": [
            (row, [(cell.differs, text(cell.expected), text(cell.got)) for cell in map(row.cells.__getitem__, columns)])
            for row in rows
        ],
        "is_cut": len(rows) < len(everything) or len(columns) < len(changed),
    }


@require_POST
@pipeline_view
def save(request: HttpRequest, pipeline: Pipeline, index: int) -> HttpResponse:
    offset = max(number(request.POST.get("row")) - 1, 0)
    with drafts.editing(pipeline, version(request)) as document:
        table_of(document, index)
        test = table_tests.add_from_preview(pipeline, document, index, offset, abandoned(request))
    messages.success(request, _("Saved as “%(name)s”. It runs on every Apply.") % {"name": test["name"]})
    return redirect("tests", pipeline.pk, index)


@require_POST
@pipeline_view
def write(request: HttpRequest, pipeline: Pipeline, index: int, position: int) -> HttpResponse:
    try:
        with drafts.editing(pipeline, version(request)) as document:
            table_of(document, index)
            table_tests.put(document, index, position, table_tests.parse(request.POST.get("text", "")))
    except Refused as refusal:  # shown under the text, which must not be lost
        response = render(request, "tests/refusal.html", {"refusal": refusal}, status=422)
        return push_url(reswap(retarget(response, f"#test-problem-{position}"), "innerHTML"), False)
    return redirect("tests", pipeline.pk, index)


@require_POST
@pipeline_view
def act(request: HttpRequest, pipeline: Pipeline, index: int, position: int, action: str) -> HttpResponse:
    with drafts.editing(pipeline, version(request)) as document:
        if position >= len(table_of(document, index).get("tests", [])):
            raise Http404
        if action == "accept":
            table_tests.accept(pipeline, document, index, position)
        else:
            table_tests.remove(document, index, position)
            messages.success(request, _("The test was removed. Undo brings it back."))
    return redirect("tests", pipeline.pk, index)


urlpatterns = [
    path("", page, name="tests"),
    path("results/", results, name="test-results"),
    path("save/", save, name="save-test"),
    path("<int:position>/write/", write, name="write-test"),
    path("<int:position>/accept/", act, {"action": "accept"}, name="accept-test"),
    path("<int:position>/delete/", act, {"action": "delete"}, name="delete-test"),
]
