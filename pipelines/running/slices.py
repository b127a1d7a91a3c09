"""Slices between workers: their rows lie in the run's folder, their state in the database."""

import logging
import threading
import uuid
from pathlib import Path

import msgspec

from transformers.context import Context
from transformers.messages import Message
from transformers.planning.plan import Plan
from transformers.problems import Cancelled, RunFailed
from transformers.running import slices
from transformers.running.run import explain

from .. import tasks
from ..environment import WebEnvironment
from ..models.workers import Attempt, Slice
from . import attempts
from .recorder import patiently, repeating

logger = logging.getLogger(__name__)


class SliceQueue:
    """The run's side, for one step. See `transformers.running.slices.Helpers`."""

    def __init__(self, attempt: Attempt, count: int) -> None:
        self.count = count
        self._run, self._folder = attempt.run, attempt.run.folder / Slice.FOLDER
        self._offered: dict[Path, int] = {}

    def new_file(self) -> Path:
        self._folder.mkdir(parents=True, exist_ok=True)
        return self._folder / uuid.uuid4().hex

    def offer(self, file: Path) -> None:
        self._offered[file] = patiently(lambda: self._run.slices.create(name=file.name)).pk
        tasks.execute_slice.delay(self._offered[file])

    def take_back(self) -> Path | None:
        file: Path | None = patiently(self._take_back)
        return file

    def _take_back(self) -> Path | None:
        waiting = Slice.objects.filter(pk__in=self._offered.values(), status=Slice.Status.WAITING)
        for piece in waiting:
            if waiting.filter(pk=piece.pk).update(status=Slice.Status.TAKEN):
                del self._offered[self._folder / piece.name]
                return self._folder / piece.name
        return None

    def collect(self, file: Path) -> bool:
        if not (piece := patiently(Slice.objects.filter(pk=self._offered[file]).first)):
            raise Cancelled  # the run has been taken from this worker
        if piece.error:
            raise RunFailed(msgspec.convert(piece.error, Message))
        if is_done := piece.status == Slice.Status.DONE:
            del self._offered[file]
        return bool(is_done)


def execute(slice_id: int) -> None:
    """Another worker's side."""
    if not (attempt := attempts.claim_slice(slice_id)):
        return
    unwanted, failure = threading.Event(), None

    def beat() -> None:
        if not attempt.held().exists():
            unwanted.set()

    try:
        piece = Slice.objects.select_related("run__revision__pipeline").get(pk=slice_id)
        run = piece.run
        with repeating(beat), Context(WebEnvironment(run.revision.pipeline, run), "run") as context:
            plan = Plan(context, run.revision.document, run.parameters)
            slices.help_with(run.folder / Slice.FOLDER / piece.name, plan, unwanted.is_set)
    except RunFailed as error:
        failure = explain(error)
    except Exception as error:
        # It may be this machine's fault, such as a full disk, so another gets its turn.
        if patiently(attempt.held().exists):
            logger.exception("Slice %s failed", slice_id)
        is_last = patiently(Attempt.objects.filter(slice=slice_id).count) >= attempts.MOST_ATTEMPTS
        verdict = explain(error) if is_last else None
        patiently(lambda: attempts.lose(attempt, verdict))
        return
    patiently(lambda: attempts.finish_slice(attempt, failure))
