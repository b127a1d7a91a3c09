"""Running a pipeline: every table is staged, and then all targets are published, or none."""

import copy
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from .. import duck
from ..causes import cause_of
from ..context import WRONG_GUESS, Context
from ..environment import Environment
from ..messages import Message, _
from ..planning.plan import Plan, TablePlan
from ..planning.query import Query, as_other_table, files_read, result_sql
from ..planning.stage import ROW_ERROR
from ..problems import Cancelled, Invalid, Place, Placed, RunFailed
from ..sql import read_parquet
from ..writing.writer import Writer, copy_statement
from .rejects import Rejects, first_errors
from .report import TableReport, from_tally, tally_sql
from .watch import Observer, Stoppable, watching

_WIDE_COLUMNS = 100


def run(
    document: Any,
    environment: Environment,
    overrides: Mapping[str, str] | None = None,
    observer: Observer | None = None,
) -> list[TableReport]:
    """Raises `Invalid` before anything is written, or `RunFailed` with every target as it was."""
    observer = observer or Observer()
    with Context(environment, "run", careful=False) as context:
        context.cancelled = observer.cancelled
        while True:
            try:
                plan = Plan(context, document, overrides).whole()
                # Nothing may be sent on a guess, and rows that stay unread cannot prove one wrong.
                works = (work for table in plan.tables.values() for work in table.works)
                if not (context.guessed and any(work.effects or work.may_stop for work in works)):
                    return _Run(plan, observer).execute()
                context.careful, context.guessed = True, False
            except (Invalid, RunFailed) as error:
                if isinstance(error, Cancelled) or observer.cancelled() or not context.take_more_care(error):
                    raise
                if duck.is_out_of_memory(error.__cause__ or error):
                    observer.log(_("The run starts again with more memory."))


