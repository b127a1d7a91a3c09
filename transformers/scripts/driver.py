"""Feeding a table's batches to an engine, and turning its replies into the step's rows."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import msgspec

from .. import duck
from ..batches import Answer, Job
from ..flow import OtherTable
from ..messages import Message, _, joined, shortened
from ..problems import Cancelled, RunFailed
from ..running.watch import watching
from ..types import BOOLEAN, LABELS, TEXT, Type
from . import interface, wire
from .binding import as_input
from .interface import Engine, Halted, Part, Program, Session, Table
from .wire import Added, Failure, Reply

if TYPE_CHECKING:
    import pyarrow as pa

PREVIEW_SECONDS = 3
_LONGEST_ERROR = 500
_LONGEST_VALUE = 40  # so that the advice after it is not cut off
Replies = list[tuple[Reply, int]]  # each with the number of rows that it answers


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
        """Whether the row goes on, its error, the outputs, and whether and to what each carried input is set."""
        outputs = [wire.returned_type(Type(output.kind)) for output in self.program.outputs]
        pairs = [(BOOLEAN, wire.returned_type(Type(self.program.inputs[at].kind))) for at in self.carried]
        return [BOOLEAN, TEXT, *outputs, *(type for pair in pairs for type in pair)]

    def is_row_wise(self) -> bool:
        has_frame = any(self.program.scripts[part].strip() for part in ("start", "end"))
        return not has_frame and self.engine.is_row_wise(self.program)

    def __call__(self, batches: Iterator[pa.RecordBatch], job: Job) -> Iterator[Answer]:
        seconds = min(self.seconds, PREVIEW_SECONDS) if job.preview else self.seconds
        tables = {name: _spelled(other, job) for name, other in self.tables.items()}
        with ExitStack() as stack:
            session = stack.enter_context(self.engine.open(self.program, seconds))
            stack.enter_context(watching(session, job.cancelled))
            run = _Run(self.program, session, job, seconds, self.seconds)
            stack.callback(run.write_log)
            waiting = [(run.ask("start", session.start, self.parameters, tables), 0)]
            for replies, is_last in stack.enter_context(closing(run.work_through(batches))):
                waiting += replies
                run.write_log()
                if is_last:
                    break
                yield self._answer(waiting)
                waiting = []
            waiting.append((run.ask("end", session.end), 0))
        if any(count or reply.added for reply, count in waiting) or run.aborted:
            yield replace(self._answer(waiting), taken=_taken(waiting) if run.aborted else None)

    def _answer(self, replies: Replies) -> Answer:
        try:
            parts = [self._given_rows(reply, count) for reply, count in replies]
            if not any(reply.added for reply, _count in replies):
                return Answer([wire.joined(arrays) for arrays in zip(*parts, strict=True)])
            added = [self._added_rows(reply.added) for reply, _count in replies]
        except (ValueError, IndexError, OverflowError, TypeError) as error:
            raise _garbled(error) from None
        places, origin, done = [], [], 0
        for reply, count in replies:
            places += [done + (each.row or 0) for each in reply.added] + list(range(done, done + count))
            origin += [None if each.row is None else done + each.row for each in reply.added]
            origin += range(done, done + count)
            done += count
        # The sort is stable, so added rows keep their order and stay before the row that made them.
        order = wire.to_array(sorted(range(len(places)), key=places.__getitem__), "integer")
        in_turn = [part for pair in zip(added, parts, strict=True) for part in pair]
        columns = [wire.joined(arrays).take(order) for arrays in zip(*in_turn, strict=True)]
        return Answer(columns, wire.to_array(origin, "integer").take(order))

    def _given_rows(self, reply: Reply, count: int) -> list[pa.Array]:
        done = count if reply.stopped_at is None else reply.stopped_at
        errors = {each.row or 0: _sentence(each, self.program) for each in reply.failures}
        columns = [
            wire.sparse(dict.fromkeys([*reply.skipped, *range(done, count)], False), True, count, "boolean"),
            wire.sparse(errors, None, count, "text"),
        ]
        for output, json in zip(self.program.outputs, reply.columns, strict=True) if done else ():
            values = wire.read_column(json, output.kind)
            if len(values) != done:
                raise ValueError("a column has the wrong length")
            columns.append(wire.joined([values, wire.sparse({}, None, count - done, output.kind)]))
        return columns + [wire.sparse({}, None, count, type.kind) for type in self.layout[len(columns) :]]

    def _added_rows(self, added: Sequence[Added]) -> list[pa.Array]:
        columns: list[list[Any]] = [[True] * len(added), [None] * len(added)]
        columns += [[each.outputs[at] for each in added] for at in range(len(self.program.outputs))]
        for at in self.carried:
            columns += [[at in each.inputs for each in added], [each.inputs.get(at) for each in added]]
        pairs = zip(columns, self.layout, strict=True)
        return [wire.to_array(wire.checked_values(values, type.kind), type.kind) for values, type in pairs]


def _taken(replies: Replies) -> int:
    """How many of the rows the script has seen, with the one at which it stopped."""
    seen = 0
    for reply, count in replies:
        if reply.stop:
            return seen + (0 if reply.stopped_at is None else reply.stopped_at + 1)
        seen += count
    return seen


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
    program: Program
    session: Session
    job: Job
    seconds: float
    allowed: float  # by the step, where a preview may allow less
    rows_done: int = 0
    aborted: bool = False
    failed: bool = False
    logged: int = 0
    unlogged: deque[str] = field(default_factory=deque)

    def work_through(self, batches: Iterator[pa.RecordBatch]) -> Generator[tuple[Replies, bool]]:
        """Each batch's replies, and whether the script stopped reading in it. The engine works one batch ahead."""
        ahead: deque[Future[tuple[Replies, bool]]] = deque()
        with ThreadPoolExecutor(1) as thread:
            try:
                for batch in batches:
                    ahead.append(thread.submit(self._work, batch))
                    if len(ahead) > 1:
                        yield ahead.popleft().result()
                while ahead:
                    yield ahead.popleft().result()
            except BaseException as error:
                if not (self.aborted and isinstance(error, GeneratorExit)):
                    self.failed = True
                    self.session.interrupt()
                raise

    def _work(self, batch: pa.RecordBatch) -> tuple[Replies, bool]:
        replies = []
        for piece in wire.pieces(batch):
            reply = Reply(stopped_at=0)
            if not (self.aborted or self.failed):
                try:
                    reply = self.ask("code", self.session.rows, piece.num_rows, wire.batch_text(piece.columns))
                except RunFailed:
                    self.failed = True
                    raise
            replies.append((reply, piece.num_rows))
            self.rows_done += piece.num_rows
        return replies, self.aborted

    def ask(self, part: Part, call: Callable[..., str | bytes], *arguments: object) -> Reply:
        try:
            text = call(*arguments)
        except Halted as halt:
            if self.job.cancelled():
                raise Cancelled from None
            row = halt.row and halt.row + self.job.rows_before
            raise RunFailed(_placed(part, row, halt.line, self._explain(halt))) from None
        if len(text) > interface.REPLY_BYTES:
            limit = interface.REPLY_BYTES // 1024**2
            raise RunFailed(_("The script made more than %(limit)s MB of values from one batch.", limit=limit))
        try:
            reply = msgspec.json.decode(text, type=Reply)
        except msgspec.DecodeError as error:
            raise _garbled(error) from None
        self.unlogged += reply.logs
        if part != "code" and reply.failures:
            raise RunFailed(_describe(reply.failures[0], self.program))
        if reply.stop == "error":
            row = self.rows_done + (reply.stopped_at or 0) + 1
            raise RunFailed(_placed(part, row, 0, _("The script set trans_Status to ERROR_TRANSFORMATION.")))
        self.aborted |= reply.stop == "abort"
        return reply

    def write_log(self) -> None:
        while self.unlogged:
            line = self.unlogged.popleft()
            self.logged += 1
            if self.logged <= interface.LOG_LINES:
                self.job.log(_("%(text)s", text=shortened(line, interface.LOG_CHARACTERS)))
            elif self.logged == interface.LOG_LINES + 1:
                self.job.log(_("Only a script's first %(limit)s lines are logged.", limit=interface.LOG_LINES))

    def _explain(self, halt: Halted) -> Message:
        if halt.cause == "time":
            limit = f"{self.seconds:g}"
            advice = _("A run may take longer.") if self.seconds < self.allowed else _("timeout_ms sets the limit.")
            message = _("The script was stopped at its time limit of %(limit)s s. Does a loop never end?", limit=limit)
            return joined(message, advice)
        if halt.cause == "memory":
            limit = str(interface.MEMORY_BYTES // 1024**2)
            return _("The script was stopped at its memory limit of %(limit)s MB.", limit=limit)
        if halt.detail:
            return _("The script's engine gave up: %(reason)s", reason=shortened(halt.detail, _LONGEST_ERROR))
        return _("The script's engine ended unexpectedly, most likely over a value that is too large for its memory.")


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


def _sentence(failure: Failure, program: Program) -> str:
    text = str(_describe(failure, program))
    return text[:1].upper() + text[1:] if failure.line or failure.part != "code" else text


def _reason(failure: Failure, program: Program) -> Message:
    value, name = shortened(failure.detail, _LONGEST_VALUE), failure.column
    columns = {column.name: column for column in (*program.inputs, *program.outputs)}
    if failure.cause == "raised":
        return _("%(text)s", text=shortened(failure.detail, interface.LOG_CHARACTERS))
    if failure.cause == "status":
        return _(
            "trans_Status is %(value)s, which is none of %(names)s.", value=value, names=", ".join(interface.STATUSES)
        )
    if failure.cause == "unknown" or name not in columns:
        return _("putRow was given “%(name)s”, which is no column. Add it to the output columns.", name=shortened(name))
    if failure.cause == "places":
        return _(
            "%(value)s has more decimal places than “%(name)s”, which has %(places)s. Round it first.",
            value=value,
            places=columns[name].scale,
            name=name,
        )
    if failure.cause == "inexact":
        return _(
            "%(value)s has more digits than floating point keeps exact. Round it for “%(name)s”.",
            value=value,
            name=name,
        )
    type = LABELS[columns[name].kind]
    return _("%(value)s does not fit “%(name)s”, whose type is %(type)s.", value=value, name=name, type=type)
