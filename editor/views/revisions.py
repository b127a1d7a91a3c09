from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from pipelines.editing import changes, drafts, revisions
from pipelines.models import Pipeline
from pipelines.people import access
from pipelines.people.rights import Right
from pipelines.refusals import Refused
from transformers.problems import Cancelled, Invalid, Place

from ..workspace import part_url
from .access import abandoned, as_banner, back, pipeline_view, posting_needs, version
from .runs import start


@require_POST
@posting_needs(Right.RUN)
def apply(request: HttpRequest, pipeline: Pipeline, run: bool) -> HttpResponse:
    if run and not pipeline.may["edit"]:
        if not (latest := pipeline.revisions.first()):
            raise Refused(_("Nothing has been applied yet. Ask someone who may edit this pipeline."))
        return start(request, latest)
    access.require(pipeline, Right.EDIT)
    despite_tests = bool(request.POST.get("despite_tests"))
    try:
        revision = revisions.apply(
            pipeline, version(request), request.user, despite_tests=despite_tests, cancelled=abandoned(request)
        )
    except Cancelled:
        return HttpResponse(status=204)
    except revisions.FailingTests as failing:
        context = {"pipeline": pipeline, "failures": failing.failures, "run": run}
        return as_banner(render(request, "tests/failed.html", context, status=422))
    except Invalid as error:
        problems = [(problem.describe(), _url(pipeline, problem.place)) for problem in error.problems]
        return as_banner(render(request, "editor/problems.html", {"problems": problems}, status=422))
    if run:
        return start(request, revision)
    messages.success(request, _("Applied as revision %(number)s.") % {"number": revision.number})
    return back(request, pipeline)


def _url(pipeline: Pipeline, place: Place) -> str:
    if place.table is None:
        return pipeline.get_absolute_url()
    end = "target" if place.part in ("target", "rejects") else "source"
    return part_url(pipeline, place.table, end if place.step is None else place.step + 1)


@pipeline_view
def revision(request: HttpRequest, pipeline: Pipeline, number: int) -> HttpResponse:
    shown = get_object_or_404(pipeline.revisions, number=number)
    if request.method == "POST":
        revisions.restore(shown, version(request))
        messages.success(request, _("The draft is now as in revision %(number)s.") % {"number": number})
        return redirect(pipeline)
    previous = pipeline.revisions.filter(number__lt=number).first()
    context = {
        "pipeline": pipeline,
        "revision": shown,
        "revisions": pipeline.revisions.defer("document"),
        "changes": changes.between(previous.document if previous else {"name": shown.document["name"]}, shown.document),
        "since": changes.between(shown.document, drafts.document_of(pipeline)),
    }
    return render(request, "pipelines/revision.html", context)
