from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import retarget

from pipelines.models import Pipeline, Revision, Run
from pipelines.people import audit
from pipelines.people.rights import Right
from pipelines.running import runs
from transformers.problems import Invalid

from .. import parameter_fields
from .access import as_banner, back, pipeline_view, posting_needs

_POLL_SECONDS = 0.5  # the page asks again as soon as it is answered


def _run(pipeline: Pipeline, run_id: int) -> Run:
    return get_object_or_404(Run.objects.select_related("revision__pipeline"), revision__pipeline=pipeline, pk=run_id)


def start(request: HttpRequest, revision: Revision) -> HttpResponse:
    given = parameter_fields.changed(revision.document.get("parameters", {}), request.POST)
    try:
        return redirect(runs.start(revision, request.user, given))
    except Invalid as error:
        answer = as_banner(render(request, "runs/refusal.html", {"problems": error.problems}, status=422))
        return retarget(answer, "#run-with-problems") if request.headers.get("HX-Trigger") == "run-values" else answer


@pipeline_view
def run(request: HttpRequest, pipeline: Pipeline, run_id: int) -> HttpResponse:
    shown = _run(pipeline, run_id)
    if polled := request.headers.get("HX-Target") == "run":
        runs.wait_for_end(shown, _POLL_SECONDS)
    context = {
        "pipeline": pipeline,
        "run": shown,
        "log": runs.log_of(shown),
        "errors": runs.errors_of(shown),
        "tables": runs.report_of(shown),
        "files": [(file.name, file.stat().st_size) for file in runs.results_of(shown)],
    }
    return render(request, "runs/state.html" if polled else "runs/run.html", context)


@require_POST
@posting_needs(Right.RUN)
def cancel(request: HttpRequest, pipeline: Pipeline, run_id: int) -> HttpResponse:
    shown = _run(pipeline, run_id)
    audit.record_cancel(request.user, shown)
    runs.cancel(shown)
    return back(request, pipeline) if "back" in request.POST else redirect(shown)


@pipeline_view
def download(request: HttpRequest, pipeline: Pipeline, run_id: int, name: str) -> FileResponse:
    file = next((each for each in runs.results_of(_run(pipeline, run_id)) if each.name == name), None)
    if file is None:
        raise Http404
    return FileResponse(file.open("rb"), as_attachment=True, content_type="application/octet-stream")
