"""Running a table's batch steps between its SQL statements."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .. import duck
from ..batches import Job
from ..flow import OtherTable
from ..messages import Message, _
from ..planning.query import Query
from ..planning.stage import ROW_ERROR
from ..problems import Cancelled, Placed, RunFailed
from ..sql import read_parquet
from ..writing.writer import copy_statement
from . import spooling
from .report import counter_ids, tally_sql
from .watch import Observer

Tally = list[tuple[Any, ...]]
Rows = Iterator[pa.RecordBatch]


class Feed:
    """Runs the batch step that `query` starts after, and leaves its result on the connection for `query` to read."""

    def __init__(self, connection: duck.Connection, query: Query, observer: Observer, *, preview: bool) -> None:
        stage = query.stages[query.first]
        assert stage.work and stage.row_number
        self._connection, self._query, self._observer, self._preview = connection, query, observer, preview
        self._work, self._number = stage.work, stage.row_number
        self._context = query.table.flow.context
        self._carried = sorted(query.carried(every_column=preview) - {self._number})
        wanted = max(stage.work.rows_per_batch, 2048) if stage.work.effects else spooling.ROWS_PER_READ
        self._rows_per_read = min(spooling.ROWS_PER_READ, wanted, duck.rows_at_once(len(self._carried)))
        self.upstream = query.upstream()
        self.tally: Tally = []  # of `upstream`; a preview does without
        self._rows_read: int | None = None  # of the source, if the step ended its reading

    def run(
        self,
        copies: Sequence[str] = (),
        progress: Callable[[float], None] = lambda fraction: None,
        reader: Callable[[spooling.Pipe], None] | None = None,
    ) -> None:
        """The `copies` run in the pass over `upstream`. A `reader` gets the result on a thread, as it is made."""
        work, upstream = self._work, self.upstream
        known_number = filter(None, [upstream.stages[-1].row_number])
        ids = sorted({*self._carried, *(each.id for each in work.inputs), *known_number})
        # DuckDB streams no statement that has copies or several tallies, nor two statements on one connection.
        # And nothing may be sent until every earlier step has succeeded.
        # Harmless work need not wait if none can fail, but its progress can be told only if the rows are counted.
        is_safe = work.is_harmless and not (upstream.first or self._fatal())
        total = self._query.table.source.count if is_safe else None
        is_plain = self._preview or not (copies or (work.effects and total is None) or len(upstream.own_stages) > 1)
        is_streamed = is_plain and not self._query.table.reads
        may_stop = work.may_stop and is_streamed and not (self._preview or upstream.first)
        with ExitStack() as stack:
            reading = stack.enter_context(ExitStack())
            if may_stop:
                fields, rows = self._until_stopped(ids, reading)
            elif is_streamed:
                fields, rows = self._streamed(upstream, ids, reading)
                rows = rows if total is None else _with_progress(rows, total, progress)
            else:
                fields, rows = self._staged(ids, copies, progress, reading)
            carried = [pa.field(self._number, pa.int64()), *map(fields.field, self._carried)]
            schema = spooling.result_schema(work, carried)
            # Rows are numbered and filtered outside DuckDB, where numbering would keep the statement to one core.
            given = spooling.passed(rows, self._number)
            if work.effects:
                given = spooling.of_size(given, work.rows_per_batch)
            else:
                given = spooling.of_about(given, min(work.rows_per_batch, self._rows_per_read))
            pipe = stack.enter_context(spooling.Pipe(schema, reader)) if reader else None
            kept = self._needed_for_errors(schema) if reader else schema
            result = stack.enter_context(spooling.Spool(self._context.scratch_file(".arrows"), kept))
            try:
                for batch in stack.enter_context(closing(self._answered(given, schema, may_stop))):
                    result.write(batch.select(kept.names))
                    if pipe and not pipe.put(batch):
                        break
                else:
                    if may_stop:
                        reading.close()
                        self._settle()
            except (Cancelled, Placed):
                raise
            except RunFailed as error:
                raise Placed(self._placed(error.message)) from error
            self._connection.register(self._query.fed_relation, result)

    def _needed_for_errors(self, schema: pa.Schema) -> pa.Schema:
        """What a reader has had is only read again to look up a failing row."""
        own, *later = self._query.stages[self._query.first :]
        needed = {self._number}.union(*(stage.mentioned() for stage in (replace(own, relation="", work=None), *later)))
        return pa.schema([field for field in schema if field.name in needed])

    def _answered(self, given: Rows, schema: pa.Schema, may_stop: bool) -> Generator[pa.RecordBatch]:
        work = self._work
        if may_stop:
            return spooling.answered(work, self._job(), given, schema, self._stop_after)
        if work.effects and not self._preview:
            self._context.has_sent = True
            self._observer.sending()
        elif (helpers := self._observer.helpers()) and work.is_row_wise():
            from .slices import spread

            return spread(self._query.table, work, self._job(), given, schema, helpers)
        return spooling.answered(work, self._job(), given, schema)

    def _streamed(self, upstream: Query, ids: Sequence[str], stack: ExitStack) -> tuple[pa.Schema, Rows]:
        stage = upstream.last.stage
        counters = counter_ids(upstream, stage)
        sql = upstream.statement(_select(upstream, sorted({*ids, *counters})))
        source = stack.enter_context(self._connection.sql(sql).to_arrow_reader(self._rows_per_read))

        def rows() -> Rows:
            for batch in source:
                for fate in batch["fate"].unique():
                    has_it = pc.equal(batch["fate"], fate)
                    met = [pc.and_(has_it, batch[id]).true_count for id in counters]
                    self.tally.append((stage, fate.as_py(), has_it.true_count, met))
                yield batch

        return source.schema, rows()

    def _until_stopped(self, ids: Sequence[str], stack: ExitStack) -> tuple[pa.Schema, Rows]:
        """Rows are read ahead, so one that would fail the run only ends them: the step may stop before it."""
        fields, source = self._streamed(Query(self._query.table, self._work.before), ids, stack)

        def rows() -> Rows:
            for batch in source:
                failing = pc.indices_nonzero(pc.is_in(batch["fate"], pa.array(self._fatal(), pa.int32())))
                if len(failing):
                    yield batch.slice(0, failing[0].as_py())
                    return
                yield batch

        return fields, rows()

    def _fatal(self) -> list[int]:
        return [fate for fate, each in enumerate(self.upstream.outcomes(0), 1) if each.action == "stop"]

    def _stop_after(self, taken: pa.RecordBatch) -> None:
        self._rows_read = taken[self._number][-1].as_py() if taken.num_rows else 0

    def _settle(self) -> None:
        """What was read ahead of the step's last row does not count."""
        if self._rows_read is not None:
            read = Query(self._query.table, self._work.before, sample=self._rows_read)
            self.tally = self._connection.execute(read.statement(tally_sql(read))).fetchall()
        if any(fate in self._fatal() for _stage, fate, _rows, _met in self.tally):
            raise duck.BadInput(ROW_ERROR)

    def _staged(
        self, ids: Sequence[str], copies: Sequence[str], progress: Callable[[float], None], stack: ExitStack
    ) -> tuple[pa.Schema, Rows]:
        file = self._context.scratch_file(".parquet")
        copies = [*copies, copy_statement(_select(self.upstream, ids), file, duck.scratch_options(len(ids)))]
        sql = self.upstream.statement(tally_sql(self.upstream), copies, shared=True)
        self.tally = self._connection.execute(sql).fetchall()
        total = sum(rows for stage, _fate, rows, _counts in self.tally if stage == self.upstream.last.stage)
        cursor = stack.enter_context(self._connection.cursor())
        source = stack.enter_context(
            cursor.sql(f"SELECT * FROM {read_parquet(file)}").to_arrow_reader(self._rows_per_read)
        )
        return source.schema, _with_progress(source, total, progress)

    def _placed(self, message: Message) -> Message:
        place = self._query.table.place(self._work.before.step).describe()
        return _("%(place)s: %(message)s", place=place, message=message)

    def _job(self) -> Job:
        def log(message: Message) -> None:
            self._observer.log(self._placed(message))

        return Job(self._context, self._preview, log, self._observer.show, self._observer.cancelled, self._table)

    def _table(self, other: OtherTable) -> pa.Table:
        plan = next(each for each in self._query.table.reads.values() if each.relation == other.relation)
        rows = self._connection.sql(self._query.result_of(plan)).to_arrow_reader().read_all()
        return rows.select([each.id for each in other.columns]).rename_columns([each.name for each in other.columns])


def _with_progress(rows: Rows, total: int, progress: Callable[[float], None]) -> Rows:
    done = 0
    for batch in rows:
        progress(done / max(total, 1))
        done += batch.num_rows
        yield batch


def _select(upstream: Query, ids: Sequence[str]) -> str:
    return f"SELECT {', '.join([*ids, 'fate'])} FROM {upstream.all_rows(upstream.last.stage, ids)}"
