import re
from collections.abc import Sequence

from django.contrib import messages
from django.db.models import Count, OuterRef, Subquery
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.html import format_html, format_html_join
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from pipelines.editing import drafts, imports
from pipelines.environment import file_name, planning
from pipelines.models import Pipeline, Run
from pipelines.people import access
from pipelines.people.rights import Right
from pipelines.refusals import Refused
from transformers.messages import Message
from transformers.planning import parameters
from transformers.problems import Invalid
from transformers.yaml_format import to_yaml

from .. import diagram, parameter_fields
from ..templatetags.stockpot import say
from ..typed_numbers import typed_number
from ..workspace import part_url
from .access import back, pipeline_view, posting_needs, version


def home(request: HttpRequest) -> HttpResponse:
    latest = Run.objects.filter(revision__pipeline=OuterRef("pk")).values("status")[:1]
    pipelines = access.permitted(request.user, Pipeline).annotate(size=Count("tables"), status=Subquery(latest))
    context = {
        "pipelines": pipelines.select_related("owner").order_by("-updated"),
        "examples": imports.examples(),
        "statuses": Run.Status.choices,
    }
    return render(request, "pipelines/home.html", context)


@require_POST
def create(request: HttpRequest) -> HttpResponse:
    return redirect(drafts.create(request.user, {"name": request.POST.get("name", "").strip()[:200], "tables": []}))


@require_POST
def open_example(request: HttpRequest, name: str) -> HttpResponse:
    if name not in imports.examples():
        raise Http404
    example = imports.examples()[name]
    pipeline, tables = imports.open_example(request.user, example), example.document["tables"]
    return redirect(part_url(pipeline, 0, len(tables[0].get("steps", []))) if len(tables) == 1 else pipeline)


@require_POST
def import_file(request: HttpRequest) -> HttpResponse:
    try:
        pipeline, notes = imports.import_files(request.user, request.FILES.getlist("file"))
    except Invalid as error:
        for problem in error.problems[:10]:
            messages.error(request, _("The file was not imported. %(problem)s") % {"problem": say(problem.describe())})
        return redirect("home")
    if notes:
        messages.info(request, _listing(_("The file was imported, with these differences."), notes))
    return redirect(pipeline)


def _listing(heading: str, notes: Sequence[Message]) -> str:
    items = format_html_join("", '<span role="listitem">{}</span>', ([say(note)] for note in notes))
    return format_html('<b>{}</b><span role="list">{}</span>', heading, items)


@pipeline_view
def overview(request: HttpRequest, pipeline: Pipeline) -> HttpResponse:
    document = drafts.document_of(pipeline)
    with planning(pipeline, document) as plan:
        for index in range(len(document["tables"])):
            plan.table(index, targets=False)
    context = {
        "pipeline": pipeline,
        "diagram": diagram.draw(plan),
        "parameters": [(name, _as_typed(value)) for name, value in pipeline.parameters.items()] + [("", "")],
        "run_parameters": parameter_fields.to_start(pipeline),
        "runs": Run.objects.filter(revision__pipeline=pipeline).select_related("revision")[:8],
        "revisions": pipeline.revisions.select_related("author").defer("document")[:8],
    }
    return render(request, "pipelines/overview.html", context)


@require_POST
@pipeline_view
def rename(request: HttpRequest, pipeline: Pipeline) -> HttpResponse:
    with drafts.editing(pipeline, version(request)) as document:
        document["name"] = request.POST.get("name", "").strip()[:200] or pipeline.name
    return back(request, pipeline)


def _from_typed(text: str) -> parameters.Value:
    if len(text) > 1 and text[0] == text[-1] == "'":
        return text[1:-1]
    return {"true": True, "false": False, "": None}.get(text, typed_number(text))


def _as_typed(value: parameters.Value) -> str:
    text = parameters.as_text(value)
    return text if drafts.same(_from_typed(text), value) else f"'{text}'"


@require_POST
@pipeline_view
def set_parameters(request: HttpRequest, pipeline: Pipeline) -> HttpResponse:
    pairs = zip(request.POST.getlist("name"), request.POST.getlist("value"), strict=False)
    given = {name.strip().removeprefix("$"): _from_typed(value) for name, value in pairs if name.strip()}
    if odd := [name for name in given if name not in pipeline.parameters and not re.fullmatch(r"[^\W\d]\w*", name)]:
        raise Refused(_("“%(name)s” cannot name a parameter. Use letters, digits and _.") % {"name": odd[0]})
    with drafts.editing(pipeline, version(request)) as document:
        document["parameters"] = given
    return redirect(pipeline)


@require_POST
@pipeline_view
def undo(request: HttpRequest, pipeline: Pipeline, redo: bool) -> HttpResponse:
    drafts.undo(pipeline, version(request), redo=redo)
    return back(request, pipeline)


@require_POST
@posting_needs(Right.OWN)
def delete(request: HttpRequest, pipeline: Pipeline) -> HttpResponse:
    messages.success(request, _("“%(name)s” was deleted.") % {"name": pipeline.name})
    pipeline.delete()
    return redirect("home")


@pipeline_view
def export(request: HttpRequest, pipeline: Pipeline) -> HttpResponse:
    disposition = content_disposition_header(True, file_name(f"{pipeline.name.replace('/', '-')}.yaml"))
    headers = {"Content-Type": "application/yaml; charset=utf-8", "Content-Disposition": disposition}
    return HttpResponse(to_yaml(drafts.document_of(pipeline)), headers=headers)
