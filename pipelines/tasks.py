"""Celery's tasks. They carry ids only, and leave the work to the modules beside them."""

from typing import Any

from celery import shared_task
from celery.signals import task_failure

from . import drafts
from .environment import planning
from .models import Pipeline, Run


@shared_task
def execute_run(run_id: int) -> None:
    from . import runs  # which queues this task

    runs.execute(run_id)


@shared_task
def make_copies(pipeline_id: int, index: int, user_id: int | None = None) -> None:
    """Validating a table parses the files that it reads into their columnar copies."""
    if pipeline := Pipeline.objects.filter(pk=pipeline_id).first():
        pipeline.actor_id = user_id
        document = drafts.document_of(pipeline)
        if index < len(document["tables"]):
            with planning(pipeline, document, "validate") as plan:
                plan.table(index, targets=False)


@task_failure.connect
def _end_lost_run(sender: Any, args: list[int], **signal: Any) -> None:
    """Celery sends this from its main process when the one that ran a task was killed."""
    from . import runs

    if sender.name == execute_run.name:
        runs.mark_lost(Run.objects.filter(pk=args[0]))
