"""What MySQL's and MariaDB's column types give and take."""

import csv
import re
from dataclasses import replace
from decimal import Decimal
from typing import Any

from pymysql.connections import TEXT_TYPES
from pymysql.constants import FIELD_TYPE, FLAG

from .. import types
from ..messages import _
from .shapes import Field, Slot, decimal_slot, integer_bounds, sizes

# Column comments that tell what a declaration cannot: TIMESTAMP holds only 1970 to 2038, and MySQL's JSON respells.
MARKS = {"Instant in UTC": "instant", "JSON text": "json"}
DECLARATIONS = {
    "text": "longtext",
    "integer": "bigint",
    "decimal": "decimal(38,{scale})",
    "float": "double",
    "boolean": "tinyint(1)",
    "date": "date",
    "time": "time(6)",
    "datetime": "datetime(6)",
    "instant": "datetime(6) COMMENT 'Instant in UTC'",
    "json": "longtext COMMENT 'JSON text'",
}
_BINARY_CHARACTER_SET = 63
_BITS = {"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}
_BYTES = {"tiny": 2**8 - 1, "": 2**16 - 1, "medium": 2**24 - 1, "long": None}
_MOMENTS = {"date": "date", "time": "time", "datetime": "datetime", "timestamp": "instant"}
_TYPES = {
    **dict.fromkeys([FIELD_TYPE.TINY, FIELD_TYPE.SHORT, FIELD_TYPE.INT24, FIELD_TYPE.LONG], types.INTEGER),
    **dict.fromkeys([FIELD_TYPE.LONGLONG, FIELD_TYPE.YEAR, FIELD_TYPE.BIT], types.INTEGER),
    **dict.fromkeys([FIELD_TYPE.FLOAT, FIELD_TYPE.DOUBLE], types.FLOAT),
    FIELD_TYPE.DATE: types.DATE,
    FIELD_TYPE.DATETIME: types.DATETIME,
    FIELD_TYPE.TIMESTAMP: types.INSTANT,
    FIELD_TYPE.JSON: types.JSON,
}
_NOT_FINITE = ("nan|inf", _("MySQL and MariaDB store neither NaN nor infinity."))
_LONG_JSON_NUMBER = (
    r'^(?:"(?:[^"\\]|\\.)*"|[^"])*?(?:(?:\d\.?){20}|\.\d{16}|\d(?:\d{14}\.|\.?(?:\d\.?){15}\d*[.eE]))',
    _("MySQL would round a number in this JSON."),
)


def field(described: Any, marked: str) -> Field:
    """`described` is the driver's record of a result column, and `marked` the kind that its table gives it."""
    name, code, unsigned = described.name, described.type_code, described.flags & FLAG.UNSIGNED
    if code in (FIELD_TYPE.DECIMAL, FIELD_TYPE.NEWDECIMAL):
        digits = described.length - (described.scale > 0) - (not unsigned)
        if digits <= types.DIGITS and described.scale <= types.LARGEST_SCALE:
            return Field(name, [types.decimal(described.scale)])
        places = "max(length(trim(trailing '0' from substring_index({0}, '.', -1))))" if described.scale else "0"
        finest = f"trim(trailing '.' from concat('0.', repeat('1', {places})))"
        return Field(name, [types.decimal(0), types.TEXT], ["min({0})", "max({0})", finest])
    if code == FIELD_TYPE.BIT and described.length in (1, 64):
        return Field(name, [types.BOOLEAN if described.length == 1 else types.decimal(0)])
    if code == FIELD_TYPE.TINY and described.length == 1:  # BOOLEAN is another name for this
        return Field(name, [types.BOOLEAN, types.INTEGER])
    if code == FIELD_TYPE.LONGLONG and unsigned:
        return Field(name, [types.INTEGER, types.decimal(0)])
    if code == FIELD_TYPE.TIME:  # it also holds durations, negative or longer than a day
        return Field(name, [types.TIME, types.TEXT])
    known = _TYPES.get(code, types.TEXT)
    if (known.kind, marked) in (("datetime", "instant"), ("text", "json")):
        known = types.Type(marked)
    return Field(name, [known])


def is_bytes(described: Any) -> bool:
    return described.type_code in TEXT_TYPES and described.charsetnr == _BINARY_CHARACTER_SET


def slot(name: str, declared: str, marked: str) -> Slot:
    base, size, signed = re.split(r"\W", declared)[0], sizes(declared), "unsigned" not in declared
    found = Slot(name, declared, "other")
    if base in _BITS or base == "bit":
        bounds = integer_bounds(size[0], signed=False) if base == "bit" else integer_bounds(_BITS[base], signed=signed)
        return replace(found, kind="integer", places=0, bounds=bounds)
    if base == "year":
        return replace(found, kind="integer", places=0, bounds=(Decimal(1901), Decimal(2155)))
    if base == "decimal":
        return decimal_slot(found, size[0], size[1], signed=signed)
    if base in ("float", "double"):
        places = size[1] if len(size) == 2 else None
        return replace(found, kind="float", single=base == "float", places=places, refusals=[_NOT_FINITE])
    if base in _MOMENTS:
        kind = "instant" if (base, marked) == ("datetime", "instant") else _MOMENTS[base]
        places = size[0] if size else 0
        duration = replace(found, spelling=rf"-?\d{{2,3}}:[0-5]\d:[0-5]\d(\.\d{{0,{places}}}0*)?")
        return replace(found, kind=kind, places=places, for_text=duration if base == "time" else None)
    if base in ("char", "varchar"):
        return replace(found, kind="text", characters=size[0], padded=base == "char")
    if base in ("binary", "varbinary"):
        return replace(found, kind="bytes", size=size[0], padded=base == "binary")
    if base.endswith("blob"):
        return replace(found, kind="bytes", size=_BYTES[base.removesuffix("blob")])
    if base.endswith("text"):
        return replace(found, kind="json" if marked == "json" else "text", size=_BYTES[base.removesuffix("text")])
    if base in ("enum", "set"):
        members = next(csv.reader([declared[len(base) + 1 : -1]], quotechar="'", escapechar="\\"))
        return replace(found, kind="text", choices=members) if base == "enum" else _set(found, members)
    return replace(found, kind="json", refusals=[_LONG_JSON_NUMBER]) if base == "json" else found


def _set(found: Slot, members: list[str]) -> Slot:
    """The server puts members in their declared order and letter case, and drops repeats."""
    return replace(found, kind="text", spelling="".join(f"(?:{re.escape(each)}(?:,|$))?" for each in members))
