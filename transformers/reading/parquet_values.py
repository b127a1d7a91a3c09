"""How a value of each type that DuckDB finds in Parquet becomes one of the ten types."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .. import json_sql, types
from ..messages import Message, _
from ..sql import is_id, literal
from ..types import Type, as_json, as_text

_INTEGERS = {"tinyint", "smallint", "integer", "bigint", "utinyint", "usmallint", "uinteger"}
_INT96 = 'STRUCT(date DATE, "time" TIME_NS)'  # how DuckDB hands over the timestamps of Spark, Hive and Impala
_BYTES = {"base64": "to_base64({})", "hex": "lower(hex({}))", "text": "TRY(decode({}))"}
YEARS = _("The year is not between 1 and 9999. Pin the column as text to keep it.")
_NANOSECONDS = _("The time is finer than a microsecond. Pin the column as text to keep every digit.")
_PLACES = _("The number has more digits than a decimal holds. Pin the column as text to keep them.")
_NOT_JSON = _("The value is not valid JSON. Pin the column as text to keep it.")
_NOT_TEXT = _("The bytes are not UTF-8 text. Read them as Base64 instead.")


@dataclass(frozen=True)
class Value:
    type: Type
    sql: str
    text: str  # SQL that spells the value without loss, even where the type cannot hold it
    faults: tuple[tuple[str, Message], ...] = ()

    @property
    def json(self) -> str:
        if not self.faults:
            return as_json(self.sql, self.type)
        if self.type.kind == "json":
            return f"CASE WHEN {self.faults[0][0]} THEN {as_json(self.text, types.TEXT)} ELSE {self.sql} END"
        return self.text if self.type.is_number else as_json(self.text, types.TEXT)


def plain(sql: str, type: Type) -> Value:
    return Value(type, sql, as_text(sql, type))


def widened(value: Value, type: Type) -> Value:
    """The number in a type that other files need for the same column."""
    cast = f"TRY_CAST({value.text if type.kind == 'float' else value.sql} AS {type.sql})"
    lost = f"TRY_CAST({cast} AS {value.type.sql}) IS DISTINCT FROM {value.sql}"
    reason = _("Other files make this column %(type)s, which cannot hold the number.", type=type.label)
    return Value(type, cast, value.text, (*value.faults, (lost, reason)))


@dataclass(frozen=True)
class Converter:
    binary: str
    int96: bool
    real_names: Callable[[Sequence[str]], Sequence[str]]  # of a struct's fields, which DuckDB may have changed
    shared: dict[str, str] = field(default_factory=dict)  # SQL to compute only once, and the id that values call it

    def value(self, sql: str, stored: Any, level: int = 0) -> Value:
        kind = stored.id
        if self.int96 and str(stored) == _INT96:
            date, time = self.value(f"({sql}).date", stored.children[0][1]), _time(f'({sql})."time"')
            text = f"({date.text} || 'T' || {time.text})"
            return Value(types.DATETIME, f"TRY({date.sql} + {time.sql})", text, date.faults + time.faults)
        if kind in ("struct", "list", "map"):
            return plain(self._nested(sql, stored, level), types.JSON)
        if kind in _INTEGERS:
            return plain(f"CAST({sql} AS BIGINT)", types.INTEGER)
        if kind in ("ubigint", "decimal"):
            return _decimal(sql, dict(stored.children)["scale"] if kind == "decimal" else 0)
        if kind == "float":  # by its shortest spelling, so that 0.1 does not become 0.10000000149011612
            return plain(f"CAST(CAST({sql} AS VARCHAR) AS DOUBLE)", types.FLOAT)
        if kind in ("double", "boolean"):
            return plain(sql, types.FLOAT if kind == "double" else types.BOOLEAN)
        if kind == "date" or kind.startswith("timestamp"):
            return _moment(sql, kind)
        if kind.startswith("time"):
            return _time(sql) if kind == "time_ns" else plain(f"CAST({sql} AS TIME)", types.TIME)
        if kind == "blob":
            return self._bytes(sql)
        if kind == "variant" or str(stored) == "JSON":
            return self._json(sql)
        return plain(f"CAST({sql} AS VARCHAR)", types.BLANK if kind == "null" else types.TEXT)

    def _json(self, sql: str) -> Value:
        """DuckDB's reader has refused all that it does not take for JSON."""
        text = f"CAST(CAST({sql} AS JSON) AS VARCHAR)"
        tidy = json_sql.is_tidy(text)
        if is_id(sql):
            tidy = self.shared.setdefault(tidy, f"q{len(self.shared)}")
        failed = f"CASE WHEN {tidy} THEN false ELSE NOT {json_sql.is_valid(text)} END"
        value = f"nullif(CASE WHEN {tidy} THEN {text} ELSE {json_sql.compact(text)} END, 'null')"
        return Value(types.JSON, value, text, ((failed, _NOT_JSON),))

    def _bytes(self, sql: str) -> Value:
        text = _BYTES[self.binary].format(sql)
        if self.binary != "text":
            return plain(text, types.TEXT)
        failed = f"({sql} IS NOT NULL AND {text} IS NULL)"
        return Value(types.TEXT, text, f"coalesce({text}, CAST({sql} AS VARCHAR))", ((failed, _NOT_TEXT),))

    def _nested(self, sql: str, stored: Any, level: int) -> str:
        def inner(sql: str, stored: Any) -> str:
            return f"coalesce({self.value(sql, stored, level + 1).json}, 'null')"

        names, children = zip(*stored.children, strict=True)
        if stored.id == "struct":
            members = [
                f"{literal(',' * bool(at) + json.dumps(name, ensure_ascii=False) + ':')}, "
                + inner(f"struct_extract_at({sql}, {at + 1})", child)
                for at, (name, child) in enumerate(zip(self.real_names(names), children, strict=True))
            ]
            return f"CASE WHEN {sql} IS NOT NULL THEN concat('{{', {', '.join(members)}, '}}') END"
        item = f"item_{level}"
        if stored.id == "list":
            brackets, entry = "[]", inner(item, children[0])
        else:
            key = as_json(self.value(f"({item}).key", children[0], level + 1).text, types.TEXT)
            brackets, sql, entry = (
                "{}",
                f"map_entries({sql})",
                f"{key} || ':' || {inner(f'({item}).value', children[1])}",
            )
        entries = f"array_to_string(list_transform({sql}, lambda {item}: {entry}), ',')"
        return f"('{brackets[0]}' || {entries} || '{brackets[1]}')"


