"""A column of spreadsheet cells as text. Numbers, dates and booleans are kept apart from the cells that hold text."""

import datetime
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CellError

from ..types import BOOLEAN, DATE, DATETIME, DIGITS, FLOAT, INTEGER, TEXT, TIME, Type, decimal

_SHOWN_DIGITS = 15  # Excel shows no more, and what lies beyond is the noise of binary fractions
_EXACT_UP_TO = 2**53
_MOST_PLACES = 20  # a column with smaller numbers is of a scientific kind, and would leave a product no digits
_SAMPLE = 1_000
_TYPES = {bool: BOOLEAN, datetime.date: DATE, datetime.datetime: DATETIME, datetime.time: TIME}
_NUMBERS = {int, float}
_TEXTS = {str, CellError, datetime.timedelta}


def spelled(cell: Any) -> str:
    kind = type(cell)
    if kind is float:
        text = f"{cell:.0f}" if cell.is_integer() and abs(cell) <= _EXACT_UP_TO else f"{cell:.{_SHOWN_DIGITS}g}"
        return f"{Decimal(text):f}" if "e" in text and 1e-37 <= abs(cell) < 1e38 else "0" if text == "-0" else text
    if kind is bool:
        return "true" if cell else "false"
    if kind in (datetime.datetime, datetime.time):
        return str(cell.isoformat().rstrip("0") if cell.microsecond else cell.isoformat())
    if kind is datetime.timedelta:
        hours, rest = divmod(abs(cell), datetime.timedelta(hours=1))
        return f"{'-' * (cell.days < 0)}{hours:02}{spelled((datetime.datetime.min + rest).time())[2:]}"
    return "" if cell is None else cell.value if kind is CellError else str(cell)


@dataclass
class CellColumn:
    """What is known of a column from all its cells so far."""

    kinds: set[type] = field(default_factory=set)  # of the cells that are not text
    places: int = 0
    largest: float = 0
    texts: dict[str, None] = field(default_factory=dict)  # a sample of each
    values: dict[str, None] = field(default_factory=dict)

    @property
    def value_type(self) -> Type | None:
        """The type that holds every cell that is not text, if there are any."""
        if not self.kinds:
            return None
        if self.kinds <= _NUMBERS:
            if not self.places and self.largest < 2**63:
                return INTEGER
            fits = self.places <= _MOST_PLACES and self.largest < 10 ** (DIGITS - self.places)
            return decimal(self.places) if fits else FLOAT
        if self.kinds == {datetime.date, datetime.datetime}:  # the library gives midnight as a date
            return DATETIME
        return _TYPES[next(iter(self.kinds))] if len(self.kinds) == 1 else TEXT

    def split(self, cells: Sequence[Any], nulls: Sequence[str]) -> tuple[pa.Array, pa.Array]:
        """Take in more cells, and return those that are text and the others, each null where the other is not."""
        nothing = pa.nulls(len(cells), pa.string())
        if self.texts and not self.kinds:
            with suppress(pa.ArrowTypeError):  # Arrow notices a cell of another kind at no cost
                return self._texts(pa.array(cells, pa.string()), nulls), nothing
        kinds = set(map(type, cells)) - {type(None)}
        texts, values = nothing, nothing
        if kinds & _TEXTS:
            own = cells if kinds == {str} else [spelled(cell) if type(cell) in _TEXTS else None for cell in cells]
            texts = self._texts(pa.array(own, pa.string()), nulls)
        if others := kinds - _TEXTS:
            own = cells if others == kinds else [None if type(cell) in _TEXTS else cell for cell in cells]
            values = self._values(own, others, nulls)
        return texts, values

    def _texts(self, texts: pa.Array, nulls: Sequence[str]) -> pa.Array:
        if (empty := pc.equal(texts, "")).true_count:
            texts = pc.if_else(empty, None, texts)
        texts = _without(texts, nulls)
        if len(self.texts) < _SAMPLE:
            found = pc.unique(pc.ascii_trim(pc.unique(texts), " ")).drop_null()[:_SAMPLE].to_pylist()
            self.texts |= dict.fromkeys(filter(None, found))
        return texts

    def _values(self, cells: Sequence[Any], kinds: set[type], nulls: Sequence[str]) -> pa.Array:
        if kinds == {float}:
            values = _numbers(cells)
        elif kinds in ({bool}, {datetime.date}):
            values = pa.array(cells, pa.bool_() if bool in kinds else pa.date32()).cast(pa.string())
        else:
            values = pa.array([None if cell is None else spelled(cell) for cell in cells], pa.string())
        values = _without(values, nulls)
        if values.null_count == len(values):
            return values
        self.kinds |= kinds
        if kinds <= _NUMBERS:
            self._measure(values)
        if len(self.values) < _SAMPLE:
            self.values |= dict.fromkeys(values.drop_null()[:_SAMPLE].to_pylist())
        return values

    def _measure(self, numbers: pa.Array) -> None:
        sizes = pc.abs(numbers.cast(pa.float64()))
        point = pc.find_substring(numbers, ".")
        places = pc.max(pc.subtract(pc.binary_length(numbers), point).filter(pc.greater(point, 0))).as_py() or 1
        unspellable = pc.any(pc.or_(pc.match_substring(numbers, "e"), pc.is_nan(sizes))).as_py()
        self.places = max(self.places, DIGITS if unspellable else places - 1)
        self.largest = max(self.largest, pc.max(sizes).as_py())


def _numbers(cells: Sequence[float | None]) -> pa.Array:
    """As `spelled`, which is only called for the numbers that Arrow would spell otherwise."""
    numbers = pa.array(cells, pa.float64())
    if pc.all(
        pc.and_(pc.equal(pc.trunc(numbers), numbers), pc.less_equal(pc.abs(numbers), float(_EXACT_UP_TO)))
    ).as_py():
        return numbers.cast(pa.int64()).cast(pa.string())
    texts = numbers.cast(pa.string())
    odd = pc.or_(pc.greater(pc.binary_length(texts), _SHOWN_DIGITS), pc.match_substring(texts, "e"))
    odd = pc.or_(odd, pc.equal(texts, "-0")).fill_null(False)
    respelled = [spelled(cells[at]) for at in pc.indices_nonzero(odd).to_pylist()]
    return pc.replace_with_mask(texts, odd, pa.array(respelled, pa.string())) if respelled else texts


def _without(texts: pa.Array, nulls: Sequence[str]) -> pa.Array:
    return pc.if_else(pc.is_in(pc.ascii_trim(texts, " "), pa.array(nulls)), None, texts) if nulls else texts
