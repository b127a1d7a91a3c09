"""What the editor shows of a table: a page of rows after any step, each step's counts, and the rows that fail."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from .. import duck, types
from ..context import GLIMPSE_ROWS
from ..flow import Mark
from ..messages import Message, _
from ..planning.plan import TablePlan
from ..planning.query import Query, files_read
from ..problems import Cancelled, RowError, RunFailed
from ..running.rejects import first_errors
from ..running.report import TableReport, from_tally, tally_sql
from ..running.run import explain
from ..running.watch import Observer, watching
from ..types import Column, as_text

SAMPLE_ROWS = GLIMPSE_ROWS
SECONDS = 10
SECONDS_FOR_ALL_ROWS = 120
_LONGEST_CELL = 1_000
_REMEMBERED_CELLS = 1_600


@dataclass
class Page:
    columns: Sequence[Column]
    rows: list[list[str | None]]  # spelled as a target would, and cut at `_LONGEST_CELL`
    changed: list[list[bool]]  # whether the step made or changed each cell


class _Listener(Observer):
    def __init__(self, log: list[Message], cancelled: Callable[[], bool]) -> None:
        self._log, self._cancelled = log, cancelled

    def log(self, message: Message) -> None:
        self._log.append(message)

    def show(self, lines: Sequence[str]) -> None: ...

    def cancelled(self) -> bool:
        return self._cancelled()


class Preview:
    """Queries on one table's plan. Steps are given by their mark: 0 is the source, 1 the first step."""

    def __init__(
        self,
        table: TablePlan,
        connect: Callable[[], duck.Connection],
        *,
        whole: bool,
        cancelled: Callable[[], bool] = bool,
    ) -> None:
        self.table, self._connect = table, connect
        self.log: list[Message] = []  # what batch steps have said
        self._listener, self._fed = _Listener(self.log, cancelled), set[str]()
        self._sample = None if whole else SAMPLE_ROWS

    @cached_property
    def connection(self) -> duck.Connection:
        """None is opened if all answers are remembered, as while a formula is half typed."""
        return self._connect()

    def query(self, mark: int) -> Query:
        return Query(self.table, self.table.marks[mark], sample=self._sample, feed=self._feed)

    def _feed(self, query: Query) -> None:
        if query.first and query.fed_relation not in self._fed:
            from ..running.feeding import Feed

            Feed(self.connection, query, self._listener, preview=True).run()
            self._fed.add(query.fed_relation)

    def counts(self, mark: int | None = None) -> TableReport:
        """For the source and the steps before the first problem. No batch step after `mark` is run for them."""
        later = [work.before.step for work in self.table.works if mark is not None and work.before.step >= mark]
        query = self.query(min([self.table.sound - 1, *later]))
        return from_tally(query, [row for part in query.parts() for row in self._tally(part)])

    def _tally(self, query: Query) -> list[Any]:
        return self._rows(query, query.statement(tally_sql(query), shared=len(query.own_stages) > 1))

    def _rows(self, query: Query, sql: str, *, is_small: bool = True) -> list[Any]:
        remembered = _remembered(sql) if is_small and self._is_repeatable(query) else []
        if not remembered:
            remembered.append(self.connection.execute(sql).fetchall())
        return list(remembered[0])

    def _is_repeatable(self, query: Query) -> bool:
        """Whether equal SQL means equal rows, as it does on columnar copies, whose names follow from their content."""
        table, copies = self.table, self.table.flow.context.environment.copies
        if query.first or any(other.works for other in _with_those_read(table) if other is not table):
            return False
        return all(Path(file).parent == copies for file in files_read(table))

    def is_sample(self, counts: TableReport) -> bool:
        source = self.table.source
        cut = counts.source.rows_in == self._sample and source.count != self._sample
        return cut or any(table.source.partial for table in _with_those_read(self.table))

    def page(self, mark: int, offset: int, limit: int, columns: slice = slice(None)) -> Page:
        query = self.query(mark)
        shown = query.last.columns[columns]
        cells = [f"left({as_text(column.id, column.type)}, {_LONGEST_CELL})" for column in shown]
        before = self.table.marks[max(mark - 1, 0)]
        traceable = all(stage.row_number for stage in query.stages[before.stage + 1 :])
        changes = [_changed(column, before, traceable) for column in shown]
        ids = [column.id for column in shown] + changes
        rows = f"SELECT * FROM {query.passed_rows(ids)} LIMIT {limit} OFFSET {offset}"
        varying = list(dict.fromkeys(each for each in changes if each not in ("true", "false")))
        sql = query.statement(f"SELECT {', '.join([*cells, *varying, '0'])} FROM ({rows})")
        page = Page(shown, [], [])
        for row in self._rows(query, sql, is_small=limit * len(shown) <= _REMEMBERED_CELLS):
            flags = {"true": True, "false": False} | dict(zip(varying, row[len(cells) :], strict=False))
            page.rows.append(list(row[: len(cells)]))
            page.changed.append([flags[each] for each in changes])
        return page

    def errors(self, mark: int, limit: int) -> list[RowError]:
        """The first rows that the source or step would stop at or reject."""
        step, marks = self.table.marks[mark].step, self.table.marks
        stages = range(marks[max(mark - 1, 0)].stage, marks[mark].stage + 1)
        found = (first_errors(self.connection, self.query(mark), at, ["stop", "reject"], limit, step) for at in stages)
        return [error for errors in found for error in errors][:limit]


@lru_cache(maxsize=128)
def _remembered(sql: str) -> list[Any]:
    """A place for the result of this SQL, so that turning a page does not count all rows again."""
    return []


def _with_those_read(table: TablePlan) -> Iterator[TablePlan]:
    yield table
    for other in table.reads.values():
        yield from _with_those_read(other)


def _changed(column: Column, before: Mark, traceable: bool) -> str:
    if any(old.id == column.id for old in before.columns if old.name == column.name):
        return "false"
    old = types.lookup(before.columns, column.name)
    if old is None or not traceable:
        return "true" if old is None else "false"
    return f"({as_text(old.id, old.type)} IS DISTINCT FROM {as_text(column.id, column.type)})"


@contextmanager
def previewing(table: TablePlan, *, whole: bool, cancelled: Callable[[], bool] = bool) -> Iterator[Preview]:
    """Raises `Cancelled` once `cancelled` says so, and `RunFailed` past the time or memory limit."""
    seconds = SECONDS_FOR_ALL_ROWS if whole else SECONDS
    deadline = time.monotonic() + seconds
    files = map(Path, files_read(table))

    def over() -> bool:
        return time.monotonic() > deadline or cancelled()

    def connect() -> duck.Connection:
        connection = stack.enter_context(duck.fenced(table.flow.context.scratch, files))
        stack.enter_context(watching(connection, over))
        return connection

    try:
        with ExitStack() as stack:
            yield Preview(table, connect, whole=whole, cancelled=over)
    except (duck.Error, OSError, Cancelled) as error:
        if not isinstance(error, duck.Interrupted | Cancelled) and not over():
            raise RunFailed(explain(error)) from error
        if time.monotonic() <= deadline:
            raise Cancelled from None
        message = _("The preview was stopped after %(seconds)s seconds. A run has no such limit.", seconds=seconds)
        raise RunFailed(message) from None
