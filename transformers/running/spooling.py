"""Arrow's side of a batch step: handing it rows, joining its answers to them, and keeping the result in a file."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import groupby
from pathlib import Path
from queue import Full, Queue
from threading import Thread
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from ..batches import Answer, Job, Work
from ..problems import Cancelled
from ..types import DIGITS, Type

ROWS_PER_READ = 32_768
_BATCHES_IN_PIPE = 4
_ARROW_TYPES = {
    "integer": pa.int64(),
    "float": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "time": pa.time64("us"),
    "datetime": pa.timestamp("us"),
    "instant": pa.timestamp("us"),
}


def arrow_type(type: Type) -> pa.DataType:
    return pa.decimal128(DIGITS, type.scale) if type.kind == "decimal" else _ARROW_TYPES.get(type.kind, pa.string())


class Spool:
    """Batches in a file. Once it is closed, DuckDB can read it any number of times."""

    def __init__(self, file: Path, schema: pa.Schema) -> None:
        self._file, self._schema = file, schema
        self._writer = pa.ipc.new_stream(str(file), schema)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._writer.close()

    def write(self, batch: pa.RecordBatch) -> None:
        self._writer.write_batch(batch)

    def __arrow_c_schema__(self) -> Any:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return pa.ipc.open_stream(pa.OSFile(str(self._file))).__arrow_c_stream__(requested_schema)


class Pipe:
    """Batches on their way to `reader`, which runs on a thread and may hand the pipe to DuckDB for one scan."""

    def __init__(self, schema: pa.Schema, reader: Callable[[Pipe], None]) -> None:
        self._schema, self._broken = schema, False
        self._waiting: Queue[pa.RecordBatch | None] = Queue(_BATCHES_IN_PIPE)
        self._thread = Thread(target=reader, args=[self], daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, error: object, *more: object) -> None:
        self._broken = error is not None
        self.put(None)
        self._thread.join()

    def put(self, batch: pa.RecordBatch | None) -> bool:
        """False if the reader has ended."""
        while self._thread.is_alive():
            with suppress(Full):
                self._waiting.put(batch, timeout=0.05)
                return True
        return False

    def _batches(self) -> Iterator[pa.RecordBatch]:
        while (batch := self._waiting.get()) is not None:
            yield batch
        if self._broken:
            raise Cancelled

    def __arrow_c_schema__(self) -> Any:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return pa.RecordBatchReader.from_batches(self._schema, self._batches()).__arrow_c_stream__(requested_schema)


def passed(rows: Iterable[pa.RecordBatch], number: str) -> Iterator[pa.RecordBatch]:
    """The rows whose `fate` is 0. Unless they have the column `number`, it is added: their place among all rows."""
    seen = 0
    for batch in rows:
        if number not in batch.schema.names:
            batch = batch.append_column(number, pa.arange(seen + 1, seen + batch.num_rows + 1))
        seen += batch.num_rows
        passes = pc.equal(batch["fate"], 0)
        yield batch.filter(passes) if passes.false_count else batch


def of_size(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.RecordBatch]:
    """Only the last batch is shorter, and none is empty."""
    waiting: list[pa.RecordBatch] = []
    room = size
    for batch in batches:
        while batch.num_rows:
            waiting.append(batch.slice(0, room))
            batch, room = batch.slice(waiting[-1].num_rows), room - waiting[-1].num_rows
            if not room:
                yield waiting[0] if len(waiting) == 1 else pa.concat_batches(waiting)
                waiting, room = [], size
    if waiting:
        yield pa.concat_batches(waiting)


def of_about(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.RecordBatch]:
    """None is longer than `size`, or empty. Only short ones are joined, since that copies them."""
    for is_short, run in groupby(batches, lambda batch: batch.num_rows * 2 < size):
        if is_short:
            yield from of_size(run, size)
            continue
        for batch in run:
            length = math.ceil(batch.num_rows / math.ceil(batch.num_rows / size))
            yield from (batch.slice(start, length) for start in range(0, batch.num_rows, length))


def result_schema(work: Work, carried: Iterable[pa.Field]) -> pa.Schema:
    return pa.schema([*carried, *(pa.field(each.id, arrow_type(each.type)) for each in work.outputs)])


def answered(
    work: Work,
    job: Job,
    rows: Iterator[pa.RecordBatch],
    schema: pa.Schema,
    stop_after: Callable[[pa.RecordBatch], None] | None = None,
) -> Generator[pa.RecordBatch]:
    """The rows' columns that `schema` names, with the outputs of the work.

    With `stop_after`, rows that the work did not take are left out, and it is told the last ones that were taken.
    """
    carried = list(schema)[: len(schema) - len(work.outputs)]
    types = schema.types[len(carried) :]
    waiting: deque[pa.RecordBatch] = deque()

    def given() -> Iterator[pa.RecordBatch]:
        for batch in rows:
            if job.cancelled():
                raise Cancelled
            waiting.append(batch)
            yield batch.select([each.id for each in work.inputs]).rename_columns([each.name for each in work.inputs])

    def joined(batch: pa.RecordBatch | None, answer: Answer) -> pa.RecordBatch:
        if batch is None:
            count = len(answer.columns[0] if answer.origin is None else answer.origin)
            kept = [pa.nulls(count, each.type) for each in carried]
        else:
            batch = batch.select([each.name for each in carried])
            kept = (batch if answer.origin is None else batch.take(answer.origin)).columns
        return pa.record_batch([*kept, *_cast(answer.columns, types)], schema=schema)

    batches = given()
    with closing(_each(work.process(batches, job))) as answers:
        for answer in answers:
            given_rows = waiting.popleft() if waiting else None
            result = joined(given_rows, answer)
            if stop_after and given_rows is not None and answer.taken is not None:
                stop_after(given_rows.slice(0, answer.taken))
                origin = pa.arange(0, result.num_rows) if answer.origin is None else answer.origin
                yield result.filter(pc.less(origin, answer.taken).fill_null(True))
                return
            yield result
    if job.cancelled():
        raise Cancelled
    for batch in (each for unanswered in (waiting, rows) for each in unanswered):
        yield joined(batch, Answer([pa.nulls(batch.num_rows, type) for type in types]))


def _each(answers: Iterator[Answer]) -> Any:
    yield from answers  # so that closing reaches a generator, and passes over any other iterator


def _cast(columns: Sequence[Any], types: Sequence[pa.DataType]) -> Iterator[pa.Array]:
    for column, type in zip(columns, types, strict=True):
        whole = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
        yield whole if whole.type == type else whole.cast(type)
