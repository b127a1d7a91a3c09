"""Who holds a run, and what becomes of it when that process is lost.

Every change is one conditional update in the database. So a task that is delivered twice finds nothing to do, and
a worker that wakes after it was given up can neither publish nor end the run.
"""

import os
import shutil
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from transformers.messages import Message, _
from transformers.problems import Cancelled

from .. import tasks
from ..models import Run
from ..models.workers import Attempt, Slice

WORKER_VARIABLE = "STOCKPOT_WORKER_ID"  # how a worker's processes learn whose they are
MOST_ATTEMPTS = 3
STOPPED = _("The worker stopped before the run had finished.")
_Status = Run.Status


def _open(run_id: int, slice_id: int | None = None) -> Attempt:
    worker = os.environ.get(WORKER_VARIABLE)
    return Attempt.objects.create(run_id=run_id, slice_id=slice_id, worker_id=worker, process=os.getpid())


def unsettled(run_id: int) -> QuerySet[Attempt]:
    """The attempt that was lost while it published, until it is known how far it came."""
    return Attempt.objects.filter(run=run_id, is_open=False, publication__isnull=False)


def is_free(run_id: int) -> bool:
    """Whether the run is queued and has changed no target. That stays so until the transaction ends."""
    queued = Run.objects.filter(pk=run_id, status=_Status.QUEUED).select_for_update()
    return bool(queued.values_list("pk")) and not unsettled(run_id).exists()


@transaction.atomic
def claim_run(run_id: int) -> Attempt | None:
    if not is_free(run_id):
        return None
    Run.objects.filter(pk=run_id).update(status=_Status.RUNNING, started=timezone.now())
    return _open(run_id)


@transaction.atomic
def claim_slice(slice_id: int) -> Attempt | None:
    slices = Slice.objects.filter(pk=slice_id)
    is_ours = slices.filter(status=Slice.Status.WAITING).update(status=Slice.Status.TAKEN)
    return _open(slices.get().run_id, slice_id) if is_ours else None


def end(runs: QuerySet[Run], status: str, errors: list[Message], **more: Any) -> None:
    """The one way in which runs end."""
    for run_id in list(runs.values_list("pk", flat=True)):
        ending = runs.filter(pk=run_id)
        if ending.update(status=status, finished=timezone.now(), errors=msgspec.to_builtins(errors), **more):
            _after_commit(run_id)


def _after_commit(run_id: int) -> None:
    from .endings import after_run  # which may start runs

    transaction.on_commit(lambda: after_run(Run(pk=run_id)), robust=True)


@transaction.atomic
def finish(attempt: Attempt, status: str, errors: list[Message], log: list[Any]) -> None:
    if attempt.close():
        attempt.refresh_from_db(fields=["publication"])
        conclude(attempt, status, errors, log)


def conclude(attempt: Attempt, status: str, errors: list[Message], log: list[Any]) -> None:
    """Watermarks move in the transaction that records the success."""
    run, report = attempt.run, []
    if status == _Status.SUCCEEDED:
        report = attempt.publication["report"]
        for key, value in attempt.publication["watermarks"].items():
            run.revision.pipeline.watermarks.filter(key=key).update(value=value, moved=timezone.now())
    Attempt.objects.filter(pk=attempt.pk).update(publication=None)
    _clear(run, keep_results=status == _Status.SUCCEEDED)
    end(Run.objects.filter(pk=run.pk, status__in=Run.ACTIVE), status, errors, log=log, report=report)


def _locked_slice(attempt: Attempt) -> Slice | None:
    """A slice is locked before its attempt, here as in `_clear`, so that the two cannot wait for each other."""
    return Slice.objects.select_for_update().filter(pk__in=[attempt.slice_id]).first()


@transaction.atomic
def finish_slice(attempt: Attempt, error: Message | None) -> None:
    if (piece := _locked_slice(attempt)) and attempt.close():
        piece.status, piece.error = Slice.Status.FAILED if error else Slice.Status.DONE, msgspec.to_builtins(error)
        piece.save()


@transaction.atomic
def lose(attempt: Attempt, verdict: Message | None = None) -> None:
    """Queue the work again if that is safe, or else fail it. A `verdict` fails it in any case."""
    if Attempt.objects.filter(run=attempt.run_id, slice=attempt.slice_id).count() >= MOST_ATTEMPTS:
        verdict = verdict or _(
            "%(count)s workers in turn stopped during this work. It may need more memory than they have.",
            count=MOST_ATTEMPTS,
        )
    if attempt.slice_id is None:
        _lose_run(attempt, verdict)
    elif verdict:
        finish_slice(attempt, verdict)
    elif (piece := _locked_slice(attempt)) and attempt.close():
        piece.status = Slice.Status.WAITING
        piece.save()
        tasks.execute_slice.delay_on_commit(piece.pk)


def _lose_run(attempt: Attempt, verdict: Message | None) -> None:
    if not attempt.close():
        return
    attempt.refresh_from_db()
    if not (run := Run.objects.filter(pk=attempt.run_id, status=_Status.RUNNING).select_for_update().first()):
        return
    attempt.run = run
    if attempt.publication:
        # Settling it can mean waiting for another server, which would keep a supervisor from its heartbeat.
        attempt.publication["verdict"] = verdict
        attempt.save(update_fields=["publication"])
        _queue(run, _("The worker stopped while it was publishing."))
    else:
        repeat_or_fail(attempt, verdict, is_safe=attempt.repeatable)


def repeat_or_fail(attempt: Attempt, verdict: Message | None, *, is_safe: bool) -> None:
    run, status, errors = attempt.run, _Status.FAILED, [verdict or STOPPED]
    if not is_safe:
        errors.append(
            _(
                "It is not started again, since it had begun to send requests, run commands or publish. "
                "Each target is either as it was or complete. Check them before you retry."
            )
        )
    elif run.cancelling:
        status, errors = _Status.CANCELLED, [Cancelled().message]
    elif not verdict:
        Attempt.objects.filter(pk=attempt.pk).update(publication=None)
        _clear(run, keep_results=False)
        _queue(run, _("The worker stopped. The run starts again."))
        return
    conclude(attempt, status, errors, [*run.log, *map(log_line, errors)])


def _queue(run: Run, note: Message) -> None:
    Run.objects.filter(pk=run.pk).update(status=_Status.QUEUED, progress=0, log=[*run.log, log_line(note)])
    tasks.execute_run.delay_on_commit(run.pk)


def log_line(message: Message) -> list[Any]:
    return [timezone.now().isoformat(), msgspec.to_builtins(message)]


def _clear(run: Run, *, keep_results: bool) -> None:
    """Remove what only the closed attempt had a use for."""
    if list(run.slices.select_for_update()):
        run.slices.all().delete()
    shutil.rmtree(run.folder / Slice.FOLDER, ignore_errors=True)
    for file in run.folder.glob(".*.part" if keep_results else "*"):
        if file.is_file():
            file.unlink(missing_ok=True)
