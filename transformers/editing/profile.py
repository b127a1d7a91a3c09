"""What one column holds, over all the rows of a preview.

The column is computed once, into a temporary table, and every figure is a quick scan of that. Only grouping or
ranking millions of different values is slow, so there samples stand in, and `estimated` says so.
"""

import math
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from decimal import Decimal, localcontext
from itertools import pairwise
from typing import Any

from .. import duck
from ..planning.stage import SOURCE, Outcome
from ..sql import literal
from ..types import Column, Type, as_text
from .preview import Preview

FREQUENT = 10
_BARS = 20
_EXACT_UP_TO = 250_000  # rows to rank, or different values to count
_SAMPLE_ROWS = 50_000
_VALUES_PER_SAMPLED = 64
_CLOCK_UNITS = [86_400, 3_600, 60, 1]  # in seconds


@dataclass
class Profile:
    rows: int
    nulls: int
    empty: int = 0  # text without characters
    distinct: int = 0  # null is not counted
    smallest: str | None = None
    largest: str | None = None
    frequent: list[tuple[str, int]] = field(default_factory=list)
    # From, to and count. A bar takes in its start but not its end, except that the last ends at the largest value.
    histogram: list[tuple[str, str, int]] = field(default_factory=list)
    sortedness: float | None = None  # Spearman's rho; None for fewer than two different values
    estimated: set[str] = field(default_factory=set)


def profile(preview: Preview, mark: int, column: Column) -> Profile:
    """A row that would stop the run counts, with null for what failed: finding it means computing every step."""
    query = preview.query(mark)
    query.stages = [replace(stage, outcomes=[_unless_stop(each) for each in stage.outcomes]) for stage in query.stages]
    values = query.statement(f"SELECT {column.id} AS value FROM {query.passed_rows([column.id])}")
    preview.connection.execute(f"CREATE OR REPLACE TEMPORARY TABLE profiled AS {values}")
    return _Profiler(preview.connection, column.type).profile()


def _unless_stop(outcome: Outcome) -> Outcome:
    return replace(outcome, condition="false") if outcome.action == "stop" and outcome.step != SOURCE else outcome


