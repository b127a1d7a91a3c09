"""The work that goes by the clock. All its state is in the database, so any number of schedulers can run at once."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime

from django.db import connection, transaction
from django.utils import timezone

from ..models.triggers import Trigger
from ..running import endings, retention
from . import cron, notices, triggers

_TICK_SECONDS, _EXPIRY_SECONDS = 1, 3600
_ENDINGS_PER_TICK = 200
logger = logging.getLogger(__name__)


def tick(now: datetime | None = None) -> None:
    """Start what is due, and follow up the runs whose workers did not."""
    now = now or timezone.now()
    for trigger in Trigger.objects.filter(enabled=True, due__lte=now).order_by("due"):
        with _surviving():
            take_turn(trigger, now)
    for run in endings.waiting().only("pk")[:_ENDINGS_PER_TICK]:
        with _surviving():
            endings.after_run(run)


@transaction.atomic
def take_turn(trigger: Trigger, now: datetime) -> None:
    """Whoever moves `due` on starts the run, in the same transaction. All times that were missed make one run."""
    unmoved = Trigger.objects.filter(pk=trigger.pk, due=trigger.due)
    if unmoved.update(due=cron.next_time(trigger.cron, trigger.zone, now)):
        triggers.fire_unattended(trigger)


def main() -> None:
    """Runs until the process ends. A slow mail server or a large deletion delays no schedule."""
    for work, seconds in ((notices.send_due, _TICK_SECONDS), (retention.expire, _EXPIRY_SECONDS)):
        threading.Thread(target=_repeat, args=(work, seconds), daemon=True).start()
    _repeat(tick, _TICK_SECONDS)


def _repeat(work: Callable[[], object], seconds: float) -> None:
    while True:
        with _surviving():
            work()
        time.sleep(seconds)


@contextmanager
def _surviving() -> Iterator[None]:
    try:
        yield
    except Exception:
        logger.exception("The scheduler could not do a piece of work")
        if not connection.in_atomic_block:
            connection.close()  # the database may have been restarted
