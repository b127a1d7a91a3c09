"""Getting an API's description, and choosing one of its operations."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from pipelines.editing import api_descriptions, drafts
from pipelines.environment import WebEnvironment, file_name
from pipelines.models import Pipeline
from transformers.document import Settings
from transformers.messages import _
from transformers.openapi import drafting
from transformers.openapi.description import Description
from transformers.openapi.parsing import LARGEST_BYTES, as_text
from transformers.problems import Invalid, RunFailed, invalid

from ..views import hosts
from ..views.access import pipeline_view
from ..workspace import part_url
from .step import change, entering, step_at


@require_POST
@pipeline_view
def describe(request: HttpRequest, pipeline: Pipeline, index: int, part: str) -> HttpResponse:
    previous = api_descriptions.operation_of(pipeline, step_at(drafts.document_of(pipeline), index, part))
    hosts.allow_if_asked(request)
    try:
        name, description = _received(request, pipeline)
    except (Invalid, RunFailed) as error:
        context = {"failure": hosts.failure(request, error), "form": "describe"}
        return render(request, "connections/failure.html", context, status=422)
    columns = entering(pipeline, index, part)

    def described(step: Settings) -> Settings:
        if as_text(step.get("operation")) in description.operations:
            return step | {"description": name}
        if previous and step.get("server") in [each.url for each in previous.servers]:
            del step["server"]  # it is the other API's
        step = drafting.without_description(step) | {"description": name}
        first, *others = description.operations.values()
        return step if others or "path" in step else drafting.with_operation(step, first, columns, None)

    return change(request, pipeline, index, part, described)


def _received(request: HttpRequest, pipeline: Pipeline) -> tuple[str, Description]:
    if file := request.FILES.get("file"):
        name = file_name(file.name or "")
        return name, api_descriptions.receive(pipeline, WebEnvironment(pipeline), name, file.read(LARGEST_BYTES + 1))
    if url := request.POST.get("url", "").strip():
        return url, api_descriptions.receive(pipeline, WebEnvironment(pipeline), url, None)
    raise invalid(_("Enter the URL of the description, or upload it."))


@require_POST
@pipeline_view
def forget(request: HttpRequest, pipeline: Pipeline, index: int, part: str) -> HttpResponse:
    return change(request, pipeline, index, part, drafting.without_description)


def _description(pipeline: Pipeline, index: int, part: str) -> Description:
    if description := api_descriptions.description_of(pipeline, step_at(drafts.document_of(pipeline), index, part)):
        return description
    raise Http404


@require_POST
@pipeline_view
def operations(request: HttpRequest, pipeline: Pipeline, index: int, part: str) -> HttpResponse:
    context = {"tags": _description(pipeline, index, part).by_tag().items(), "url": part_url(pipeline, index, part)}
    return render(request, "editor/rest/operations.html", context)


@require_POST
@pipeline_view
def choose_operation(request: HttpRequest, pipeline: Pipeline, index: int, part: str) -> HttpResponse:
    operation = _description(pipeline, index, part).operations.get(request.POST.get("operation", ""))
    if operation is None:
        raise Http404
    columns = entering(pipeline, index, part)

    def chosen(step: Settings) -> Settings:
        if step.get("operation") == operation.key:
            return step
        return drafting.with_operation(step, operation, columns, api_descriptions.operation_of(pipeline, step))

    return change(request, pipeline, index, part, chosen)
