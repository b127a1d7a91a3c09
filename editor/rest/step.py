"""What the panel's views share: finding the REST step in the address, and changing it."""

import copy
from collections.abc import Callable

from django.http import Http404, HttpRequest, HttpResponse
from django_htmx.http import HttpResponseLocation

from pipelines.editing import drafts, steps
from pipelines.environment import planning
from pipelines.models import Pipeline
from transformers.document import Document, Settings
from transformers.types import Column

from ..views.access import position_of, table_of, version
from ..workspace import part_url


def step_at(document: Document, index: int, part: str) -> Settings:
    table = table_of(document, index)
    step: Settings = table["steps"][position_of(table, part)]
    if step.get("type") != "rest_api":
        raise Http404
    return step


def entering(pipeline: Pipeline, index: int, part: str) -> list[Column]:
    with planning(pipeline, drafts.document_of(pipeline)) as plan:
        return list(plan.table(index, targets=False).marks[int(part) - 1].columns)


def change(
    request: HttpRequest, pipeline: Pipeline, index: int, part: str, changed: Callable[[Settings], Settings]
) -> HttpResponse:
    """Draws the whole page again, wherever a failure would have been shown."""
    with drafts.editing(pipeline, version(request)) as document:
        step = changed(copy.deepcopy(step_at(document, index, part)))
        steps.update(pipeline, document, index, int(part) - 1, step, copy.deepcopy(document))
    return HttpResponseLocation(part_url(pipeline, index, part))
