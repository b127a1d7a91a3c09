"""SQL that lets DuckDB read a large NDJSON file where it lies.

DuckDB's parser would skip unknown keys, convert values of another type, round fractions and respell nested values.
So each line must first match a pattern which proves that none of this can happen to it. Floats, and nested values that
would be respelled, are cut from the line as they are written.
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from .. import json_sql
from ..context import WRONG_GUESS
from ..sql import literal, literals, read_csv
from ..types import DIGITS, FLOAT, Type
from . import spellings

_GAP = r"[ \t]*"
_STRING = r'"(?:[^"\\]|\\.)*"'
_NUMBER = r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
_INTEGER = r"0|-?(?:[1-9]\d{0,17}|[1-8]\d{18}|9[01]\d{17})"
_ANY_SCALAR = rf"{_STRING}|(?:{_NUMBER}|true|false|null)\b"
# What DuckDB writes back unchanged: short escapes, and fractions in their shortest form with at most 15 digits.
_STABLE_FRACTION = r"[1-9]\d{0,6}\.(?:0|\d{0,7}[1-9])|0\.(?:0|0{0,5}[1-9](?:\d{0,7}[1-9])?)"
_STABLE_SCALAR = rf'"(?:[^"\\]|\\["\\bfnrt])*"|(?:0|-?(?:[1-9]\d*|{_STABLE_FRACTION})|true|false|null)\b'
# Past these, the patterns outgrow the memory in which RE2 is fast.
_MOST_KEYS, _MOST_KEYS_IN_ORDER, _DEEPEST = 500, 40, 12
_MOST_CUT = 32  # each value that is cut from a line costs a search of it
_PLAIN_KEY = re.compile(r"[-. $@/\w]*\w", re.ASCII)  # it has one spelling, which cannot overlap itself in a line
_STRAY, _BLANK, _STABLE, _RESPELLED = range(4)


@dataclass(frozen=True)
class InPlace:
    file: Path
    types: Mapping[str, Type]  # by key
    depth: int  # how deep the values may be nested

    @property
    def possible(self) -> bool:
        """The keys must suit a DuckDB struct."""
        return (
            0 < len({key.casefold() for key in self.types}) == len(self.types) <= _MOST_KEYS
            and all(key and "\0" not in key for key in self.types)
            and len(self._positions("float")) <= _MOST_CUT
            and self.depth <= _DEEPEST
        )

    def relation(self) -> str:
        """The typed values as `r0`, `r1`…. It throws on a line that the types do not cover."""
        alarm = f"error('{WRONG_GUESS}')"
        values = [f"{self._value(at, type, alarm)} AS r{at}" for at, type in enumerate(self.types.values())]
        covered = f"CASE WHEN route = {_STRAY} THEN {alarm} ELSE route <> {_BLANK} END"
        # The condition has every line parsed, and so checked, even if no step needs a value from it.
        rows = f"SELECT * FROM (SELECT *, {self._parsed()} AS parsed FROM ({self._routed()}) WHERE {covered})"
        return f"(SELECT {', '.join(values)} FROM ({self._with_written(f'{rows} WHERE parsed IS NOT NULL')}))"

    def strays(self, limit: int, *, thorough: bool) -> str:
        """A query for the first lines on which `relation` would throw. Only if `thorough` does it find every kind."""
        rows, tests = self._routed(), [f"WHEN route = {_STRAY} THEN true", f"WHEN route = {_BLANK} THEN false"]
        tests += ["WHEN NOT json_valid(line) THEN true"] * thorough
        if thorough and (floats := self._positions("float")):
            parsed = f"CASE WHEN route >= {_STABLE} AND json_valid(line) THEN {self._parsed()} END"
            rows = self._with_written(f"SELECT *, {parsed} AS parsed FROM ({rows})")
            tests += [f"WHEN w{at} IS NOT NULL AND {_as_float(f'w{at}')} IS NULL THEN true" for at in floats]
        return f"SELECT line FROM ({rows}) WHERE CASE {' '.join(tests)} END LIMIT {limit}"

    def slow_share(self, limit: int) -> str:
        """A query for the share of the first lines that this way of reading does not pay off for."""
        first = f"SELECT * FROM {self._lines()} LIMIT {limit}"
        slow = (_STRAY, _RESPELLED if len(self._positions("json")) > _MOST_CUT else _STRAY)
        return f"SELECT avg(CAST({self._route()} IN {slow} AS INTEGER)) FROM ({first})"

    def _positions(self, kind: str) -> list[int]:
        return [at for at, type in enumerate(self.types.values()) if type.kind == kind]

    def _lines(self) -> str:
        return read_csv(self.file, ["line"], "delim='\x1f\x1e\x1d', quote='', escape=''")

    def _routed(self) -> str:
        return f"SELECT line, {self._route()} AS route FROM {self._lines()}"

    def _parsed(self) -> str:
        structure = {key: "JSON" if type.kind in ("json", "float") else type.sql for key, type in self.types.items()}
        return f"json_transform(line, {literal(json.dumps(structure))})"

    def _route(self) -> str:
        def cases(pattern: Callable[[str], str]) -> list[str]:
            routes = {_STABLE: _STABLE_SCALAR} | ({_RESPELLED: _ANY_SCALAR} if self._positions("json") else {})
            return [f"WHEN {_matches(pattern(scalar))} THEN {route}" for route, scalar in routes.items()]

        # Counting the distinct keys is slow, and most lines have them all, in the same order.
        usual = f"json_keys(line) = [{literals(self.types)}]"
        repeats = f"CASE WHEN {usual} THEN false ELSE list_unique(json_keys(line)) <> len(json_keys(line)) END"
        found = [
            f"WHEN line IS NULL THEN {_BLANK}",
            *(cases(self._in_order) if len(self.types) <= _MOST_KEYS_IN_ORDER else ()),
            f"WHEN {_matches(_GAP)} THEN {_BLANK}",
            f"WHEN coalesce(TRY({repeats}), true) THEN {_STRAY}",
            *cases(self._in_any_order),
        ]
        return f"CASE {' '.join(found)} ELSE {_STRAY} END"

    def _in_order(self, scalar: str) -> str:
        """The quickest test, since keys in a fixed order cannot repeat."""
        members = [_member([key], self._pattern(type, scalar)) for key, type in self.types.items()]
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
        known = {"text": _STRING, "integer": _INTEGER, "float": _NUMBER, "boolean": "true|false"}
        return "null" if type.blank else f"null|{known[type.kind]}"

    def _with_written(self, rows: str) -> str:
        """Adds floats and nested values as DuckDB prints them (`p0`…) and, if that may differ, as written (`w0`…)."""
        printed, splits, rests, values = ["*"], ["*"], ["*"], ["*"]
        for at, (key, type) in enumerate(self.types.items()):
            if type.kind in ("json", "float"):
                printed.append(f"nullif(CAST(struct_extract_at(parsed, {at + 1}) AS VARCHAR), 'null') AS p{at}")
                wanted = f"route = {_RESPELLED} AND " * (type.kind == "json") + f"p{at} IS NOT NULL"
                line = f"CASE WHEN {wanted} THEN line END"
                splits.append(f"string_split({line}, {literal(self._sought(key))}) AS s{at}")
                rests.append(f"{self._after(key, f's{at}')} AS a{at}")
                values.append(f"{self._first_value(at, type)} AS w{at}")
        for items in (printed, splits, rests, values):
            rows = f"SELECT {', '.join(items)} FROM ({rows})"
        return rows

    def _sought(self, key: str) -> str:
        """A search stops at each character like its first, so the opening quote is left out if that is as clear."""
        return json.dumps(key)[sum(each.endswith(key) for each in self.types) == 1 :]

    def _first_value(self, at: int, type: Type) -> str:
        rest, shown = f"a{at}", f"p{at}"
        if type.kind == "float":
            # DuckDB prints a float in its shortest spelling, and passes on only integers and what overflows.
            is_float = f"(contains({shown}, '.') OR contains({shown}, 'e')) AND isfinite(TRY_CAST({shown} AS DOUBLE))"
            written = [f"starts_with({rest}, '{colon}' || {shown} || '{end}')" for colon in (":", ": ") for end in ",}"]
            # The line's pattern has shown that only a colon stands before the number.
            cut = f"regexp_extract({rest}, {literal(_NUMBER)})"
            return f"CASE WHEN {is_float} AND ({' OR '.join(written)}) THEN NULL ELSE {cut} END"
        start = literal(f"^{_GAP}:{_GAP}(?:{_nested(_ANY_SCALAR, self.depth)})")
        return f"ltrim(regexp_extract({rest}, {start}), ' \t:')"

    def _after(self, key: str, pieces: str) -> str:
        """SQL for what follows the key. `pieces` is the line, split wherever the key's text occurs in it."""
        others = rf"(?:{_GAP}{_STRING}{_GAP}:{_GAP}(?:{_nested(_ANY_SCALAR, self.depth)}){_GAP},)*?"
        skipped = literal(rf"^{_GAP}\{{{others}{_GAP}(?:{_key(key)})")
        once = f"WHEN len({pieces}) = 2 THEN {pieces}[2]" if _PLAIN_KEY.fullmatch(key) else ""
        return f"CASE {once} WHEN {pieces} IS NOT NULL THEN regexp_replace(line, {skipped}, '') END"

    def _value(self, at: int, type: Type, alarm: str) -> str:
        if type.kind == "float":
            checked = f"coalesce({_as_float(f'w{at}')}, {alarm})"
            return f"CASE WHEN w{at} IS NULL THEN CAST(p{at} AS DOUBLE) ELSE {checked} END"
        if type.kind == "json":
            return f"CASE WHEN w{at} IS NULL THEN p{at} ELSE {json_sql.compact(f'w{at}')} END"
        return f"struct_extract_at(parsed, {at + 1})"


def _as_float(text: str) -> str:
    return spellings.standard("float").read(text, FLOAT)


def _matches(pattern: str) -> str:
    return f"regexp_full_match(line, {literal(pattern)})"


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
