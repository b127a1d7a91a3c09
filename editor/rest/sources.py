from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from pipelines.editing import drafts, tables
from pipelines.models import Pipeline

from ..views.access import pipeline_view, version
from ..workspace import part_url


@require_POST
@pipeline_view
def from_api(request: HttpRequest, pipeline: Pipeline) -> HttpResponse:
    with drafts.editing(pipeline, version(request)) as document:
        index = tables.add(document, "api", {"type": "rest_api"})
    return redirect(part_url(pipeline, index))
