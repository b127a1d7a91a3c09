"""Runs, what starts them, and the workers."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from ..automation import triggers
from ..models import Run
from ..models.triggers import Trigger
from ..models.workers import Worker
from ..people import access, audit
from ..refusals import Refused
from ..running import runs
from .base import Record


@admin.register(Run)
class RunAdmin(Record):
    list_display = ["__str__", "revision", "state", "started_by", "created"]
    list_select_related = ["revision__pipeline", "started_by"]
    list_filter = ["status", "created", ("started_by", admin.RelatedOnlyFieldListFilter)]
    search_fields = ["=id", "revision__pipeline__name", "started_by__username"]
    fields = ["revision", "state", "failure", "started_by", "trigger", "retry_of", "created", "started", "finished"]
    actions = ["cancel", "retry"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return super().get_queryset(request).defer("log", "report", "revision__document")

    @admin.display(description=_("status"), ordering="status")
    def state(self, run: Run) -> str:
        return format_html('<span class="badge {}">{}</span>', run.status, run.get_status_display())

    @admin.display(description=_("errors"))
    def failure(self, run: Run) -> str:
        return "\n".join(each.render(gettext) for each in runs.errors_of(run)) or "-"

    @admin.action(description=_("Cancel selected runs"), permissions=["act"])
    def cancel(self, request: HttpRequest, chosen: QuerySet[Run]) -> None:
        active = list(chosen.filter(status__in=[Run.Status.QUEUED, Run.Status.RUNNING]))
        for run in active:
            audit.record_cancel(request.user, run)
            runs.cancel(run)
        self.message_user(request, gettext("Runs cancelled: %(count)s.") % {"count": len(active)})

    @admin.action(description=_("Retry selected runs"), permissions=["act"])
    def retry(self, request: HttpRequest, chosen: QuerySet[Run]) -> None:
        """As whoever started each, since the administrator may have no right to its connections."""
        count, left = 0, dict[str, list[str]]()
        for run in chosen.order_by("pk"):
            try:
                _retry(request.user, run)
                count += 1
            except Refused as refusal:
                left.setdefault(str(refusal), []).append(str(run.pk))
        if count:
            self.message_user(request, gettext("Runs started again: %(count)s.") % {"count": count})
        for reason, numbers in left.items():
            listed = ", ".join(numbers[:20]) + (", …" if numbers[20:] else "")
            text = gettext("Not retried: %(runs)s. %(reason)s") % {"runs": listed, "reason": reason}
            self.message_user(request, text, messages.WARNING)


def _retry(by: Any, run: Run) -> None:
    if not access.may(run.started_by_id, run.revision.pipeline, access.Right.RUN):
        raise Refused(gettext("Whoever started it may no longer run the pipeline."))
    if Run.objects.filter(retry_of=run).exists():
        raise Refused(gettext("It has been retried already."))
    runs.retry(run, run.revision, run.started_by)
    audit.record(by, audit.Action.RETRIED, run.revision.pipeline, f"#{run.pk}")


@admin.register(Trigger)
class TriggerAdmin(Record):
    """It acts as its user, so nobody else may change what it does. It can be paused or deleted."""

    list_display = ("pipeline", "kind", "cron", "zone", "due", "user", "enabled")
    fields = (*list_display, "upstream", "created")
    list_filter = ["kind", "enabled", ("user", admin.RelatedOnlyFieldListFilter)]
    search_fields = ["pipeline__name", "user__username", "cron"]
    actions = ["pause"]

    @admin.action(description=_("Pause selected schedules and triggers"), permissions=["act"])
    def pause(self, request: HttpRequest, chosen: QuerySet[Trigger]) -> None:
        enabled = list(chosen.filter(enabled=True))
        for trigger in enabled:
            triggers.pause(trigger, request.user)
        self.message_user(request, gettext("Paused: %(count)s.") % {"count": len(enabled)})


@admin.register(Worker)
class WorkerAdmin(Record):
    list_display = ["name", "busy", "concurrency", "started", "seen"]
    search_fields = ["name"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
