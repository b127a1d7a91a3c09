"""Running a table's batch steps between its SQL statements."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from . import duck
from .batches import Job
from .flow import OtherTable
from .messages import Message, _
from .problems import Cancelled, Placed, RunFailed
from .query import Query
from .watch import Observer

if TYPE_CHECKING:
    import pyarrow as pa


class Feeder:
    """Makes the relation that the stage after a batch step starts from, once for each connection."""

    def __init__(self, connection: duck.Connection, observer: Observer, *, preview: bool) -> None:
        self._connection, self._observer, self._preview = connection, observer, preview
        self._fed: set[str] = set()

    def ensure(self, query: Query) -> None:
        if query.first and query.fed_relation not in self._fed:
            self.feed(query, query.upstream())

    def feed(
        self,
        query: Query,
        upstream: Query,
        copies: Sequence[str] = (),
        progress: Callable[[float], None] = lambda fraction: None,
    ) -> None:
        """Run the batch step that `query` starts after. The `copies` run in the pass that reads `upstream`."""
        import pyarrow as pa

        from . import spooling

        stage, context = query.stages[query.first], query.table.flow.context
        work, number = stage.work, stage.row_number
        assert work and number
        carried = query.carried(every_column=self._preview) - {number}
        ids = sorted({*carried, *(each.id for each in work.inputs), *filter(None, [upstream.stages[-1].row_number])})
        # Rows are numbered and filtered outside DuckDB, where numbering would keep the statement to one core.
        passes = ["fate = 0 AS passes"] if upstream.outcomes(upstream.last.stage) else []
        select = f"SELECT {', '.join([*ids, *passes]) or 'fate'} FROM {upstream.all_rows(upstream.last.stage, ids)}"
        sql = upstream.statement(select, copies, shared=bool(copies))
        source = self._connection.sql(sql).to_arrow_reader()
        total = 0
        if work.effects or query.table.reads:
            # Nothing is sent until every earlier step has succeeded, and the connection is free for other tables.
            spool = spooling.Spool(context.scratch_file(".arrows"), source.schema, source)
            source, total = spool.reader(), spool.rows

        def counted() -> Iterator[pa.RecordBatch]:
            for batch in spooling.of_size(spooling.passed(source, number), work.rows_per_batch):
                if total and not upstream.stages[-1].row_number:
                    progress(batch[number][0].as_py() / total)
                yield batch

        place = query.table.place(work.before.step).describe()

        def placed(message: Message) -> Message:
            return _("%(place)s: %(message)s", place=place, message=message)

        job = Job(
            context,
            self._preview,
            lambda message: self._observer.log(placed(message)),
            self._observer.show,
            self._observer.cancelled,
            lambda other: self._table(query, other),
        )
        fields = [pa.field(number, pa.int64()), *(source.schema.field(id) for id in sorted(carried))]
        schema = spooling.result_schema(work, fields)
        try:
            answers = spooling.answered(work, job, counted(), schema)
            result = spooling.Spool(context.scratch_file(".arrows"), schema, answers)
        except (Cancelled, Placed):
            raise
        except RunFailed as error:
            raise Placed(placed(error.message)) from error
        self._connection.register(query.fed_relation, result)
        self._fed.add(query.fed_relation)

    def _table(self, query: Query, other: OtherTable) -> Any:
        plan = next(each for each in query.table.reads.values() if each.relation == other.relation)
        rows = self._connection.sql(query.result_of(plan)).to_arrow_reader().read_all()
        return rows.select([each.id for each in other.columns]).rename_columns([each.name for each in other.columns])
