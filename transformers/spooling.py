"""Arrow's side of a batch step: handing it rows, joining its answers to them, and keeping the result in a file."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import pyarrow as pa

from .batches import Answer, Job, Work
from .problems import Cancelled
from .types import DIGITS, Type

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
    """Batches in a file, which can be read any number of times, by DuckDB too."""

    def __init__(self, file: Path, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
        self.file, self.schema, self.rows = file, schema, 0
        with pa.ipc.new_stream(str(file), schema) as writer:
            for batch in batches:
                writer.write_batch(batch)
                self.rows += batch.num_rows

    def reader(self) -> pa.RecordBatchReader:
        return pa.ipc.open_stream(pa.OSFile(str(self.file)))

    def __arrow_c_schema__(self) -> Any:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self.reader().__arrow_c_stream__(requested_schema)


def passed(rows: Iterable[pa.RecordBatch], number: str) -> Iterator[pa.RecordBatch]:
    """The rows that `passes` marks. Unless they have the column `number`, it is added: their place among all rows."""
    seen = 0
    for batch in rows:
        if number not in batch.schema.names:
            batch = batch.append_column(number, pa.arange(seen + 1, seen + batch.num_rows + 1))
        seen += batch.num_rows
        yield batch.filter(batch["passes"]).drop_columns("passes") if "passes" in batch.schema.names else batch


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


def result_schema(work: Work, carried: Iterable[pa.Field]) -> pa.Schema:
    return pa.schema([*carried, *(pa.field(each.id, arrow_type(each.type)) for each in work.outputs)])


def answered(work: Work, job: Job, rows: Iterator[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """The rows' columns that `schema` names, with the outputs of the work."""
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
            yield joined(waiting.popleft() if waiting else None, answer)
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
