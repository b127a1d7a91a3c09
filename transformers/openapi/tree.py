"""The fields of a response as a tree, from its schema or from real answers."""

from __future__ import annotations

import json
import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, TypeVar

from ..formulas.arithmetic import QUOTIENT_PLACES
from ..types import DIGITS
from .shapes import Shape, json_type

MOST_FIELDS = 1_500
_DEEPEST = 12
_ITEMS_READ = 100
_KINDS = {"string": "text", "integer": "integer", "number": "decimal", "boolean": "boolean"}
_FORMATS = {("string", "date"): "date", ("number", "float"): "float", ("number", "double"): "float"}

Source = TypeVar("Source")


@dataclass
class Node:
    """A list's children are the members of its items, or one nameless node for plain items. Their paths hold `[*]`."""

    name: str
    path: str
    kind: str = "json"  # the type of a column that holds it
    item_kind: str = ""  # set for a list
    help: str = ""
    children: list[Node] = field(default_factory=list)
    is_cut: bool = False  # it has members that the tree leaves out


def from_schema(shape: Shape) -> Node:
    start: _Placed = (shape, ())
    return _grow(start, _describe_schema)


def from_answers(answers: Sequence[Any]) -> Node:
    return _grow(list(answers), _describe_values)


def _grow(source: Source, describe: Callable[[Node, Source], dict[str, Source]]) -> Node:
    """Level by level, so that a limit costs only the deepest fields."""
    root = Node("", "$")
    waiting, count = deque([(root, source, 0)]), 0
    while waiting:
        node, source, depth = waiting.popleft()
        members = describe(node, source)
        room = MOST_FIELDS - count if depth < _DEEPEST else 0
        node.is_cut |= len(members) > room
        for name, member in list(members.items())[:room]:
            node.children.append(Node(name, node.path + ("[*]" if node.item_kind else "") + _selector(name)))
            waiting.append((node.children[-1], member, depth + 1))
            count += 1
        if node.item_kind not in ("", "json"):
            node.children.append(Node("", node.path + "[*]", node.item_kind))
    return root


def _selector(name: str) -> str:
    return f".{name}" if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else f"[{json.dumps(name, ensure_ascii=False)}]"


def _common(kinds: set[str]) -> str:
    """The column type that holds all of these without loss."""
    if len(kinds) == 1:
        return next(iter(kinds))
    if kinds and kinds <= {"integer", "decimal", "float"}:
        return "float" if "float" in kinds else "decimal"
    return "text" if kinds and "json" not in kinds else "json"


def _schema_kind(shape: Shape) -> str:
    forms = {(each.type, str(each.get("format"))) for each in shape.variants if each.type != "null"}
    return _common({_FORMATS.get(form) or _KINDS.get(form[0], "json") for form in forms})


_Placed = tuple[Shape, tuple[frozenset[int], ...]]


def _describe_schema(node: Node, source: _Placed) -> dict[str, _Placed]:
    shape, above = source
    node.kind, node.help = _schema_kind(shape), shape.usual.help
    if shape.usual.type == "array":
        shape = shape.usual.items
        node.item_kind = _schema_kind(shape)
    members: dict[str, _Placed] = {}
    for variant in shape.variants:
        if variant.properties and variant.holders in above:
            node.is_cut = True
        else:
            below = (*above, variant.holders)
            members |= {name: (each, below) for name, each in variant.properties.items() if name not in members}
    return members


def _values_kind(values: list[Any]) -> str:
    return _common({_value_kind(value) for value in values if value is not None})


def _value_kind(value: Any) -> str:
    """A number that no numeric column holds exactly is taken as text."""
    if json_type(value) == "integer" and not -(2**63) <= value < 2**63:
        return "text"
    if isinstance(value, Decimal):
        places, digits_before = -int(value.as_tuple().exponent), value.adjusted() + 1
        if places > QUOTIENT_PLACES or digits_before > DIGITS - QUOTIENT_PLACES:
            return "float" if Decimal(repr(float(value))) == value else "text"
    return _KINDS.get(json_type(value), "json")


def _describe_values(node: Node, values: list[Any]) -> dict[str, list[Any]]:
    values = [value for value in values if value is not None]
    node.kind = _values_kind(values)
    if values and node.kind != "json":
        node.help = str(values[0]).lower() if node.kind == "boolean" else str(values[0])
    if values and isinstance(values[0], list):
        values = [item for value in values if isinstance(value, list) for item in value[:_ITEMS_READ]]
        node.item_kind = _values_kind(values)
    members: dict[str, list[Any]] = {}
    for value in values:
        for name, member in value.items() if isinstance(value, dict) else ():
            members.setdefault(name, []).append(member)
    return members
