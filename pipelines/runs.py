"""A run's life: queued, claimed by one worker, and ended. The database is its record; the broker carries its id."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext

from transformers.messages import Message, _, shortened
from transformers.parameters import resolve
from transformers.problems import Cancelled, Invalid, RunFailed
from transformers.report import TableReport
from transformers.rest import journal
from transformers.run import run as run_pipeline
from transformers.watch import Observer

from . import tasks
from .environment import WebEnvironment
from .models import Pipeline, Revision, Run
from .refusals import Refused

_HEARTBEAT_SECONDS = 0.25
_PRINTED_LINES, _PRINTED_CHARACTERS = 1_000, 2_000
_Status = Run.Status
logger = logging.getLogger(__name__)


def start(revision: Revision, user: Any, parameters: dict[str, str] | None = None, **origin: Any) -> Run:
    """Raises `Invalid` for parameters that the revision does not take."""
    resolve(revision.document.get("parameters", {}), parameters or {})
    run = revision.runs.create(started_by=user, parameters=parameters or {}, **origin)
    tasks.execute_run.delay_on_commit(run.pk)
    return run


@transaction.atomic
def retry(run: Run, revision: Revision, user: Any) -> Run:
    """A run is retried only once, so that a second click cannot send its remaining requests twice."""
    if not run.can_be_retried:
        raise Refused(gettext("Only a run that failed or was cancelled can be retried."))
    # With its trigger, so that a schedule does not start beside the retry.
    kept = {"revision": revision, "started_by": user, "parameters": run.parameters, "trigger_id": run.trigger_id}
    again, is_new = Run.objects.get_or_create(retry_of=run, defaults=kept)
    if is_new:
        if run.kept_answers.exists():
            again.folder.mkdir(parents=True, exist_ok=True)
            run.kept_answers.rename(again.kept_answers)
        tasks.execute_run.delay_on_commit(again.pk)
    return again


def has_kept_answers(run: Run) -> bool:
    journal.remove_older(run.kept_answers, WebEnvironment.kept_seconds)
    return any(run.kept_answers.glob("*"))


def _remove_old_answers(pipeline: Pipeline) -> None:
    """Those of runs that nobody retried."""
    for folder in pipeline.folder.glob(f"runs/*/{Run.ANSWERS}"):
        journal.remove_older(folder, WebEnvironment.kept_seconds)


def wait_for_end(run: Run, seconds: float) -> None:
    """Bring the run up to date once it has ended, or the time is over."""
    deadline = time.monotonic() + seconds
    while run.is_active and time.monotonic() < deadline:
        time.sleep(0.025)
        run.refresh_from_db(fields=["status"])
    run.refresh_from_db()


def cancel(run: Run) -> None:
    runs = Run.objects.filter(pk=run.pk)
    _end(runs.filter(status=_Status.QUEUED), _Status.CANCELLED, [Cancelled().message])
    runs.filter(status=_Status.RUNNING).update(cancelling=True)


def cancel_running() -> None:
    Run.objects.filter(status=_Status.RUNNING).update(cancelling=True)


def mark_lost(runs: QuerySet[Run]) -> None:
    _end(runs.filter(status=_Status.RUNNING), _Status.FAILED, [_("The worker stopped before the run had finished.")])


def recover() -> None:
    """Before the worker starts: end the runs that its predecessor left, and queue the waiting ones again."""
    mark_lost(Run.objects.all())
    for run in Run.objects.filter(status=_Status.QUEUED).order_by("pk"):
        tasks.execute_run.delay(run.pk)


def execute(run_id: int) -> None:
    runs = Run.objects.filter(pk=run_id)
    if not runs.filter(status=_Status.QUEUED).update(status=_Status.RUNNING, started=timezone.now()):
        return  # cancelled, or delivered twice
    run = runs.select_related("revision__pipeline").get()
    _remove_old_answers(run.revision.pipeline)
    recorder = _Recorder(runs)
    recorder.log(_("Started revision %(number)s.", number=run.revision.number))
    status, errors, report = _Status.FAILED, [], []
    try:
        with recorder.beating():
            report = run_pipeline(
                run.revision.document, WebEnvironment(run.revision.pipeline, run), run.parameters, recorder
            )
        status = _Status.SUCCEEDED
    except Invalid as error:
        errors = [problem.describe() for problem in error.problems]
    except RunFailed as error:
        status, errors = _Status.CANCELLED if isinstance(error, Cancelled) else status, [error.message]
    except Exception:
        logger.exception("Run %s crashed", run_id)
        errors = [_("The run met a fault in Stockpot itself. The server's log has the details.")]
    for message in errors or [_("Finished.")]:
        recorder.log(message)
    _end(runs, status, errors, log=recorder.lines, report=msgspec.to_builtins(report))


def _end(runs: QuerySet[Run], status: str, errors: list[Message], **more: Any) -> None:
    runs.update(status=status, finished=timezone.now(), errors=msgspec.to_builtins(errors), **more)


class _Recorder(Observer):
    """Keeps the engine from waiting for the database: a thread of its own writes progress and reads a cancellation."""

    def __init__(self, runs: QuerySet[Run]) -> None:
        self._runs = runs
        self._fraction, self._table, self._cancelled = 0.0, "", False
        self._printed = 0
        self.lines: list[Any] = []

    def progress(self, table: str, fraction: float) -> None:
        if table != self._table:
            self.log(_("Working on the table “%(name)s”.", name=table))
        self._table, self._fraction = table, fraction

    def log(self, message: Message) -> None:
        self.lines.append([timezone.now().isoformat(), msgspec.to_builtins(message)])

    def show(self, lines: Sequence[str]) -> None:
        room = _PRINTED_LINES - self._printed
        super().show([shortened(line, _PRINTED_CHARACTERS) for line in lines[: max(room, 0)]])
        if 0 <= room < len(lines):
            self.log(_("Further printed rows are left out of the log."))
        self._printed += len(lines)

    def cancelled(self) -> bool:
        return self._cancelled

    @contextmanager
    def beating(self) -> Iterator[None]:
        done = threading.Event()

        def beat() -> None:
            while not done.wait(_HEARTBEAT_SECONDS):
                self._runs.update(progress=self._fraction, log=list(self.lines))
                self._cancelled = not self._runs.filter(cancelling=False).exists()
            connection.close()

        thread = threading.Thread(target=beat)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


def log_of(run: Run) -> list[tuple[datetime, Message]]:
    return msgspec.convert(run.log, list[tuple[datetime, Message]])


def errors_of(run: Run) -> list[Message]:
    return msgspec.convert(run.errors, list[Message])


def report_of(run: Run) -> list[TableReport]:
    return msgspec.convert(run.report, list[TableReport])


def results_of(run: Run) -> list[Path]:
    """The files to download, results before rejects."""
    files = run.folder.glob("[!.]*") if run.status == _Status.SUCCEEDED else []
    return sorted(files, key=lambda file: ("rejects" in file.name, file.name))
