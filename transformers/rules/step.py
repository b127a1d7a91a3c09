"""Rules and queries as work on a table's batches."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import repeat
from typing import TYPE_CHECKING

from ..batches import Answer, Job
from ..context import Context
from ..document import Settings
from ..flow import Flow
from ..messages import Message, _
from ..problems import invalid, within
from ..rows import Fault
from ..types import BOOLEAN, JSON, TEXT, Column, Type, lookup, unique_names
from . import tables
from .column_types import column_types
from .engine import PHASES, Engine, Work, timed
from .program import Program
from .records import Rows
from .settings import SELECTORS
from .tables import TableRecords
from .values import Record, dumps, loads
from .xlucene.comparisons import Scope
from .xlucene.query import Query

if TYPE_CHECKING:
    import pyarrow as pa

ROWS_PER_BATCH = 16_384
_DROPPED: Record = {}


def scope_of(context: Context, settings: Settings) -> Scope:
    variables = loads(dumps({**context.parameters, **settings.get("variables", {})}))
    return Scope(settings.get("type_config", {}), variables, context.started)


def keep_matching(flow: Flow, settings: Settings) -> None:
    with within("condition"):
        query = Query(settings["condition"], scope_of(flow.context, settings))
    inputs = tables.inputs(flow, flow.columns, query.names)

    def process(batches: Iterator[pa.RecordBatch], job: Job) -> Iterator[Answer]:
        for batch in batches:
            with timed(job.cancelled):
                rows = query.pick(TableRecords(batch, inputs), range(batch.num_rows))
            yield Answer([_marks(rows, batch.num_rows)])

    [matches] = flow.batch(inputs, [BOOLEAN], process, is_row_wise=lambda: True)
    flow.keep(matches.id)


class RulesStep:
    def __init__(self, context: Context, settings: Settings, columns: Sequence[Column]) -> None:
        with within("rules"):
            program = Program(settings["rules"], scope_of(context, settings))
        self.engine = engine = Engine(program, settings.get("mode", "transform"), settings.get("phases", PHASES))
        self.carried_name = settings.get("selectors_column", SELECTORS)
        # A whole run of the phases has nothing to carry, and treats a column of that name as any other.
        partial = "selection" not in engine.phases or "output" not in engine.phases
        self.carried = lookup(columns, self.carried_name) if partial else None
        if self.carried and self.carried.type != JSON:
            message = _("“%(name)s” is not a JSON column, so it cannot hold the selectors.", name=self.carried_name)
            raise invalid(message, "selectors_column")
        self.given = [column for column in columns if column is not self.carried]
        self.starts_carrying = bool(self.carried_name) and partial and "selection" in engine.phases
        self.types: dict[str, Type] = {}
        if engine.changes:
            self.types = column_types(engine, {column.name: column.type for column in self.given})
        self.types |= {name: JSON for name in settings.get("json_columns", []) if name in self.types}
        followers = (each for selector in engine.selectors for each in selector.followers)
        self.may_stray = any(each.is_opaque for each in followers)
        # A column that one selector alone writes is looked for only in that selector's rows.
        self.by_writer: dict[str | None, list[str]] = {}
        writers = engine.sole_writers()
        for name in self.types:
            self.by_writer.setdefault(writers.get(name), []).append(name)
        self.reads_carried = self.carried is not None and "selection" not in engine.phases

    def build(self, flow: Flow) -> None:
        engine = self.engine
        read = tables.inputs(flow, self.given, engine.names)

        positions = {column.name: position for position, column in enumerate(read)}
        copies = {
            target: positions[source]
            for target, source in engine.plain_copies().items()
            if source in positions and read[positions[source]].type == self.types.get(target) != JSON
        }

        def process(batches: Iterator[pa.RecordBatch], job: Job) -> Iterator[Answer]:
            for batch in batches:
                copied = {target: batch.column(at) for target, at in copies.items() if not batch.column(at).null_count}
                matched = tables.parsed(batch.column(len(read))) if self.reads_carried else None
                work = engine.start(TableRecords(batch, read), matched)
                work.cancelled, work.copied = job.cancelled, copied
                with _collector_paused():
                    answer = Answer(self.answer(engine.run(work), copied))
                    del work
                yield answer

        inputs = [*read, self.carried] if self.carried and self.reads_carried else read
        outputs = [BOOLEAN, TEXT, *[JSON] * self.starts_carrying, *map(tables.carrier, self.types.values())]
        kept, error, *made = flow.batch(
            inputs, outputs, process, rows_per_batch=ROWS_PER_BATCH, is_row_wise=lambda: True
        )
        flow.keep(kept.id, [Fault(f"{error.id} IS NOT NULL", _("A rule failed."), detail=error.id)])
        carried = self.carried if "output" not in engine.phases else None
        if self.starts_carrying:
            carried = Column(self.carried_name, JSON, made.pop(0).id)
        columns = self.given
        if engine.changes:
            columns = [
                Column(name, type, flow.let(tables.restored(column, type)))
                for (name, type), column in zip(self.types.items(), made, strict=True)
            ]
        columns = [*columns, carried] if carried else columns
        names = unique_names([column.name for column in columns])
        flow.columns = [Column(name, column.type, column.id) for name, column in zip(names, columns, strict=True)]

    def answer(self, work: Work, copied: Mapping[str, pa.Array]) -> list[pa.Array]:
        """The batch's outputs. Values that their columns cannot hold are added to the work's errors."""
        import pyarrow as pa

        count, made = work.source.count, []
        if self.starts_carrying:
            made.append(pa.array(map(dumps, work.selectors_by_row()), pa.string()))
        if self.engine.changes:
            made += self._columns(work, copied)
        errors = pa.nulls(count, pa.string())
        if work.errors:
            errors = pa.array([str(work.errors[row]) if row in work.errors else None for row in range(count)])
        return [_marks(work.alive, count), errors, *made]

    def _columns(self, work: Work, copied: Mapping[str, pa.Array]) -> list[pa.Array]:
        import pyarrow as pa
        import pyarrow.compute as pc

        loaded, made = work.loaded(), dict(copied)
        if self.may_stray:
            for row in work.alive:
                if strays := (loaded[row] or {}).keys() - self.types.keys():
                    name = min(map(str, strays))
                    work.errors[row] = _("An operation wrote “%(name)s”, which it does not declare.", name=name)
        for selector, names in self.by_writer.items():
            rows = work.alive if selector is None else work.matches[selector]
            records = [loaded[row] or _DROPPED for row in rows]
            places = pc.inverse_permutation(pa.array(rows, pa.int32()), max_index=work.source.count - 1)
            for name in (name for name in names if name not in copied):
                errors: dict[int, Message] = {}
                values = list(map(dict.get, records, repeat(name)))
                made[name] = tables.array_of(name, self.types[name], values, errors).take(places)
                for position, message in errors.items():
                    work.errors.setdefault(rows[position], message)
        columns = [made[name] for name in self.types]
        if work.errors:
            failed = _marks(list(work.errors), work.source.count)
            return [pc.if_else(failed, None, column) for column in columns]
        return columns


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A batch's records hold no cycles, and searching them for some takes a tenth of the time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def _marks(rows: Rows, count: int) -> pa.Array:
    import pyarrow as pa

    marks = [False] * count
    for row in rows:
        marks[row] = True
    return pa.array(marks, pa.bool_())
