from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from pipelines.models import Pipeline, Run
from pipelines.people.rights import Right
from pipelines.running import runs

from .access import posting_needs
from .hosts import allow_if_asked


@require_POST
@posting_needs(Right.RUN)
def retry(request: HttpRequest, pipeline: Pipeline, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, revision__pipeline=pipeline, pk=run_id)
    allow_if_asked(request)
    revision = pipeline.revisions.latest("number") if "latest" in request.POST else run.revision
    return redirect(runs.retry(run, revision, request.user))
