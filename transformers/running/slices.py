"""Spreading a row-wise batch step over several workers.

Its input is cut into slices, each an Arrow file that any worker can answer alone. The answers are read back in
order and in the batches that one process would have made, so nothing after the step can tell the difference.
"""

from __future__ import annotations

import math
import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import msgspec
import pyarrow as pa

from ..batches import Job, Work
from ..problems import Cancelled
from ..types import Column
from . import spooling

if TYPE_CHECKING:
    from ..planning.plan import Plan, TablePlan

_FIRST_ROWS, _MOST_BYTES = 1024, 64 * 1024**2
# A slice must pay for starting its script's engine, which takes no longer than the quickest slice did.
_AIM_SECONDS, _TIMES_QUICKEST = 1.0, 4
_LAST_SHARE = 8  # towards the end, slices shrink to this part of the usual size, so that the workers end together
_AHEAD_PER_WORKER = 3
_POLL_SECONDS = 0.01


class Helpers(Protocol):
    """The queue through which a run offers slices. A slice is known by its input file."""

    count: int  # of the processes that may take one, with the run's own

    def new_file(self) -> Path:
        """A name in a folder that every worker reaches."""

    def offer(self, file: Path) -> None: ...

    def take_back(self) -> Path | None:
        """The first slice that nobody has begun, which the run must now answer itself."""

    def collect(self, file: Path) -> bool:
        """Whether another worker has answered the slice. Raises `RunFailed` if the step failed on it."""


@dataclass(frozen=True)
class _Recipe:
    """With the pipeline file, all that builds the step again without reading its table's source."""

    table: int
    step: int
    work: int  # its place among the step's
    entering: list[Column]
    inputs: list[Column]
    outputs: list[Column]
    started: datetime
    rows_before: int = 0


def spread(
    table: TablePlan, work: Work, job: Job, rows: Iterator[pa.RecordBatch], schema: pa.Schema, helpers: Helpers
) -> Generator[pa.RecordBatch]:
    """What `spooling.answered` gives. Rows that fit one batch are not worth a journey."""
    first = list(islice(rows, 2))
    if len(first) < 2:
        yield from spooling.answered(work, job, iter(first), schema)
        return
    step = work.before.step
    place = [each for each in table.works if each.before.step == step].index(work)
    columns = list(table.marks[step].columns), list(work.inputs), list(work.outputs)
    recipe = _Recipe(table.index, step, place, *columns, job.context.started)
    with closing(_Cutter(work, job, recipe, schema, helpers).answers(chain(first, rows))) as answers:
        yield from spooling.of_size(answers, work.rows_per_batch)


class _Cutter:
    def __init__(self, work: Work, job: Job, recipe: _Recipe, schema: pa.Schema, helpers: Helpers) -> None:
        self._work, self._job, self._recipe, self._schema, self._helpers = work, job, recipe, schema, helpers
        self._size, self._quickest = _FIRST_ROWS, math.inf

    def answers(self, rows: Iterator[pa.RecordBatch]) -> Generator[pa.RecordBatch]:
        files, helpers = self._cut(rows), self._helpers
        offered: deque[Path] = deque()
        own: set[Path] = set()
        while True:
            for file in islice(files, _AHEAD_PER_WORKER * helpers.count - len(offered)):
                helpers.offer(file)
                offered.append(file)
            if not offered:
                return
            if self._job.cancelled():
                raise Cancelled
            if offered[0] in own or helpers.collect(offered[0]):
                yield from _read(_answer_file(file := offered.popleft()))
                for each in (file, _answer_file(file)):
                    each.unlink()
            elif taken := helpers.take_back():
                self._answer_and_resize(taken)
                own.add(taken)
            else:
                time.sleep(_POLL_SECONDS)

    def _answer_and_resize(self, file: Path) -> None:
        begun = time.monotonic()
        count = _answer(self._work, self._job, file)
        seconds = time.monotonic() - begun
        self._quickest = min(self._quickest, seconds)
        self._size = math.ceil(count * max(_AIM_SECONDS, _TIMES_QUICKEST * self._quickest) / seconds)

    def _cut(self, rows: Iterator[pa.RecordBatch]) -> Iterator[Path]:
        done = 0
        for piece in self._pieces(rows):
            recipe = msgspec.json.encode(replace(self._recipe, rows_before=done))
            labels = {"recipe": recipe, "answer": self._schema.serialize().to_pybytes()}
            with spooling.Spool(file := self._helpers.new_file(), piece.schema.with_metadata(labels)) as spool:
                for batch in piece.to_batches():
                    spool.write(batch)
            done += piece.num_rows
            yield file

    def _pieces(self, rows: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
        """It reads several slices ahead, to see the end coming."""
        left, shares = pa.Table.from_batches([next(rows)]), 2 * self._helpers.count
        while True:
            is_ending = False
            while not is_ending and left.num_rows < shares * self._size and left.nbytes < _MOST_BYTES:
                if not (is_ending := (batch := next(rows, None)) is None):
                    left = pa.concat_tables([left, pa.Table.from_batches([batch])])
            if not left.num_rows:
                return
            size = self._size
            if is_ending:
                size = max(left.num_rows // shares, math.ceil(size / _LAST_SHARE))
            yield left.slice(0, size)
            left = left.slice(min(size, left.num_rows))


def help_with(file: Path, plan: Plan, cancelled: Callable[[], bool]) -> None:
    """Answer a slice of another worker's run. `plan` is of the same file and parameters, with no table planned."""
    recipe, _schema = _labels(file)
    plan.context.started = recipe.started
    work = plan.works_of_step(recipe.table, recipe.step, recipe.entering)[recipe.work]
    job = Job(plan.context, False, _not_row_wise, _not_row_wise, cancelled, _not_row_wise)
    _answer(replace(work, inputs=recipe.inputs, outputs=recipe.outputs), job, file)


def _not_row_wise(given: object) -> None:
    raise TypeError("Work that is declared row-wise may neither log nor read another table.")


def _answer(work: Work, job: Job, file: Path) -> int:
    """Returns the number of rows. The answer appears whole, so it does no harm if two workers make it."""
    (recipe, schema), count = _labels(file), 0
    draft = file.with_suffix(f".{os.urandom(6).hex()}")
    rows = spooling.of_size(_read(file), work.rows_per_batch)
    with (
        spooling.Spool(draft, schema) as spool,
        closing(spooling.answered(work, replace(job, rows_before=recipe.rows_before), rows, schema)) as answers,
    ):
        for batch in answers:
            spool.write(batch)
            count += batch.num_rows
    draft.replace(_answer_file(file))
    return count


def _answer_file(file: Path) -> Path:
    return file.with_suffix(".answer")


def _labels(file: Path) -> tuple[_Recipe, pa.Schema]:
    with pa.OSFile(str(file)) as source:
        labels = pa.ipc.open_stream(source).schema.metadata
    return msgspec.json.decode(labels[b"recipe"], type=_Recipe), pa.ipc.read_schema(pa.py_buffer(labels[b"answer"]))


def _read(file: Path) -> Iterable[pa.RecordBatch]:
    with pa.OSFile(str(file)) as source:
        yield from pa.ipc.open_stream(source)
