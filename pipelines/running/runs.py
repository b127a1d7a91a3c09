"""A run's life: queued, claimed by one worker, and ended. The database is its record; the broker carries its id."""

import logging
import time
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from django.db import Error as DatabaseError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext

from transformers.messages import Message, _
from transformers.planning.parameters import resolve
from transformers.problems import Cancelled, Invalid, RunFailed
from transformers.rest import journal
from transformers.running.report import TableReport
from transformers.running.run import explain
from transformers.running.run import run as run_pipeline

from .. import tasks
from ..environment import WebEnvironment
from ..models import Pipeline, Revision, Run
from ..people import access
from ..refusals import Refused
from . import attempts, publications
from .recorder import Recorder, patiently, repeating, time_limit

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
        # Often at first, so that a short run is not kept waiting for longer than it took.
        time.sleep(min(max((timezone.now() - run.created).total_seconds() / 20, 0.002), 0.025))
        run.refresh_from_db(fields=["status"])
    run.refresh_from_db()


def cancel(run: Run) -> None:
    runs = Run.objects.filter(pk=run.pk)
    with transaction.atomic():
        if attempts.is_free(run.pk):
            attempts.end(runs, _Status.CANCELLED, [Cancelled().message])
        runs.filter(status__in=Run.ACTIVE).update(cancelling=True)


def execute(run_id: int) -> None:
    publications.settle(run_id)
    if not (attempt := attempts.claim_run(run_id)):
        return  # cancelled, or delivered twice
    run, environment = patiently(lambda: (attempt.run, WebEnvironment(attempt.run.revision.pipeline, attempt.run)))
    recorder = patiently(lambda: Recorder(attempt, environment.watermarks.reached))
    status, errors = _Status.FAILED, []
    try:
        if not access.may(run.started_by_id, run.revision.pipeline, access.Right.RUN):
            raise RunFailed(_("Whoever started it may no longer run the pipeline."))
        _remove_old_answers(run.revision.pipeline)
        recorder.log(_("Started revision %(number)s.", number=run.revision.number))
        with repeating(recorder.beat):
            run_pipeline(run.revision.document, environment, run.parameters, recorder)
        status = _Status.SUCCEEDED
    except Invalid as error:
        errors = [problem.describe() for problem in error.problems]
    except Cancelled as error:
        status, errors = (status, [time_limit()]) if recorder.is_overdue else (_Status.CANCELLED, [error.message])
    except (RunFailed, OSError) as error:
        errors = [explain(error)]
    except DatabaseError:
        logger.exception("Run %s lost the database", run_id)
        patiently(lambda: attempts.lose(attempt))
        return
    except Exception:
        logger.exception("Run %s crashed", run_id)
        errors = [_("The run met a fault in Stockpot itself. The server's log has the details.")]
    for message in errors or [_("Finished.")]:
        recorder.log(message)
    patiently(lambda: attempts.finish(attempt, status, errors, recorder.lines))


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
