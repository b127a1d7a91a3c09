"""What follows a run's end: the pipelines that wait for its success, and notices of its failure."""

from django.db import transaction
from django.db.models import QuerySet

from ..automation import notices, triggers
from ..models import Run
from ..models.triggers import Trigger
from . import runs


def waiting() -> QuerySet[Run]:
    return Run.objects.filter(followed_up=False).exclude(status__in=Run.ACTIVE)


@transaction.atomic
def after_run(run: Run) -> None:
    """Acts once however often it is called, so the scheduler can make up for a worker that died first."""
    if not waiting().filter(pk=run.pk).update(followed_up=True):
        return
    run = Run.objects.select_related("revision").defer("log", "revision__document").get(pk=run.pk)
    if run.status == Run.Status.FAILED:
        notices.queue(run)
    elif run.status == Run.Status.SUCCEEDED:
        Run.objects.filter(pk=run.pk).update(written=sum(table.written for table in runs.report_of(run)))
        followers = Trigger.objects.filter(upstream=run.revision.pipeline_id, enabled=True)
        for trigger in followers.filter(created__lte=run.finished or run.created):
            triggers.fire_unattended(trigger)
