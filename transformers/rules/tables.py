"""Rows as records and back: text, integers and booleans as they are, every other type through its spelling."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Context, Decimal, Inexact, InvalidOperation
from types import NoneType
from typing import TYPE_CHECKING, Any

from .. import types
from ..messages import Message, _, shortened
from ..problems import RunFailed
from ..types import JSON, TEXT, Column, Type
from .paths import Path, child
from .records import Names, Records, Rows, Test
from .values import MISSING, Record, Spelled, dump_lines, dumps, exact, is_number, loads

if TYPE_CHECKING:
    import pyarrow as pa

    from ..flow import Flow

_PLAIN = {"text": str, "integer": int, "boolean": bool}
# Arrow refuses an integer that its type cannot hold.
_CONVERTED_EXACTLY: dict[str, set[type]] = {
    "integer": {int, NoneType},
    "boolean": {bool, NoneType},
    "float": {int, float, NoneType},
}
_DECIMALS = Context(prec=types.DIGITS, traps=[Inexact, InvalidOperation])
_kind_of = type


def inputs(flow: Flow, columns: Sequence[Column], names: Names) -> list[Column]:
    """The named columns, in the form that `TableRecords` reads."""
    made = []
    for column in columns:
        if names is None or column.name in names:
            flow.column(column.name)  # which records that the step uses it
            if column.type.kind in _PLAIN or column.type == JSON:
                made.append(column)
            elif column.type.is_number:
                made.append(Column(column.name, JSON, flow.let(types.as_json(column.id, column.type))))
            else:
                made.append(Column(column.name, TEXT, flow.let(types.as_text(column.id, column.type))))
    return made


class TableRecords(Records):
    """Only the cells that are asked for become Python values."""

    def __init__(self, batch: pa.RecordBatch, columns: Sequence[Column]) -> None:
        self.count = batch.num_rows
        self._arrays = {column.name: batch.column(position) for position, column in enumerate(columns)}
        self._parsed = {column.name: [MISSING] * self.count for column in columns if column.type == JSON}
        self._last: tuple[Rows, Any] = ((), None)

    def whole(self, rows: Rows, names: Names = None) -> list[Record]:
        records: list[Record] = [{} for _row in rows]
        for name in self._arrays:
            if names is None or name in names:
                for record, value in zip(records, self._cells(name, rows), strict=True):
                    if value is not None:
                        record[name] = value
        return records

    def values(self, path: Path, rows: Rows) -> list[Any]:
        own = self._cells(path.text, rows) if path.text in self._arrays else None
        if not (path.nested and path.root in self._parsed):
            return own or [None] * len(rows)
        found = self._cells(path.root, rows)
        for key in path.segments[1:]:
            found = [
                each.get(key) if type(each) is dict else None if (item := child(each, key)) is MISSING else item
                for each in found
            ]
        return [inner if each is None else each for each, inner in zip(own, found, strict=True)] if own else found

    def passing(self, path: Path, test: Test, rows: Rows) -> Rows:
        if path.text not in self._arrays or (path.nested and path.root in self._parsed):
            return super().passing(path, test, rows)
        import pyarrow as pa
        import pyarrow.compute as pc

        cells, is_json = self._taken(path.text, rows), path.text in self._parsed
        if (
            is_json or pa.types.is_integer(cells.type) or pa.types.is_boolean(cells.type)
        ):  # each distinct value is tested once
            distinct = cells.unique()
            verdicts = map(bool, map(test.holds, parsed(distinct) if is_json else distinct.to_pylist()))
            passed = distinct.filter(pa.array(list(verdicts), pa.bool_()))
            return self._rows_at(pc.indices_nonzero(pc.is_in(cells, passed)), rows)
        possible, certain = test.sieve.possible, test.sieve.certain
        at = pc.indices_nonzero(pc.match_substring_regex(cells, possible) if possible else cells.is_valid())
        if certain != possible:
            doubts = cells.take(at)
            sure = pc.match_substring_regex(doubts, certain) if certain else pa.repeat(False, len(at))
            answers = list(map(bool, map(test.passes, doubts.filter(pc.invert(sure)).to_pylist())))
            at = at.filter(pc.replace_with_mask(sure, pc.invert(sure), pa.array(answers, pa.bool_())))
        return self._rows_at(at, rows)

    def _rows_at(self, positions: pa.Array, rows: Rows) -> list[int]:
        found: list[int] = (positions if len(rows) == self.count else self._indices(rows).take(positions)).to_pylist()
        return found

    def _indices(self, rows: Rows) -> pa.Array:
        import pyarrow as pa

        if self._last[0] is not rows:
            self._last = rows, pa.array(rows, pa.int64())
        return self._last[1]

    def _taken(self, name: str, rows: Rows) -> pa.Array:
        return self._arrays[name] if len(rows) == self.count else self._arrays[name].take(self._indices(rows))

    def _cells(self, name: str, rows: Rows) -> list[Any]:
        if name not in self._parsed:
            cells: list[Any] = self._taken(name, rows).to_pylist()
            return cells
        known = self._parsed[name]
        new = [row for row in rows if known[row] is MISSING]
        values: list[Any] = parsed(self._taken(name, new)) if new else []
        for row, value in zip(new, values, strict=True):
            known[row] = value
        return values if len(new) == len(rows) else [known[row] for row in rows]


def parsed(cells: pa.Array) -> Any:
    """The values of a JSON column."""
    import pyarrow as pa
    import pyarrow.compute as pc

    whole = pa.ListArray.from_arrays([0, len(cells)], cells.fill_null("null").cast(pa.string()))
    try:
        return loads(b"[%b]" % pc.binary_join(whole, ",")[0].as_buffer())
    except ValueError as error:
        raise RunFailed(_("A JSON value cannot be read by the rules: %(cause)s", cause=str(error))) from None


def carrier(type: Type) -> Type:
    """The type in which values of this one come back from Python."""
    return type if type.kind in (*_PLAIN, "float", "json") else TEXT


def restored(column: Column, type: Type) -> str:
    return column.id if carrier(type) == type else f"TRY_CAST({column.id} AS {type.sql})"


def array_of(name: str, type: Type, values: list[Any], errors: dict[int, Message]) -> pa.Array:
    """A value that the type cannot hold exactly becomes null, with an error at its position."""
    import pyarrow as pa

    held = {"integer": pa.int64(), "boolean": pa.bool_(), "float": pa.float64()}.get(type.kind, pa.string())
    try:
        if type.kind == "text":
            return pa.array(values, held)
        if type == JSON:
            return _json_array(values)
        if {*map(_kind_of, values)} <= _CONVERTED_EXACTLY.get(type.kind, set()):
            return pa.array(values, held)
    except (OverflowError, TypeError, ValueError, RecursionError):
        pass
    cells = [None if value is None else _cell(value, type) for value in values]
    for position in [position for position, cell in enumerate(cells) if cell is MISSING]:
        cells[position] = None
        errors.setdefault(position, _unfit(name, type, values[position]))
    return pa.array(cells, held)


def _json_array(values: list[Any]) -> pa.Array:
    import pyarrow as pa
    import pyarrow.compute as pc

    lines = pc.split_pattern(pa.array([dump_lines(values)], pa.string()), "\n").flatten()[:-1]
    return pc.if_else(pc.equal(lines, "null"), None, lines)


def _cell(value: Any, type: Type) -> Any:
    kind = _kind_of(value)
    if type.kind == "float":
        if kind is int:
            return float(value) if abs(value) <= 2**53 or Spelled(str(value)).fits_float else MISSING
        if kind is str:  # a source's NaN or infinity
            return float(value) if value in ("nan", "-nan", "inf", "-inf") else MISSING
        return float(value) if kind is float or (kind is Spelled and value.fits_float) else MISSING
    if type.kind == "integer":
        return value if kind is int and -(2**63) <= value < 2**63 else MISSING
    if type.kind == "decimal":
        return dumps(value) if is_number(value) and _fits(exact(value), type.scale) else MISSING
    if type == JSON:
        try:
            return dumps(value)
        except (TypeError, ValueError, RecursionError):
            return MISSING
    return value if kind is _PLAIN.get(type.kind, str) else MISSING


def _fits(number: Decimal, scale: int) -> bool:
    """A cast would round the others, or make them null."""
    try:
        _DECIMALS.quantize(number, Decimal(1).scaleb(-scale))
    except ArithmeticError:
        return False
    return number.is_finite()


def _unfit(name: str, type: Type, value: Any) -> Message:
    shown = shortened(dumps(value)) if is_number(value) else _kind_of(value).__name__
    return _(
        "The %(type)s column “%(name)s” cannot hold %(value)s exactly. List it under “JSON columns” to keep the value.",
        type=type.label,
        name=name,
        value=shown,
    )
