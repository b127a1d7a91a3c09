"""How values travel to an engine and back.

A column is a JSON array. Text, booleans, integers and floats are themselves, and every other type is a string that
holds its usual spelling, as are the floats `nan`, `inf` and `-inf`. A returned integer may be such a string too.
A returned column of nothing but strings may be one string, joined by `SEPARATOR`, which is quicker to write and read.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from ..types import TEXT, Column, Type, as_json, as_text
from .interface import Part

SEPARATOR = "\x7f"
_PIECE_BYTES = 4 * 1024**2
_NATIVE: dict[str, tuple[type, str]] = {
    "integer": (int, "int64"),
    "float": (float, "float64"),
    "boolean": (bool, "bool"),
}


class Failure(msgspec.Struct):
    row: int | None  # a position in the batch; null in the start and end scripts
    part: Part
    line: int  # 0 if the script ran to its end
    # `raised` is the script's own error. The others refuse the value `detail` for `column`.
    cause: Literal["raised", "type", "places", "inexact", "unknown", "status"]
    detail: str
    column: str = ""


class Added(msgspec.Struct):
    """A row from `step.putRow`. It comes just before the row that was being worked on."""

    row: int | None
    outputs: list[Any]
    inputs: dict[int, Any]  # by position, those that it changes and that no output replaces


class Reply(msgspec.Struct):
    columns: list[msgspec.Raw] = []  # for each output, a value for each row before `stopped_at`
    skipped: list[int] = []
    failures: list[Failure] = []
    added: list[Added] = []
    logs: list[str] = []
    stop: Literal["abort", "error"] | None = None
    stopped_at: int | None = None


def entry_sql(column: Column) -> str:
    """A value's JSON and a comma, so that the bytes of an Arrow column are the inside of a JSON array as they lie."""
    if column.type.kind in ("decimal", "json"):
        json = as_json(as_text(column.id, column.type), TEXT)
    else:
        json = as_json(column.id, column.type)
    return f"(coalesce({json}, 'null') || ',')"


def _entries(array: pa.Array) -> memoryview:
    _nulls, offsets, data = array.buffers()
    ends = memoryview(offsets).cast("B").cast("q" if array.type == pa.large_string() else "i")
    return memoryview(data)[ends[array.offset] : ends[array.offset + len(array)] - 1]


def batch_text(columns: Sequence[pa.Array]) -> str:
    return "\n".join(f"[{str(_entries(column), 'utf-8') if len(column) else ''}]" for column in columns)


def pieces(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """The batch in parts that are small beside an engine's memory."""
    if batch.num_rows > 1 and sum(len(_entries(column)) for column in batch.columns) > _PIECE_BYTES:
        yield from pieces(batch.slice(0, batch.num_rows // 2))
        yield from pieces(batch.slice(batch.num_rows // 2))
    elif batch.num_rows:
        yield batch


def returned_type(type: Type) -> Type:
    """The type in which an output arrives."""
    return Type(type.kind) if type.kind in _NATIVE else TEXT


def _list_of(kind: str) -> Any:
    return list[_NATIVE.get(kind, (str,))[0] | None]  # type: ignore[misc]


def read_column(json: msgspec.Raw, kind: str) -> pa.Array:
    values = msgspec.json.decode(json, type=_list_of(kind) | str, strict=kind != "integer")
    if not isinstance(values, str):
        return to_array(values, kind)
    return pc.split_pattern(to_array([values], kind), SEPARATOR).values


def checked_values(values: list[Any], kind: str) -> list[Any]:
    checked: list[Any] = msgspec.convert(values, _list_of(kind), strict=kind != "integer")
    return checked


def to_array(values: Sequence[Any], kind: str) -> pa.Array:
    return pa.array(values, pa.type_for_alias(_NATIVE[kind][1] if kind in _NATIVE else "string"))


def sparse(values: Mapping[int, Any], otherwise: object, count: int, kind: str) -> pa.Array:
    """An array with the same value in all but the given positions."""
    if values:
        return to_array([values.get(at, otherwise) for at in range(count)], kind)
    return pa.repeat(to_array([otherwise], kind)[0], count)


def joined(arrays: Sequence[pa.Array]) -> pa.Array:
    return arrays[0] if not any(map(len, arrays[1:])) else pa.concat_arrays(arrays)
