"""How the rows that a test got differ from those that it expects, cell by cell."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal

from ..messages import Message, _, with_suggestion

Record = dict[str, Any]
_Key = tuple[Hashable, ...]
_MOST_PAIRS_WEIGHED = 40_000


@dataclass(frozen=True)
class Cell:
    column: str
    expected: Any
    got: Any
    differs: bool


@dataclass(frozen=True)
class Row:
    kind: Literal["same", "changed", "missing", "unexpected"]
    number: int  # from 1: in the result or, if it is missing there, among the expected rows
    cells: list[Cell]


@dataclass(frozen=True)
class Difference:
    columns: list[str]
    absent: list[str]  # expected columns that the result lacks
    available: list[str]
    rows: list[Row]

    def summary(self) -> list[Message]:
        """Empty if the rows are as expected."""
        found = [
            with_suggestion(_("The result has no column “%(name)s”.", name=name), name, self.available)
            for name in self.absent
        ]
        kinds = Counter(row.kind for row in self.rows)
        if cells := sum(cell.differs for row in self.rows for cell in row.cells):
            found.append(_("Cells that differ: %(count)s.", count=cells))
        if kinds["missing"]:
            found.append(_("Missing rows: %(count)s.", count=kinds["missing"]))
        if kinds["unexpected"]:
            found.append(_("Unexpected rows: %(count)s.", count=kinds["unexpected"]))
        return found


def compare(expected: Sequence[Record], got: Sequence[Record], *, any_order: bool = False) -> Difference:
    """Only the columns that some expected row names are compared. A row that leaves one out expects null."""
    available = list(got[0]) if got else []
    named = {name.casefold(): name for row in expected for name in row}
    present = {name.casefold(): name for name in available}
    columns = named if not got else present if not expected else {key: present[key] for key in present if key in named}
    absent = [name for key, name in named.items() if key not in columns]
    old, new = ([_values(row, list(columns)) for row in rows] for rows in (expected, got))
    old_keys, new_keys = ([tuple(map(_key, row)) for row in rows] for rows in (old, new))

    def row(was: int | None, now: int | None) -> Row:
        if was is None or now is None:
            at, values = (now, new) if was is None else (was, old)
            assert at is not None
            cells = [Cell(name, each, each, False) for name, each in zip(columns.values(), values[at], strict=True)]
            return Row("unexpected" if was is None else "missing", at + 1, cells)
        cells = [
            Cell(name, old[was][at], new[now][at], old_keys[was][at] != new_keys[now][at])
            for at, name in enumerate(columns.values())
        ]
        return Row("same" if old_keys[was] == new_keys[now] else "changed", now + 1, cells)

    pairs = list((_pairs_in_any_order if any_order else _pairs_in_order)(old_keys, new_keys))
    if any_order:
        pairs.sort(key=lambda pair: len(new) if pair[1] is None else pair[1])
    return Difference(list(columns.values()), absent, available, [row(*pair) for pair in pairs])


def _values(row: Record, columns: list[str]) -> list[Any]:
    folded = {name.casefold(): value for name, value in row.items()}
    return [folded.get(name) for name in columns]


def _key(value: Any) -> Hashable:
    """Equal for equal values: 1.50 is 1.5 and the order of keys is nothing, but true is not 1 and "1" is not 1."""
    if isinstance(value, dict):
        return frozenset((name, _key(each)) for name, each in value.items())
    if isinstance(value, list):
        return ("list", *map(_key, value))
    return ("boolean", value) if isinstance(value, bool) else value


_Pairs = Iterator[tuple[int | None, int | None]]


def _pairs_in_order(old: list[_Key], new: list[_Key]) -> _Pairs:
    """Equal runs are matched first, so that one missing row does not make all later ones differ."""
    if old == new:
        yield from ((at, at) for at in range(len(old)))
        return
    # Skipping rows that are very common keeps a long test from taking quadratic time.
    for _tag, a, b, c, d in SequenceMatcher(None, old, new, autojunk=True).get_opcodes():
        yield from _likeliest(old, new, range(a, b), range(c, d))


def _pairs_in_any_order(old: list[_Key], new: list[_Key]) -> _Pairs:
    waiting: dict[_Key, list[int]] = {}
    for at in reversed(range(len(old))):
        waiting.setdefault(old[at], []).append(at)
    unmatched = []
    for at, key in enumerate(new):
        if waiting.get(key):
            yield waiting[key].pop(), at
        else:
            unmatched.append(at)
    left = sorted(at for each in waiting.values() for at in each)
    if len(left) * len(unmatched) > _MOST_PAIRS_WEIGHED:
        yield from _likeliest(old, new, left, unmatched)
        return
    for now in unmatched:
        was = max(left, key=lambda at: _shared(old[at], new[now]), default=None)
        if was is not None:
            left.remove(was)
        yield was, now
    yield from ((was, None) for was in left)


def _shared(one: _Key, other: _Key) -> int:
    return sum(a == b for a, b in zip(one, other, strict=True))


def _likeliest(old: list[_Key], new: list[_Key], left: Sequence[int], right: Sequence[int]) -> _Pairs:
    """Pairs rows in order. While one side has more, its next row is passed over if one after it fits better."""
    weighed = len(left) * len(right) <= _MOST_PAIRS_WEIGHED
    a = b = 0
    while a < len(left) and b < len(right):
        surplus = (len(left) - a) - (len(right) - b) if weighed else 0
        was, now = old[left[a]], new[right[b]]
        fit = _shared(was, now)
        if any(_shared(old[left[a + skip]], now) > fit for skip in range(1, surplus + 1)):
            yield left[a], None
            a += 1
        elif any(_shared(was, new[right[b + skip]]) > fit for skip in range(1, 1 - surplus)):
            yield None, right[b]
            b += 1
        else:
            yield left[a], right[b]
            a, b = a + 1, b + 1
    yield from ((at, None) for at in left[a:])
    yield from ((None, at) for at in right[b:])
