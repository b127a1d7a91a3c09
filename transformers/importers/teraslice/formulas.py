"""Formulas that treat a column as Teraslice treats a field: any value fits, and 1 is not "1"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ...document import to_json
from ...messages import _, shortened
from ...problems import invalid
from ...sql import identifier, literal
from ...types import Column
from .draft import field_in


@dataclass(frozen=True)
class Value:
    formula: str
    kind: str  # a type's kind, but `number` for all three kinds of them, and `null` for no value at all


NULL = Value("NULL", "null")


def constant(value: Any) -> Value:
    if value is None:
        return NULL
    if isinstance(value, str):
        return Value(literal(value), "text")
    if isinstance(value, bool):
        return Value(to_json(value), "boolean")
    if isinstance(value, int | Decimal) and abs(Decimal(value).adjusted()) < 18:
        return Value(f"{Decimal(value):f}", "number")
    return Value(f"CAST({literal(to_json(value))} AS JSON)", "json")


def of_column(column: Column | None) -> Value:
    if column is None:
        return NULL
    return Value(identifier(column.name), "number" if column.type.is_number else column.type.kind)


def at_path(columns: Sequence[Column], path: str) -> Value:
    """A field, or what a dotted path leads to."""
    if column := field_in(columns, path):
        return of_column(column)
    first, *rest = re.sub(r"\[(\d+)\]", r".\1", path).split(".")
    if not rest or (outer := of_column(field_in(columns, first))).kind != "json":
        return NULL
    steps = "".join(f"[{each}]" if re.fullmatch("[0-9]+", each) else f".{to_json(each)}" for each in rest)
    return Value(f"json_query({outer.formula}, {literal('$' + steps)})", "json")


def alike(*values: Value) -> list[str]:
    """The values in one type, which is JSON if they differ."""
    if len({each.kind for each in values} - {"null"}) <= 1:
        return [each.formula for each in values]
    return [each.formula if each.kind in ("json", "null") else f"to_json({each.formula})" for each in values]


def is_among(value: Value, wanted: Sequence[Any]) -> str:
    scalars = [constant(each) for each in wanted if each is not None and not isinstance(each, list | dict)]
    if value.kind == "json":
        options = [alike(each, value)[0] for each in scalars]
    else:
        options = [each.formula for each in scalars if each.kind == value.kind]
    conditions = [f"{value.formula} IN ({', '.join(options)})"] if options else []
    return " OR ".join(conditions + [f"{value.formula} IS NULL"] * (None in wanted)) or "false"


def split_regex(text: Any, setting: str) -> tuple[str, str]:
    """The pattern of `/pattern/flags`, and those flags that change what matches."""
    if not (match := re.fullmatch(r"/(.+)/([gimsu]*)", str(text), re.DOTALL)):
        raise invalid(_("“%(value)s” is not written like /pattern/flags.", value=shortened(str(text))), setting)
    return match[1], "".join(flag for flag in "ims" if flag in match[2])
