"""SQL that lets DuckDB read a large NDJSON file where it lies.

DuckDB's parser would skip unknown keys, convert values of another type, round fractions and respell nested values.
So each line must first match a pattern which proves that none of this can happen to it.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .. import json_sql, limits
from ..context import WRONG_GUESS
from ..sql import file_literal, literal
from ..types import DIGITS, Type

_GAP = r"[ \t]*"
_STRING = r'"(?:[^"\\]|\\.)*"'
_NUMBER = r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
_INTEGER = r"0|-?(?:[1-9]\d{0,17}|[1-8]\d{18}|9[01]\d{17})"
_ANY_SCALAR = rf"{_STRING}|(?:{_NUMBER}|true|false|null)\b"
# What DuckDB writes back unchanged: short escapes, and fractions in their shortest form with at most 15 digits.
_STABLE_FRACTION = r"[1-9]\d{0,6}\.(?:0|\d{0,7}[1-9])|0\.(?:0|0{0,5}[1-9](?:\d{0,7}[1-9])?)"
_STABLE_SCALAR = rf'"(?:[^"\\]|\\["\\bfnrt])*"|(?:0|-?(?:[1-9]\d*|{_STABLE_FRACTION})|true|false|null)\b'
# Past these, the patterns outgrow the memory in which RE2 is fast.
_MOST_KEYS, _MOST_KEYS_IN_ORDER, _DEEPEST = 250, 40, 12
_STRAY, _BLANK, _STABLE, _RESPELLED = range(4)


@dataclass(frozen=True)
class InPlace:
    file: Path
    types: Mapping[str, Type]  # by key
    depth: int  # how deep the values may be nested

    @property
    def possible(self) -> bool:
        """The keys must suit a DuckDB struct. Only a float's own text shows whether it can be held exactly."""
        return (
            0 < len({key.casefold() for key in self.types}) == len(self.types) <= _MOST_KEYS
            and all(key and "\0" not in key for key in self.types)
            and all(type.kind != "float" for type in self.types.values())
            and self.depth <= _DEEPEST
        )

    def relation(self) -> str:
        """The typed values as `r0`, `r1`…. It throws on a line that the types do not cover."""
        structure = {key: "JSON" if type.kind == "json" else type.sql for key, type in self.types.items()}
        values = [f"{self._value(position, key)} AS r{position}" for position, key in enumerate(self.types)]
        routed = f"SELECT line, {self._route()} AS route FROM {self._lines()}"
        covered = f"CASE WHEN route = {_STRAY} THEN error('{WRONG_GUESS}') ELSE route <> {_BLANK} END"
        parsed = f"json_transform(line, {literal(json.dumps(structure))})"
        rows = f"SELECT *, {parsed} AS parsed FROM ({routed}) WHERE {covered}"
        # The condition has every line parsed, and so checked, even if no step needs a value from it.
        return f"(SELECT {', '.join(values)} FROM ({rows}) WHERE parsed IS NOT NULL)"

    def strays(self, limit: int) -> str:
        """A query for the first lines on which `relation` would throw."""
        route = f"CASE {self._route()} WHEN {_STRAY} THEN true WHEN {_BLANK} THEN false ELSE NOT json_valid(line) END"
        return f"SELECT line FROM {self._lines()} WHERE {route} LIMIT {limit}"

    def slow_share(self, limit: int) -> str:
        """A query for the share of the first lines that this way of reading does not pay off for."""
        first = f"SELECT * FROM {self._lines()} LIMIT {limit}"
        return f"SELECT avg(CAST({self._route()} IN ({_STRAY}, {_RESPELLED}) AS INTEGER)) FROM ({first})"

    def _lines(self) -> str:
        return (
            f"read_csv({file_literal(self.file)}, auto_detect=false, header=false, hive_partitioning=false, "
            f"compression='none', delim='\x1f\x1e\x1d', quote='', escape='', max_line_size={limits.LINE_BYTES}, "
            "columns={line: 'VARCHAR'})"
        )

    def _route(self) -> str:
        def matches(pattern: str) -> str:
            return f"regexp_full_match(line, {literal(pattern)})"

        cases = [f"WHEN line IS NULL THEN {_BLANK}"]
        if len(self.types) <= _MOST_KEYS_IN_ORDER:
            cases.append(f"WHEN {matches(self._in_order())} THEN {_STABLE}")
        cases += [
            f"WHEN {matches(_GAP)} THEN {_BLANK}",
            f"WHEN NOT json_valid(line) THEN {_STRAY}",
            f"WHEN list_unique(json_keys(line)) <> len(json_keys(line)) THEN {_STRAY}",
            f"WHEN {matches(self._in_any_order(_STABLE_SCALAR))} THEN {_STABLE}",
            f"WHEN {matches(self._in_any_order(_ANY_SCALAR))} THEN {_RESPELLED}",
        ]
        return f"CASE {' '.join(cases)} ELSE {_STRAY} END"

    def _in_order(self) -> str:
        """The quickest test, since keys in a fixed order cannot repeat."""
        members = [_member([key], self._pattern(type, _STABLE_SCALAR)) for key, type in self.types.items()]
        return _object("".join(f"(?:{member})?" for member in members))

    def _in_any_order(self, scalar: str) -> str:
        keys: dict[Type, list[str]] = {}
        for key, type in self.types.items():
            keys.setdefault(type, []).append(key)
        return _object(f"(?:{'|'.join(_member(each, self._pattern(type, scalar)) for type, each in keys.items())})*")

    def _pattern(self, type: Type, scalar: str) -> str:
        if type.kind == "json":
            return _nested(scalar, self.depth)
        if type.kind == "decimal":
            return rf"null|-?\d{{1,{DIGITS - type.scale}}}" + rf"(?:\.\d{{1,{type.scale}}})?" * bool(type.scale)
        known = {"text": _STRING, "integer": _INTEGER, "boolean": "true|false"}
        return "null" if type.blank else f"null|{known[type.kind]}"

    def _value(self, position: int, key: str) -> str:
        parsed = f"struct_extract_at(parsed, {position + 1})"
        if self.types[key].kind != "json":
            return parsed
        value = _nested(_ANY_SCALAR, self.depth)
        others = rf"(?:{_GAP}{_STRING}{_GAP}:{_GAP}(?:{value}){_GAP},)*?"
        pattern = rf"^{_GAP}\{{{others}{_GAP}(?:{_key(key)}){_GAP}:{_GAP}({value})"
        written = json_sql.compact(f"regexp_extract(line, {literal(pattern)}, 1)")
        text = f"nullif(CAST({parsed} AS VARCHAR), 'null')"
        return f"CASE WHEN route = {_RESPELLED} AND {text} IS NOT NULL THEN {written} ELSE {text} END"


# In these patterns a comma is optional before a value and never follows one. The parser refuses what that lets pass.


def _object(members: str) -> str:
    return rf"{_GAP}\{{{_GAP}{members}\}}{_GAP}"


def _member(keys: list[str], value: str) -> str:
    return f"(?:,{_GAP})?(?:{'|'.join(map(_key, keys))}){_GAP}:{_GAP}(?:{value}){_GAP}"


def _key(key: str) -> str:
    return "|".join(sorted({re.escape(json.dumps(key, ensure_ascii=escaped)) for escaped in (True, False)}))


def _nested(scalar: str, depth: int) -> str:
    pattern = scalar
    for _level in range(depth):
        pattern = rf"{scalar}|[\[{{]{_GAP}(?:(?:[,:]{_GAP})?(?:{pattern}){_GAP})*[\]}}]"
    return pattern