class _Profiler:
    def __init__(self, connection: duck.Connection, type: Type) -> None:
        self.connection, self.type = connection, type

    def profile(self) -> Profile:
        [(rows, present)] = self._rows("SELECT count(*), count(value) FROM profiled")
        result = Profile(rows, rows - present)
        sample = "SELECT rowid AS position, value FROM profiled WHERE value IS NOT NULL"
        if present > _EXACT_UP_TO:
            sample += f" AND hash(rowid) < {2**64 * _SAMPLE_ROWS // present}"
        self.connection.execute(f"CREATE OR REPLACE TEMPORARY TABLE sampled AS {sample}")
        self._count_values(result, present)
        if result.distinct > 1:
            result.sortedness = self._sortedness()
            if present > _EXACT_UP_TO:
                result.estimated.add("sortedness")
        if result.distinct > _BARS and (self.type.is_number or self.type.is_moment):
            result.histogram = self._histogram()
        return result

    def _rows(self, select: str) -> list[Any]:
        return self.connection.execute(select).fetchall()

    def _extremes(self) -> str:
        return f"{as_text('min(value)', self.type)}, {as_text('max(value)', self.type)}"

    def _count_values(self, result: Profile, present: int) -> None:
        estimate = self._estimate_if_many(present)
        likely = f"SELECT value FROM sampled GROUP BY value ORDER BY count(*) DESC, value LIMIT {3 * FREQUENT}"
        self.connection.execute(
            "CREATE OR REPLACE TEMPORARY TABLE counted AS SELECT value, count(*) AS times FROM profiled "
            f"WHERE value {f'IN ({likely})' if estimate else 'IS NOT NULL'} GROUP BY value"
        )
        first = f"SELECT * FROM counted ORDER BY times DESC, value LIMIT {FREQUENT}"
        result.frequent = self._rows(f"SELECT {as_text('value', self.type)}, times FROM ({first})")
        rows = "(SELECT value, 1 AS times FROM profiled)" if estimate else "counted"
        empty = "coalesce(sum(CASE WHEN value = '' THEN times END), 0)" if self.type.kind == "text" else "0"
        [found] = self._rows(f"SELECT count(value), {empty}, {self._extremes()} FROM {rows}")
        result.distinct, result.empty, result.smallest, result.largest = found
        if estimate:
            result.distinct = min(estimate, present - sum(times - 1 for _value, times in result.frequent))
            result.estimated |= {"distinct", "frequent"}  # the counts are exact, but the list may miss a value

    def _estimate_if_many(self, present: int) -> int | None:
        """The number of different values, if there are too many to count."""
        [(rare,)] = self._rows("SELECT count(*) FROM (SELECT 1 FROM sampled GROUP BY value HAVING count(*) = 1)")
        if present <= _EXACT_UP_TO or rare * present / _SAMPLE_ROWS <= _EXACT_UP_TO:
            return None
        # Sampling by a value's hash takes all of its rows or none, so frequent values do not skew the estimate.
        chosen = f"hash(value) < {2**64 // _VALUES_PER_SAMPLED}"
        [(rows, values)] = self._rows(f"SELECT count(value), count(DISTINCT value) FROM profiled WHERE {chosen}")
        if values * _VALUES_PER_SAMPLED <= _EXACT_UP_TO:
            return None
        return present if rows == values else int(values * _VALUES_PER_SAMPLED)

    def _sortedness(self) -> float | None:
        placed = "SELECT value, row_number() OVER (ORDER BY position) AS place FROM sampled"
        rank = "rank() OVER (ORDER BY value) + (count(*) OVER (PARTITION BY value) - 1) / 2"
        [(rho,)] = self._rows(f"SELECT corr(place, level) FROM (SELECT place, {rank} AS level FROM ({placed}))")
        # Rounding removes the noise of summing floats, so that a sorted column gives exactly 1.
        return None if rho is None or math.isnan(rho) else round(rho, 12)

    def _histogram(self) -> list[tuple[str, str, int]]:
        rows = "(SELECT value FROM profiled WHERE isfinite(value))" if self.type.kind == "float" else "profiled"
        [(low, high)] = self._rows(f"SELECT {self._extremes()} FROM {rows}")
        cuts = _number_cuts(low, high, self.type) if self.type.is_number else _moment_cuts(low, high, self.type)
        values = [f"CAST({literal(cut)} AS {self.type.sql})" for cut in cuts]
        below = [*(f"count_if(value < {value})" for value in values), "count(value)"]
        [found] = self._rows(
            f"SELECT {', '.join([*(as_text(each, self.type) for each in values), *below])} FROM {rows}"
        )
        edges, totals = [low, *found[: len(cuts)], high], [0, *found[len(cuts) :]]
        return [(*ends, to - before) for ends, (before, to) in zip(pairwise(edges), pairwise(totals), strict=True)]


def _number_cuts(smallest: str, largest: str, type: Type) -> list[str]:
    """Round numbers between the two, 1, 2 or 5 times a power of ten apart."""
    with localcontext(prec=80):
        low, high = Decimal(smallest), Decimal(largest)
        least = max((high - low) / _BARS, 0 if type.kind == "float" else Decimal(1).scaleb(-type.scale))
        power = Decimal(1).scaleb(Decimal(least).adjusted())
        width = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
        return [f"{number * width:f}" for number in range(math.floor(low / width) + 1, math.ceil(high / width))]


def _moment_cuts(smallest: str, largest: str, type: Type) -> list[str]:
    """Moments between the two, a whole number of days, hours, minutes or seconds apart."""
    low, high = (datetime.fromisoformat(each.removesuffix("Z")) - datetime.min for each in (smallest, largest))
    least = (high - low).total_seconds() / _BARS
    unit = next((unit for unit in _CLOCK_UNITS if unit <= least or type.kind == "date"), 1)
    width = timedelta(seconds=math.ceil(least / unit) * unit)
    cuts = (datetime.min + number * width for number in range(low // width + 1, -(-high // width)))
    return [(cut.date() if type.kind == "date" else cut).isoformat() for cut in cuts]
