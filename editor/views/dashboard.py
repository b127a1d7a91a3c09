"""The runs of all pipelines that a user may see. The number of queries does not grow with the runs."""

import hashlib

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from pipelines.models import Pipeline, Run
from pipelines.models.triggers import Trigger
from pipelines.people import access
from pipelines.people.access import Right

from .. import charts
from .access import number

_PAGE, _CHARTED, _ACTIVE_SHOWN, _COMING_SHOWN = 25, 60, 20, 5
_UNSHOWN = ["log", "errors", "report", "parameters", "revision__document", "revision__pipeline__parameters"]


def dashboard(request: HttpRequest) -> HttpResponse:
    visible = access.permitted(request.user, Pipeline).order_by("name")
    chosen, status = number(request.GET.get("pipeline")), request.GET.get("status", "")
    pipelines = (visible.filter(pk=chosen) if chosen else visible).values("pk")
    runs = Run.objects.filter(revision__pipeline__in=pipelines)
    counts = runs.aggregate(**{each: Count("pk", filter=Q(status=each)) for each in Run.Status.values})
    listed = runs.select_related("revision__pipeline", "started_by").defer(*_UNSHOWN)
    running = list(listed.filter(status=Run.Status.RUNNING).order_by("pk")[:_ACTIVE_SHOWN])

    state = hashlib.sha256(repr([counts, [(each.pk, each.progress, each.cancelling) for each in running]]).encode())
    if request.headers.get("X-Shown") == state.hexdigest():
        return HttpResponse(status=204)

    ended = listed.exclude(status__in=Run.ACTIVE)
    history = ended.filter(status=status) if status in Run.Status.values else ended
    charted = list(history.exclude(started=None)[:_CHARTED])[::-1]
    rights = list(visible.values_list("pk", "name", "right"))  # type: ignore[misc]
    coming = Trigger.objects.filter(pipeline__in=pipelines, enabled=True, due__isnull=False).order_by("due")
    context = {
        "state": state.hexdigest(),
        "counts": counts,
        "active": running + list(listed.filter(status=Run.Status.QUEUED).order_by("pk")[:_ACTIVE_SHOWN]),
        "coming": coming.select_related("pipeline")[:_COMING_SHOWN],
        "history": Paginator(history, _PAGE).get_page(request.GET.get("page")),
        "durations": charts.draw([(each, each.duration.total_seconds()) for each in charted if each.duration]),
        "rows": charts.draw([(each, each.written) for each in charted if each.written is not None]),
        "pipelines": [(pk, name) for pk, name, _right in rights],
        "runnable": {pk for pk, _name, right in rights if right >= Right.RUN},
        "chosen": chosen,
        "status": status,
        "statuses": [each for each in Run.Status.choices if each[0] not in Run.ACTIVE],
    }
    return render(request, "runs/board.html" if "X-Shown" in request.headers else "runs/dashboard.html", context)