def _decimal(sql: str, scale: int) -> Value:
    type = types.decimal(min(scale, types.LARGEST_SCALE))
    cast = f"CAST({sql} AS {type.sql})"
    if scale == type.scale:
        return plain(cast, type)
    text = f"replace(CAST({sql} AS VARCHAR), '.', '0.')"  # DuckDB leaves out the zero at this scale
    return Value(type, cast, text, ((f"NOT ends_with({text}, '0')", _PLACES),))


def _time(sql: str) -> Value:
    return Value(types.TIME, f"CAST({sql} AS TIME)", f"CAST({sql} AS VARCHAR)", (_finer(sql),))


def _finer(sql: str) -> tuple[str, Message]:
    return f"epoch_ns({sql}) % 1000 <> 0", _NANOSECONDS


def _moment(sql: str, kind: str) -> Value:
    type = types.DATE if kind == "date" else types.INSTANT if "tz" in kind or "zone" in kind else types.DATETIME
    if kind.endswith("_ns"):
        text = as_text(f"make_timestamp_ns(epoch_ns({sql}))", type)
        text = f"CASE WHEN epoch_ns({sql}) IS NULL THEN CAST({sql} AS VARCHAR) ELSE {text} END"
        endless = f"({sql} IS NOT NULL AND epoch_ns({sql}) IS NULL)", YEARS
        return Value(type, f"make_timestamp(epoch_ns({sql}) // 1000)", text, (_finer(sql), endless))
    value = f"make_timestamp(epoch_us({sql}))" if type == types.INSTANT else f"CAST({sql} AS {type.sql})"
    last = "9999-12-31" if kind == "date" else "9999-12-31 23:59:59.999999"
    outside = f"{sql} NOT BETWEEN '0001-01-01' AND '{last}'"
    text = f"CASE WHEN {outside} THEN CAST({sql} AS VARCHAR) ELSE {as_text(value, type)} END"
    return Value(type, value, text, ((outside, YEARS),))
