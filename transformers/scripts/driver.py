"""Feeding a table's batches to an engine, and turning its replies into the step's rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import msgspec

from .. import duck
from ..batches import Answer, Job
from ..flow import OtherTable
from ..messages import Message, _, shortened
from ..problems import Cancelled, RunFailed
from ..types import BOOLEAN, LABELS, TEXT, Type
from ..watch import watching
from . import interface, wire
from .binding import as_input
from .interface import Engine, Halted, Part, Program, Table
from .wire import Failure, Reply

if TYPE_CHECKING:
    import pyarrow as pa

PREVIEW_SECONDS = 3
_LONGEST_ERROR = 500


@dataclass(frozen=True)
class Script:
    """A step's `process`. Its outputs are those that `layout` lists."""

    engine: Engine
    program: Program
    seconds: float
    parameters: str
    tables: Mapping[str, OtherTable]

    @property
    def carried(self) -> list[int]:
        """The inputs that only `putRow` can change."""
        replaced = {output.replaces for output in self.program.outputs}
        return [at for at in range(len(self.program.inputs)) if at not in replaced and self.program.usage.adds_rows]

    @property
    def layout(self) -> list[Type]:
        """Whether the row goes on, its error, the outputs, and for each carried input whether it is set, and to what."""
        outputs = [wire.returned_type(Type(output.kind)) for output in self.program.outputs]
        pairs = [(BOOLEAN, wire.returned_type(Type(self.program.inputs[at].kind))) for at in self.carried]
        return [BOOLEAN, TEXT, *outputs, *(type for pair in pairs for type in pair)]

    def __call__(self, batches: Iterator[pa.RecordBatch], job: Job) -> Iterator[Answer]:
        seconds = min(self.seconds, PREVIEW_SECONDS) if job.preview else self.seconds
        tables = {name: _spelled(other, job) for name, other in self.tables.items()}
        with ExitStack() as stack:
            session = stack.enter_context(self.engine.open(self.program, seconds))
            stack.enter_context(watching(session, job.cancelled))
            run = _Run(self, job, seconds)
            rows = _Rows(self)
            rows.add(run.ask("start", session.start, self.parameters, tables))
            for batch in batches:
                for piece in wire.pieces(batch):
                    reply = Reply(stopped_at=0)
                    if not run.aborted:
                        reply = run.ask("code", session.rows, piece.num_rows, wire.batch_text(piece.columns))
                    rows.add(reply, piece.num_rows)
                    run.rows_done += piece.num_rows
                if run.aborted:
                    break
                yield rows.answer()
                rows = _Rows(self)
            rows.add(run.ask("end", session.end))
        if rows.columns[0] or run.aborted:
            yield rows.answer()


def _spelled(other: OtherTable, job: Job) -> Table:
    with duck.connect(job.context.scratch) as connection:
        connection.register("other", job.table(other).rename_columns([column.id for column in other.columns]))
        entries = connection.sql(f"SELECT {', '.join(map(wire.entry_sql, other.columns))} FROM other")
        columns = entries.to_arrow_reader().read_all().columns
    if sum(column.nbytes for column in columns) > interface.MEMORY_BYTES // 4:
        raise RunFailed(_("The table that step.table names is too large for a script's memory. Use a join."))
    text = wire.batch_text([column.combine_chunks() for column in columns])
    return Table([as_input(column.name, column.type) for column in other.columns], text)


