"""Adding, moving and removing steps."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from pipelines.editing import drafts, steps
from pipelines.models import Pipeline
from transformers import types
from transformers.catalogue import STEPS
from transformers.document import Settings
from transformers.editing import conditions
from transformers.problems import Invalid

from .. import workspace
from ..templatetags.stockpot import say
from ..typed_numbers import unambiguous
from ..workspace import part_url
from .access import number, pipeline_view, position_of, table_of, version
from .parts import step_from


def insert(request: HttpRequest, pipeline: Pipeline, index: int, after: int, step: Settings) -> HttpResponse:
    with drafts.editing(pipeline, version(request)) as document:
        after = min(after, len(table_of(document, index)["steps"]))
        steps.insert(pipeline, document, index, after, step)
    return redirect(part_url(pipeline, index, after + 1))


@require_POST
@pipeline_view
def add(request: HttpRequest, pipeline: Pipeline, index: int) -> HttpResponse:
    type, name = request.POST.get("type"), request.POST.get("name", "").strip()[:200]
    if type not in STEPS:
        raise Http404
    step = {"type": type, "name": name} if name else {"type": type}
    return insert(request, pipeline, index, number(request.POST.get("after")), step)


@require_POST
@pipeline_view
def act(request: HttpRequest, pipeline: Pipeline, index: int, part: str, action: str) -> HttpResponse:
    with drafts.editing(pipeline, version(request)) as document:
        table = table_of(document, index)
        position, listed = position_of(table, part), table["steps"]
        if action == "move":
            position = steps.move(listed, position, number(request.POST.get("to"), position + 1) - 1)
        elif action == "toggle":
            steps.toggle(listed[position])
        elif action == "duplicate":
            position += 1
            steps.insert(pipeline, document, index, position, dict(listed[position - 1]))
        elif action == "delete":
            del listed[position]
            position -= 1
            messages.success(request, _("Step %(number)s was removed. Undo brings it back.") % {"number": part})
    return redirect(part_url(pipeline, index, position + 1))


@require_POST
@pipeline_view
def keep_copy(request: HttpRequest, pipeline: Pipeline, index: int) -> HttpResponse:
    """After a conflict: what was typed in the stale tab becomes a disabled step, beside the other tab's work."""
    with drafts.editing(pipeline, pipeline.version) as document:
        listed = table_of(document, index)["steps"]
        step, _assigned = step_from(request, pipeline, document, index, {"type": request.POST.get("type")}, len(listed))
        listed.append(step | {"enabled": False})
    messages.success(request, _("Your version was kept as the last step, disabled."))
    return redirect(part_url(pipeline, index, len(listed)))


@pipeline_view
def condition_builder(request: HttpRequest, pipeline: Pipeline, index: int, part: str) -> HttpResponse:
    """Column, operator and value. With `add`, it also hands the browser their formula."""
    with workspace.opened(pipeline, index, part) as opened:
        columns = opened.entering
    column = types.lookup(columns, request.GET.get("column", "")) or next(iter(columns), None)
    if column is None:
        return HttpResponse()
    operators = conditions.operators(column.type)
    operator = next((each for each in operators if each.name == request.GET.get("operator")), operators[0])
    value, formula, error = request.GET.get("value", ""), "", ""
    if "add" in request.GET:
        try:
            plain = unambiguous(value) if column.type.is_number and operator.takes_value else value
            formula, value = conditions.condition(column, operator.name, plain), ""
        except Invalid as problem:
            error = say(problem.problems[0].message)
    context = {"columns": columns, "column": column, "operators": operators, "operator": operator}
    return render(request, "editor/builder.html", context | {"value": value, "formula": formula, "error": error})
