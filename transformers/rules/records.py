"""The records that rules read. They are asked for a field of many rows at once, which columns can answer quickly."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from .paths import Path
from .values import MISSING, Record

Rows = Sequence[int]  # positions, in rising order
Names = frozenset[str] | None  # of top-level fields; None stands for all


def names_read(path: Path) -> frozenset[str]:
    return frozenset({path.text, path.root})


def united(all_names: Collection[Names]) -> Names:
    return None if None in all_names else frozenset(name for names in all_names for name in names or ())


@dataclass(frozen=True)
class Sieve:
    """RE2 patterns that sort a column's texts at once. A test is left with those that only `possible` finds."""

    possible: str = ""  # found in every text that passes
    certain: str | None = None  # found only in texts that pass


@dataclass(frozen=True)
class Test:
    """`passes` judges one value that is not null."""

    passes: Callable[[Any], object]
    sieve: Sieve = Sieve()
    whole: bool = False  # judges a list itself, instead of passing if one of its items does

    def holds(self, value: Any) -> object:
        if type(value) is list and not self.whole:
            return any(item is not None and self.passes(item) for item in value)
        return value is not None and value is not MISSING and self.passes(value)


class Records:
    """Records held as dictionaries."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records
        self.count = len(records)

    def whole(self, rows: Rows, names: Names = None) -> list[Record]:
        """New dictionaries with at least the named fields."""
        return [dict(self._records[row]) for row in rows]

    def values(self, path: Path, rows: Rows) -> list[Any]:
        """None where the field is null or missing."""
        return [None if (value := path.get(self._records[row])) is MISSING else value for row in rows]

    def passing(self, path: Path, test: Test, rows: Rows) -> Rows:
        holds = test.holds
        return [row for row, value in zip(rows, self.values(path, rows), strict=True) if holds(value)]
