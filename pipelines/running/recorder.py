"""What the engine tells a worker about a run, on its way to the database."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from transformers.messages import Message, _, shortened
from transformers.planning.parameters import Value
from transformers.problems import Cancelled
from transformers.running.report import TableReport
from transformers.running.watch import Observer
from transformers.writing.receipts import Commit, Receipt, Rename

from ..models import Run
from ..models.workers import Attempt, Worker
from .attempts import log_line

_BEAT_SECONDS = 0.25
_PRINTED_LINES, _PRINTED_CHARACTERS = 1_000, 2_000
logger = logging.getLogger(__name__)


def patiently(work: Callable[[], Any]) -> Any:
    """Wait out a database that is restarting or whose disk is full. The run's time limit bounds the wait."""
    while True:
        try:
            return work()
        except DatabaseError as error:
            if connection.in_atomic_block:
                raise
            logger.error("The database cannot be used, and is tried again: %s", error)
            connection.close()
            time.sleep(1)


@contextmanager
def repeating(beat: Callable[[], None]) -> Iterator[None]:
    """Call `beat` on a thread of its own, so that the engine does not wait for the database."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(_BEAT_SECONDS):
            try:
                beat()
            except DatabaseError:
                connection.close()
        connection.close()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


class Recorder(Observer):
    def __init__(self, attempt: Attempt, reached: Mapping[str, Value]) -> None:
        self._attempt, self._reached = attempt, reached
        self._fraction, self._cancelled, self._printed = 0.0, False, 0
        self._tables: set[str] = set()
        self._deadline = time.monotonic() + settings.RUN_SECONDS
        self.tables_at_once = settings.TABLES_AT_ONCE
        self._slots = Worker.objects.slots() if attempt.worker_id else 0
        self.is_overdue = False
        self.lines: list[Any] = list(attempt.run.log)

    def progress(self, table: str, fraction: float) -> None:
        if table not in self._tables:
            self._tables.add(table)
            self.log(_("Working on the table “%(name)s”.", name=table))
        self._fraction = fraction

    def log(self, message: Message) -> None:
        self.lines.append(log_line(message))

    def show(self, lines: Sequence[str]) -> None:
        room = _PRINTED_LINES - self._printed
        super().show([shortened(line, _PRINTED_CHARACTERS) for line in lines[: max(room, 0)]])
        if 0 <= room < len(lines):
            self.log(_("Further printed rows are left out of the log."))
        self._printed += len(lines)

    def cancelled(self) -> bool:
        return self._cancelled or self.is_overdue

    def keep(self, receipts: Sequence[Receipt], reports: list[TableReport]) -> None:
        publication = {
            "commits": [each for each in receipts if isinstance(each, Commit)],
            "renames": [each for each in receipts if isinstance(each, Rename)],
            "report": reports,
            "watermarks": self._reached,
        }
        self._note(publication=publication)

    def sending(self) -> None:
        self._note(repeatable=False)

    def _note(self, **fields: Any) -> None:
        if not patiently(lambda: self._attempt.held().update(**fields)):
            raise Cancelled

    def helpers(self) -> Any:
        from .slices import SliceQueue  # which imports this module

        count = self._slots
        return SliceQueue(self._attempt, count) if count > 1 else None

    def beat(self) -> None:
        self.is_overdue = time.monotonic() > self._deadline
        run = Run.objects.filter(pk=self._attempt.run_id, status=Run.Status.RUNNING, attempts__in=self._attempt.held())
        self._cancelled = not run.filter(cancelling=False).exists()
        Run.objects.filter(pk__in=run, status=Run.Status.RUNNING).update(progress=self._fraction, log=list(self.lines))


def time_limit() -> Message:
    return _(
        "The run was stopped at its time limit of %(limit)s s. STOCKPOT_RUN_SECONDS raises the limit.",
        limit=settings.RUN_SECONDS,
    )