class _Run:
    def __init__(self, plan: Plan, observer: Observer) -> None:
        if plan.problems:
            raise Invalid(*plan.problems)
        self.context, self.observer = plan.context, observer
        self.tables = list(plan.tables.values())
        self.context.roomy |= any(map(_holds_wide_rows, self.tables))
        self.results: dict[int, str] = {}  # a SELECT of each table that another reads
        self.files: list[Path] = []  # all that its SQL may reach
        self.fractions = dict.fromkeys(plan.tables, 0.0)  # how far each table is
        self.staged: list[tuple[Writer, int, Place]] = []

    def execute(self) -> list[TableReport]:
        writers = [writer for table in self.tables for writer in (table.target, table.rejects) if writer]
        with ExitStack() as stack:
            for writer in writers:
                stack.callback(writer.discard)
            with self._failures_at(Place()):
                self.files = [Path(file) for table in self.tables for file in files_read(table)]
                self.files += [file for writer in writers for file in writer.staging_files()]
            if min(self.observer.tables_at_once, len(self.tables)) > 1 and not self.context.roomy:
                reports = self._side_by_side()
            else:
                connection = stack.enter_context(self._connect())
                reports = {table.index: self._stage(connection, table) for table in self.tables}
            self.context.guessed = False  # every row has been seen
            for writer, count, place in self.staged:
                with self._failures_at(place):
                    writer.finish(count)
            for table in self.tables:
                reports[table.index].notes += _doubts(table)
            ordered = [reports[index] for index in sorted(reports)]
            self._publish(ordered)
        for tidy in self.context.on_success:
            tidy()
        for index in sorted(reports):
            self._log(reports[index], next(table for table in self.tables if table.index == index))
        return ordered

    def _connect(self) -> duck.Connection:
        with self._failures_at(Place()):
            return duck.fenced(self.context.scratch, self.files, roomy=self.context.roomy)

    def _side_by_side(self) -> dict[int, TableReport]:
        from .side_by_side import each_table

        failed, observer, beside = threading.Event(), self.observer, copy.copy(self)
        beside.observer = Stoppable(observer, failed.is_set)

        def stage(table: TablePlan) -> TableReport:
            with self._connect() as connection:
                return beside._stage(connection, table)

        reports = each_table(self.tables, stage, observer.tables_at_once, failed.set)
        # A database's tables are filled in the order of the file, which their foreign keys may need.
        order = [writer for table in self.tables for writer in (table.target, table.rejects)]
        self.staged.sort(key=lambda each: order.index(each[0]))
        return reports

    def _publish(self, reports: list[TableReport]) -> None:
        receipts = []
        for writer, _count, place in self.staged:
            with self._failures_at(place):
                receipts.append(writer.receipt())
        self.observer.publishing()
        if self.observer.cancelled():
            raise Cancelled
        self.observer.keep(receipts, reports)
        with ExitStack() as undo:
            for writer, _count, place in sorted(self.staged, key=lambda each: each[0].rank):
                with self._failures_at(place):
                    writer.publish()
                undo.callback(_withdraw, writer)
            undo.pop_all()

    def _query(self, table: TablePlan, *, stopping: bool) -> Query:
        return Query(table, table.marks[-1], stopping=stopping, result_of=lambda other: self.results[other.index])

    def _stage(self, connection: duck.Connection, table: TablePlan) -> TableReport:
        query, rejects = self._query(table, stopping=True), Rejects(table)
        parts, tally = query.parts(), list[tuple[Any, ...]]()
        begun = furthest = 0.0

        def progress(fraction: float) -> None:
            nonlocal furthest
            furthest = max(furthest, (begun + fraction) / max(len(parts) - 1, 1))
            self.fractions[table.index] = min(furthest, 1)
            self.observer.progress(table.name, sum(self.fractions.values()) / len(self.tables))

        def finish(on: duck.Connection) -> None:
            sql = query.statement(tally_sql(query), [*rejects.copies(query), *self._result_copies(query)], shared=True)
            with watching(on, self.observer.cancelled, None if query.first else progress):
                tally.extend(on.execute(sql).fetchall())

        progress(0)
        for part in parts[1:]:
            tally += self._feed(connection, part, rejects, progress, finish if part is query else None)
            begun += 1
        with self._row_errors(connection, query):
            if not query.first:
                finish(connection)
            report = from_tally(query, tally)
            if table.target:
                self.staged.append((table.target, report.written, table.place("target")))
            # A default rejects file appears only when needed, but one from an earlier run must not stay as it is.
            if table.rejects and (
                report.rejected or "rejects" in table.document or Path(table.rejects.destination).exists()
            ):
                with watching(connection, self.observer.cancelled):
                    connection.execute(table.rejects.copy(rejects.relation())).fetchall()
                self.staged.append((table.rejects, report.rejected, table.place("rejects")))
        self.fractions[table.index] = 1
        return report

    def _result_copies(self, query: Query) -> Iterator[str]:
        table = query.table
        if table.target:
            yield table.target.copy(query.passed_rows(column.id for column in query.last.columns))
        if query.is_plain_scan:
            self.results[table.index] = result_sql(table)
        elif any(table.index in other.reads for other in self.tables):
            file = self.context.scratch_file(".parquet")
            self.results[table.index] = f"SELECT * FROM {read_parquet(file)}"
            yield copy_statement(as_other_table(query), file, duck.scratch_options(len(query.last.columns)))

    def _feed(
        self,
        connection: duck.Connection,
        query: Query,
        rejects: Rejects,
        progress: Callable[[float], None],
        finish: Callable[[duck.Connection], None] | None,
    ) -> list[tuple[Any, ...]]:
        """Run the batch step before `query`, with `finish` beside it. Returns the tally of the steps before."""
        from .feeding import Feed

        feed, failures = Feed(connection, query, self.observer, preview=False), list[Exception]()

        work_sends = any(stage.work and stage.work.effects for stage in query.stages[query.first :])

        def beside(pipe: object) -> None:
            # A database of its own, since its threads wait for the pipe and would be missed by the one that fills it.
            try:
                with self._connect() as own:
                    own.register(query.fed_relation, pipe)
                    assert finish
                    finish(own)
            except Exception as error:
                failures.append(error)

        with (
            self._row_errors(connection, feed.upstream),
            watching(connection, self.observer.cancelled, None if work_sends else progress),
        ):
            feed.run(rejects.copies(feed.upstream), progress, beside if finish else None)
        for failure in failures:
            with self._row_errors(connection, query):
                raise failure
        return feed.tally

    @contextmanager
    def _row_errors(self, connection: duck.Connection, query: Query) -> Iterator[None]:
        """A statement can only tell that some row failed, so the first such row is looked up afterwards."""
        with self._failures_at(query.table.place()):
            try:
                yield
            except (duck.BadInput, OSError) as error:  # the second is its form in an Arrow stream
                if ROW_ERROR in str(error) and not self.context.guessed:
                    for stage in query.own_stages:
                        calm = self._query(query.table, stopping=False)
                        for found in first_errors(connection, calm, stage, ["stop"], 1):
                            raise Placed(found.describe()) from error
                raise

    @contextmanager
    def _failures_at(self, place: Place) -> Iterator[None]:
        try:
            yield
        except (Cancelled, Placed):
            raise
        except duck.Interrupted:
            raise Cancelled from None
        except (RunFailed, duck.Error, OSError) as error:
            if self.observer.cancelled():  # an Arrow stream has its own form of being interrupted
                raise Cancelled from None
            raise RunFailed(_("%(place)s: %(message)s", place=place.describe(), message=explain(error))) from error

    def _log(self, report: TableReport, table: TablePlan) -> None:
        counts = _(
            "%(read)s read, %(written)s written, %(rejected)s rejected.",
            read=report.source.rows_in,
            written=report.written,
            rejected=report.rejected,
        )
        for message in (*report.notes, counts):
            self.observer.log(_("%(place)s: %(message)s", place=table.place().describe(), message=message))


def _holds_wide_rows(table: TablePlan) -> bool:
    """Such a table would most likely run out of the usual memory, and only after most of its work."""
    return any(mark.stage and len(mark.columns) > _WIDE_COLUMNS for mark in table.marks)


def _doubts(table: TablePlan) -> list[Message]:
    return [
        _("Column “%(name)s”: %(doubt)s", name=name, doubt=reading.doubt)
        for name, reading in table.source.readings.items()
        if reading.doubt and reading.choices and not reading.expected
    ]


def _withdraw(writer: Writer) -> None:
    with suppress(OSError):  # the failure that led here is the one to report
        writer.withdraw()


def explain(error: Exception) -> Message:
    if isinstance(error, RunFailed):
        return error.message
    if duck.is_out_of_memory(error):
        return _("The work needs more memory than is allowed. STOCKPOT_MEMORY_LIMIT raises the limit.")
    if WRONG_GUESS in str(error):
        return _("The file changed while it was being read.")
    return _("The work could not be finished: %(cause)s", cause=cause_of(error))
