"""A table's stages as one SQL statement, holding only the values that its readers ask for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..flow import Mark, kept_rows, position_in
from ..rows import ROW_NUMBER
from ..sql import ids_in
from .stage import Outcome, Stage

if TYPE_CHECKING:
    from .plan import TablePlan


class Query:
    """The table up to `last`, on its first `sample` rows if given. If `stopping`, a row that must stop the run throws.

    `result_of` gives the SQL of another table that this one reads. By default that table is computed on the way.

    A statement starts after the last batch step, at the stage `first`, whose rows `feed` must provide.
    The stages before it belong to `upstream`.
    """

    def __init__(
        self,
        table: TablePlan,
        last: Mark,
        *,
        sample: int | None = None,
        stopping: bool = False,
        result_of: Callable[[TablePlan], str] | None = None,
        feed: Callable[[Query], None] = lambda query: None,
    ) -> None:
        self.table, self.last = table, last
        self.stages = [_shortened(each) if stopping else each for each in table.flow.stages[: last.stage + 1]]
        self.first = max(number for number, stage in enumerate(self.stages) if stage.work or not number)
        self.result_of = result_of or (lambda other: result_sql(other, feed))
        self._sample, self._stopping, self._feed = sample, stopping, feed
        self._wanted: dict[int, set[str]] = defaultdict(set)

    @property
    def own_stages(self) -> range:
        return range(self.first, len(self.stages))

    @property
    def fed_relation(self) -> str:
        return f"fed_{self.table.index}_{self.first}"

    def upstream(self) -> Query:
        work = self.stages[self.first].work
        assert work
        more = {"sample": self._sample, "stopping": self._stopping, "result_of": self.result_of, "feed": self._feed}
        return Query(self.table, work.before, **more)  # type: ignore[arg-type]

    def parts(self) -> list[Query]:
        """A query for each statement, ending with this one."""
        parts = [self]
        while parts[0].first:
            parts.insert(0, parts[0].upstream())
        return parts

    def holding(self, stage: int) -> Query:
        return next(part for part in self.parts() if stage in part.own_stages)

    def carried(self, *, every_column: bool) -> set[str]:
        """The ids from before `first` that any later stage may ask for."""
        stages, marks = self.table.flow.stages, self.table.marks
        own = replace(stages[self.first], relation="", work=None)
        wanted = own.mentioned().union(*(stage.mentioned() for stage in stages[self.first + 1 :]))
        wanted.update(column.id for column in marks[-1].columns)
        if every_column and (work := stages[self.first].work):
            wanted.update(column.id for column in (*work.before.columns, *marks[work.before.step].columns))
        origins = self._origins()
        return {id for id in wanted if origins.get(id, self.first) < self.first}

    def outcomes(self, stage: int) -> Sequence[Outcome]:
        """Those of the stage, of which the first gives the fate 1."""
        return self.stages[stage].outcomes[: self.last.outcomes if stage == self.last.stage else None]

    def all_rows(self, stage: int, using: Iterable[str]) -> str:
        """The relation of every row that entered a stage, with its `fate` and the ids that `using` mentions."""
        self._wanted[stage].update(id for sql in using for id in ids_in(sql))
        return f"stage_{stage}"

    def passed_rows(self, using: Iterable[str]) -> str:
        """The relation of the rows that got to `last`."""
        self.all_rows(self.last.stage, using)
        return kept_rows(self.last.stage)

    @property
    def is_plain_scan(self) -> bool:
        """Whether the result is just some of a columnar file's values, which are quicker to read again than to keep."""
        return len(self.stages) == 1 and self._is_plain(0)

    def known_count(self, stage: int) -> int | None:
        """How many rows pass a stage, if the source has told it and there is nothing else to tally.

        DuckDB holds the whole of a stage that feeds both its tally and another stage. One without a tally is inlined.
        """
        first, *later = self.stages
        if stage or not self._is_stored or first.counters:
            return None
        all_pass = all(self._stopping and each.action == "stop" for each in self.outcomes(0))
        return self.table.source.count if self._is_plain(0) or (all_pass and later and later[0].streams) else None

    def offenders(self, stage: int) -> str | None:
        """If the stage takes a shortcut, the SELECT whose rows must stop the run."""
        if not (self._stopping and (shortcut := self.stages[stage].shortcut)):
            return None
        self.all_rows(stage - 1, [shortcut.offenders])
        return shortcut.offenders

    def statement(self, select: str, copies: Sequence[str] = (), *, shared: bool = False) -> str:
        """`shared` stages are computed once for all their readers, which DuckDB feeds side by side."""
        self._feed(self)
        origins = self._origins()
        clauses = [f"copy_{number} AS ({copy})" for number, copy in enumerate(copies)]
        later: set[str] = set()
        for number, stage in reversed(list(enumerate(self.stages))[self.first :]):
            ids = self._wanted[number] | {id for id in later if origins.get(id, len(self.stages)) <= number}
            fates = stage.fates(len(self.outcomes(number)), stopping=self._stopping)
            relation = f"SELECT * FROM {self.fed_relation}" if stage.work else stage.relation
            if number == 0 and self._sample is not None:
                relation = f"SELECT * FROM ({relation}) LIMIT {self._sample}"
            clauses[:0] = self._clauses(
                number, stage.select(ids, fates, relation), position_in(number) in later, shared
            )
            later = stage.inputs([*ids, *ids_in(" ".join(fates))]) | set(ids_in(stage.relation))
        used = " ".join(stage.relation for stage in self.stages[self.first :])
        others = [each for each in self.table.reads.values() if each.relation in used]
        clauses[:0] = [f"{each.relation} AS ({self.result_of(each)})" for each in others]
        return f"WITH {', '.join(clauses)} {select}"

    def _clauses(self, number: int, select: str, is_numbered: bool, shared: bool) -> list[str]:
        """The definitions of all rows of a stage, and of those that it keeps."""
        is_inlined = shared and (self._is_plain(number) or self.known_count(number) is not None)
        every = "NOT MATERIALIZED" if is_inlined else "MATERIALIZED" * shared
        kept, rows = "NOT MATERIALIZED" * is_inlined, f"stage_{number}"
        if is_numbered and not (number == 0 and self.table.source.is_numbered):
            rows = f"(SELECT *, row_number() OVER () AS {position_in(number)} FROM {rows})"
            # Numbering runs on one core, and so would all that follows if it were not materialized.
            kept = "MATERIALIZED" * shared
        return [
            f"stage_{number} AS {every} ({select})",
            f"{kept_rows(number)} AS {kept} (SELECT * FROM {rows} WHERE fate = 0)",
        ]

    def _is_plain(self, number: int) -> bool:
        """Whether a stage computes so little that each of its readers had better repeat it than wait for it."""
        stage = self.stages[number]
        if stage.definitions or stage.work:
            return False
        if number == 0:
            return self._is_stored and not self.outcomes(0)
        return bool(self._stopping and stage.shortcut) or (stage.streams and self._is_plain(number - 1))

    @property
    def _is_stored(self) -> bool:
        source = self.table.source
        return source.count is not None and bool(source.files) and self._sample is None

    def _origins(self) -> dict[str, int]:
        """The stage in which each id first appears. Other tables' ids are left out, since they repeat."""
        origins = {position_in(number): number + 1 for number in range(len(self.stages))}
        for number, stage in enumerate(self.stages):
            for id in (*ids_in(stage.relation), *stage.definitions):
                if not id.startswith("t"):
                    origins.setdefault(id, number)
        source = self.table.source
        return origins | dict.fromkeys([*(each.id for each in source.columns), *[ROW_NUMBER] * source.is_numbered], 0)


def _shortened(stage: Stage) -> Stage:
    return replace(stage, relation=stage.shortcut.relation) if stage.shortcut else stage


def as_other_table(query: Query) -> str:
    """A SELECT of the result with the ids under which other tables know it."""
    items = [f"{column.id} AS t{position}" for position, column in enumerate(query.last.columns)]
    return f"SELECT {', '.join(items) or 1} FROM {query.passed_rows(column.id for column in query.last.columns)}"


def result_sql(table: TablePlan, feed: Callable[[Query], None] = lambda query: None) -> str:
    query = Query(table, table.marks[-1], feed=feed)
    return query.statement(as_other_table(query))


def files_read(table: TablePlan) -> set[str]:
    return {*table.source.files, *(file for other in table.reads.values() for file in files_read(other))}
