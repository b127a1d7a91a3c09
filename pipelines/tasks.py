"""Celery's tasks. They carry ids only, and leave the work to the modules beside them."""

import logging
from typing import Any

from celery import shared_task
from celery.contrib.django.task import DjangoTask
from kombu.exceptions import OperationalError

from .editing import drafts
from .environment import planning
from .models import Pipeline

logger = logging.getLogger(__name__)


class _Hint(DjangoTask):  # type: ignore[misc]
    """The work is in the database, where workers find it anyway. So a broker that is down fails no request."""

    def apply_async(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().apply_async(*arguments, **options)
        except (OperationalError, OSError) as error:
            logger.error("The broker did not take a task: %s", error)
            return None


@shared_task(base=_Hint)
def execute_slice(slice_id: int) -> None:
    from .running import slices  # which queues this task

    slices.execute(slice_id)


@shared_task(base=_Hint)
def execute_run(run_id: int) -> None:
    from .running import runs  # which queues this task

    runs.execute(run_id)


@shared_task(base=_Hint)
def make_copies(pipeline_id: int, index: int, user_id: int | None = None) -> None:
    """Validating a table parses the files that it reads into their columnar copies."""
    if pipeline := Pipeline.objects.filter(pk=pipeline_id).first():
        pipeline.actor_id = user_id
        document = drafts.document_of(pipeline)
        if index < len(document["tables"]):
            with planning(pipeline, document, "validate") as plan:
                plan.table(index, targets=False)
