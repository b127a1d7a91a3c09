"""Steps that work in Python on Arrow batches: what they are given, and what they give back.

`Flow.batch` takes a `Process`. It gets the batches of its input columns in row order, and yields one `Answer` for
each, in order; it may read ahead. If it returns early, the remaining rows get null outputs. Answers after the last
batch are rows from nowhere. It raises `RunFailed` to fail the step, and leaves row errors and dropping to SQL over its
outputs. Unless it is declared to have effects, it may be started again from the first row,
and its batches may be shorter than `rows_per_batch`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa

    from .context import Context
    from .flow import Mark, OtherTable
    from .messages import Message
    from .types import Column

ROWS_PER_BATCH = 32_768


@dataclass(frozen=True)
class Answer:
    columns: Sequence[pa.Array]  # the outputs, which are cast to their types
    # For each row, the index in its batch of the row that it came from, or null. By default rows match one for one.
    origin: pa.Array | None = None
    # Set in the last answer of work that wants no more rows: how many of this batch it took. It must drop the others.
    taken: int | None = None


@dataclass(frozen=True)
class Job:
    context: Context
    preview: bool  # then nothing may be sent or changed
    log: Callable[[Message], None]
    show: Callable[[Sequence[str]], None]  # to standard output, or a worker's log
    cancelled: Callable[[], bool]  # also true once a preview's time is up
    table: Callable[[OtherTable], pa.Table]
    rows_before: int = 0  # of the step's input, if the batches are one slice of it


Process = Callable[[Iterator["pa.RecordBatch"], Job], Iterator[Answer]]


@dataclass(frozen=True)
class Work:
    """The Python that feeds a stage."""

    before: Mark
    inputs: Sequence[Column]
    outputs: Sequence[Column]
    process: Process
    effects: bool
    rows_per_batch: int
    is_row_wise: Callable[[], bool]
    may_stop: bool
    is_harmless: bool
