"""A run whose worker was lost while it published: finding out how far it came, and going on from there.

Databases commit before any file is renamed. All that is done here may be done twice, or beside the lost worker.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
from django.db import transaction

from transformers.databases import address
from transformers.messages import Message, _
from transformers.problems import Invalid
from transformers.writing.receipts import Commit, Rename
from transformers.writing.writer import remove_staged

from ..environment import WebEnvironment
from ..models import Run
from . import attempts

_ASKING_SECONDS = 60


@dataclass
class _Publication:
    commits: list[Commit]
    renames: list[Rename]
    verdict: Message | None  # why the run may not be tried again in any case


def settle(run_id: int) -> None:
    if not (lost := attempts.unsettled(run_id).select_related("run__revision__pipeline").first()):
        return
    publication = msgspec.convert(lost.publication, _Publication)
    if any(each.is_done() for each in publication.renames):
        committed: set[bool | None] = {True}
    else:
        # A run that reads a database may read what it wrote, and would then come to other rows.
        sources = [table.get("source", {}).get("type") for table in lost.run.revision.document["tables"]]
        will_repeat = not ("database" in sources or lost.run.cancelling or publication.verdict)
        committed = {_has_committed(lost.run, each, will_repeat=will_repeat) for each in publication.commits}
    is_complete = committed <= {True} and _complete(publication.renames)
    with transaction.atomic():
        lost.run = Run.objects.select_for_update().get(pk=run_id)
        if not attempts.unsettled(run_id).filter(pk=lost.pk).exists():
            return
        for each in publication.renames:
            with suppress(OSError):
                remove_staged(Path(each.staged))
        if is_complete:
            note = attempts.log_line(_("All targets are complete, so the run has succeeded."))
            attempts.conclude(lost, Run.Status.SUCCEEDED, [], [*lost.run.log, note])
        else:
            attempts.repeat_or_fail(lost, publication.verdict, is_safe=lost.repeatable and committed == {False})


def _has_committed(run: Run, commit: Commit, *, will_repeat: bool) -> bool | None:
    """False also if it makes no difference to doing the run again, and None if nobody knows."""
    if commit.connection == "":
        return False  # the file is in the run's folder, which is emptied first
    if commit.connection and commit.transaction:
        with suppress(Invalid):
            server = address.of_connection(WebEnvironment(run.revision.pipeline, run), commit.connection)
            with address.session(server, seconds=_ASKING_SECONDS) as database:
                if (answer := database.has_committed(commit.server, commit.transaction)) is not None:
                    return answer
    return False if commit.is_repeatable and will_repeat else None


def _complete(renames: list[Rename]) -> bool:
    try:
        for each in renames:
            each.complete()
    except OSError:
        return False
    return True
