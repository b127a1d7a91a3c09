"""What a worker does beside its runs: it shows that it lives, enforces limits and rescues the work of the dead.

This is a process apart from those that run pipelines, so no run can keep it from its heartbeat.
"""

import time
from contextlib import suppress
from datetime import timedelta

import psutil
from django.conf import settings
from django.db.models.functions import Now
from django.utils import timezone

from transformers.messages import Message, _

from .. import tasks
from ..models import Run
from ..models.workers import Attempt, Worker
from . import attempts
from .recorder import time_limit

_GRACE_SECONDS = 5  # for a run past its time limit to stop by itself
_RESEND_SECONDS = 2
_FORGOTTEN_AFTER = timedelta(days=1)


class Supervisor:
    def __init__(self, name: str, concurrency: int) -> None:
        self.worker = Worker.objects.create(name=name, concurrency=concurrency, seen=Now())
        self._first_seen: dict[int, float] = {}
        self.is_stalled = False  # it has had nothing to do for a while, though a run waits
        self._unanswered = False
        self._steady_since = self._beaten = self._resent = time.monotonic()

    def look(self, pool: int) -> None:
        """One round. `pool` is Celery's main process, whose children run the tasks."""
        own = list(self.worker.attempts.filter(is_open=True))
        children = {child.pid: child for child in psutil.Process(pool).children()} if own else {}
        self._first_seen = {each.pk: self._first_seen.get(each.pk, time.monotonic()) for each in own}
        for attempt in own:
            self._check(attempt, children.get(attempt.process))
        self._beat(len(own))
        # After a pause of its own or of the database, it first gives the others time to show that they live.
        if time.monotonic() - self._steady_since > min(settings.WORKER_SILENCE_SECONDS, _GRACE_SECONDS):
            rescue()
        self._resend(len(own))

    def retire(self) -> None:
        """Once its processes have ended."""
        for attempt in self.worker.attempts.filter(is_open=True):
            attempts.lose(attempt)
        self.worker.delete()

    def _beat(self, busy: int) -> None:
        if not Worker.objects.filter(pk=self.worker.pk).update(seen=Now(), busy=busy):
            self.worker.save()
        if time.monotonic() - self._beaten > settings.WORKER_SILENCE_SECONDS / 2:
            self._steady_since = time.monotonic()
        self._beaten = time.monotonic()

    def _check(self, attempt: Attempt, process: psutil.Process | None) -> None:
        if process is None:
            attempts.lose(attempt)
            return
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            if (verdict := self._excess(attempt, family)) and attempt.held().exists():
                for member in family:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
                attempts.lose(attempt, verdict)

    def _excess(self, attempt: Attempt, family: list[psutil.Process]) -> Message | None:
        if time.monotonic() - self._first_seen[attempt.pk] > settings.RUN_SECONDS + _GRACE_SECONDS:
            return time_limit()
        if sum(member.memory_info().rss for member in family) > settings.RUN_MEGABYTES * 1024**2:
            return _(
                "The run was stopped at its memory limit of %(limit)s MB. STOCKPOT_RUN_MEGABYTES raises the limit.",
                limit=settings.RUN_MEGABYTES,
            )
        return None

    def _resend(self, busy: int) -> None:
        """Runs that wait while this worker is idle have lost their message. A slice's own run takes it back."""
        idle, self.is_stalled = self.worker.concurrency - busy, False
        self._unanswered &= not busy
        if idle > 0 and time.monotonic() - self._resent > _RESEND_SECONDS:
            waiting = Run.objects.filter(
                status=Run.Status.QUEUED, created__lt=timezone.now() - timedelta(seconds=_RESEND_SECONDS)
            )
            first = list(waiting.order_by("pk").values_list("pk", flat=True)[:idle])
            self.is_stalled, self._unanswered = self._unanswered and bool(first), bool(first) and not busy
            for run_id in first:
                tasks.execute_run.delay(run_id)
            self._resent = time.monotonic()
            Worker.objects.filter(seen__lt=Now() - _FORGOTTEN_AFTER).delete()


def rescue() -> None:
    for attempt in Attempt.objects.filter(is_open=True).exclude(worker__in=Worker.objects.alive()):
        attempts.lose(attempt)


def recover(name: str) -> None:
    """For a worker that is certain to be the only one of its name: do not wait for its predecessor's silence."""
    Worker.objects.filter(name=name).delete()
    rescue()
    unheld = Run.objects.filter(status=Run.Status.RUNNING).exclude(attempts__is_open=True)
    attempts.end(unheld, Run.Status.FAILED, [attempts.STOPPED])