@dataclass
class _Run:
    script: Script
    job: Job
    seconds: float
    rows_done: int = 0
    aborted: bool = False
    logged: int = 0

    def ask(self, part: Part, call: Callable[..., str | bytes], *arguments: object) -> Reply:
        try:
            text = call(*arguments)
        except Halted as halt:
            if self.job.cancelled():
                raise Cancelled from None
            raise RunFailed(_placed(part, halt.row, halt.line, self._explain(halt))) from None
        if len(text) > interface.REPLY_BYTES:
            limit = interface.REPLY_BYTES // 1024**2
            raise RunFailed(_("The script made more than %(limit)s MB of values from one batch.", limit=limit))
        try:
            reply = msgspec.json.decode(text, type=Reply)
        except msgspec.DecodeError as error:
            raise _garbled(error) from None
        self._log(reply.logs)
        if part != "code" and reply.failures:
            raise RunFailed(_describe(reply.failures[0], self.script.program))
        if reply.stop == "error":
            row = self.rows_done + (reply.stopped_at or 0) + 1
            raise RunFailed(_placed(part, row, 0, _("The script set trans_Status to ERROR_TRANSFORMATION.")))
        self.aborted |= reply.stop == "abort"
        return reply

    def _log(self, lines: Sequence[str]) -> None:
        for line in lines:
            self.logged += 1
            if self.logged <= interface.LOG_LINES:
                self.job.log(_("%(text)s", text=shortened(line, interface.LOG_CHARACTERS)))
            elif self.logged == interface.LOG_LINES + 1:
                self.job.log(_("Only a script's first %(limit)s lines are logged.", limit=interface.LOG_LINES))

    def _explain(self, halt: Halted) -> Message:
        if halt.cause == "time":
            limit = f"{self.seconds:g}"
            return _("The script was stopped at its time limit of %(limit)s s. Does a loop never end?", limit=limit)
        if halt.cause == "memory":
            limit = str(interface.MEMORY_BYTES // 1024**2)
            return _("The script was stopped at its memory limit of %(limit)s MB.", limit=limit)
        if halt.detail:
            return _("The script's engine gave up: %(reason)s", reason=shortened(halt.detail, _LONGEST_ERROR))
        return _("The script's engine ended unexpectedly, most likely over a value that is too large for its memory.")


@dataclass
class _Rows:
    """The answer to one batch, put together from replies."""

    script: Script
    count: int = 0  # of the batch's rows that are answered
    origin: list[int | None] | None = None  # once rows no longer match one for one
    columns: list[list[Any]] = field(init=False)

    def __post_init__(self) -> None:
        self.columns = [[] for _type in self.script.layout]

    def add(self, reply: Reply, count: int = 0) -> None:
        try:
            columns = self._given_rows(reply, count)
            if reply.added and self.origin is None:
                self.origin = list(range(self.count))
            origin: list[int | None] = list(range(self.count, self.count + count)) if self.origin is not None else []
            if reply.added:
                origin = [None if each.row is None else origin[each.row] for each in reply.added] + origin
                # The sort is stable, so added rows keep their order and stay before the row that made them.
                order = sorted(range(len(origin)), key=lambda at: origin[at] or 0)
                joined = [added + given for added, given in zip(self._added_rows(reply), columns, strict=True)]
                origin, *columns = ([values[at] for at in order] for values in (origin, *joined))
        except (ValueError, IndexError) as error:
            raise _garbled(error) from None
        for whole, part in zip(self.columns, columns, strict=True):
            whole += part
        if self.origin is not None:
            self.origin += origin
        self.count += count

    def _given_rows(self, reply: Reply, count: int) -> list[list[Any]]:
        done = count if reply.stopped_at is None else reply.stopped_at
        columns: list[list[Any]] = [[None] * count for _column in self.columns]
        columns[0][:done] = [True] * done
        for at in reply.skipped:
            columns[0][at] = False
        for failure in reply.failures:
            columns[1][failure.row or 0] = str(_describe(failure, self.script.program))
        if done:
            for at, (output, json) in enumerate(zip(self.script.program.outputs, reply.columns, strict=True), 2):
                columns[at][:done] = wire.read_values(json, output.kind)
        if any(len(column) != count for column in columns):
            raise ValueError("a column has the wrong length")
        return columns

    def _added_rows(self, reply: Reply) -> list[list[Any]]:
        program, added = self.script.program, reply.added
        columns: list[list[Any]] = [[True] * len(added), [None] * len(added)]
        for at, output in enumerate(program.outputs):
            columns.append(wire.checked_values([each.outputs[at] for each in added], output.kind))
        for at in self.script.carried:
            columns.append([at in each.inputs for each in added])
            columns.append(wire.checked_values([each.inputs.get(at) for each in added], program.inputs[at].kind))
        return columns

    def answer(self) -> Answer:
        arrays = [wire.to_array(each, type.kind) for each, type in zip(self.columns, self.script.layout, strict=True)]
        return Answer(arrays, None if self.origin is None else wire.to_array(self.origin, "integer"))


def _garbled(error: Exception) -> RunFailed:
    message = _(
        "The engine's answer cannot be read (%(reason)s). Does the script change a built-in function?",
        reason=shortened(str(error)),
    )
    return RunFailed(message)


def _placed(part: Part, row: int, line: int, reason: Message) -> Message:
    places = {"start": [_("start script")], "end": [_("end script")], "code": [_("row %(row)s", row=row)] * bool(row)}
    found = places[part] + [_("line %(line)s", line=line)] * bool(line)
    if not found:
        return reason
    place = found[0] if len(found) == 1 else _("%(first)s, %(second)s", first=found[0], second=found[1])
    return _("%(place)s: %(message)s", place=place, message=reason)


def _describe(failure: Failure, program: Program) -> Message:
    return _placed(failure.part, 0, failure.line, _reason(failure, program))


def _reason(failure: Failure, program: Program) -> Message:
    value, name = shortened(failure.detail), failure.column
    columns = {column.name: column for column in (*program.inputs, *program.outputs)}
    if failure.cause == "raised":
        return _("%(text)s", text=shortened(failure.detail, _LONGEST_ERROR))
    if failure.cause == "status":
        return _(
            "trans_Status is %(value)s, which is none of %(names)s.", value=value, names=", ".join(interface.STATUSES)
        )
    if failure.cause == "unknown" or name not in columns:
        return _("putRow was given “%(name)s”, which is no column. Add it to the output columns.", name=shortened(name))
    if failure.cause == "places":
        return _(
            "%(value)s has more than the %(places)s decimal places of “%(name)s”. Round it first.",
            value=value,
            places=columns[name].scale,
            name=name,
        )
    if failure.cause == "inexact":
        return _(
            "%(value)s has more digits than a floating-point number holds exactly, so it cannot go into “%(name)s”. "
            "Round it first, or compute it in an exact type.",
            value=value,
            name=name,
        )
    type = LABELS[columns[name].kind]
    return _("%(value)s does not fit “%(name)s”, whose type is %(type)s.", value=value, name=name, type=type)
