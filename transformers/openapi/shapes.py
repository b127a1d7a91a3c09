"""What a schema says about a value, once `$ref`, `allOf`, `oneOf` and `anyOf` are worked out. One level at a time."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from .parsing import as_list, as_mapping, as_text
from .references import Bundle

MOST_VARIANTS = 100
_JSON_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")


def shape_of(bundle: Bundle, schemas: Sequence[Any]) -> Shape:
    """The same object for the same schemas, so that what many operations and members share is worked out once."""
    shape: Shape = bundle.shapes.setdefault(tuple(map(id, schemas)), Shape(bundle, schemas))
    return shape


class Shape:
    """The schemas that all hold for one value."""

    def __init__(self, bundle: Bundle, schemas: Sequence[Any]) -> None:
        self._bundle, self._schemas = bundle, schemas

    @cached_property
    def variants(self) -> list[Variant]:
        """The forms that the value can take: at least one, and at most `MOST_VARIANTS`."""
        found: list[Variant] = []
        branches: list[tuple[list[Any], dict[int, Any]]] = [(list(reversed(self._schemas)), {})]
        while branches and len(found) < MOST_VARIANTS:
            waiting, parts = branches.pop()
            while waiting:
                node = waiting.pop()
                if isinstance(node, tuple):  # a choice, whose other options are taken later
                    if node[1:]:
                        branches.append(([*waiting, node[1:]], dict(parts)))
                    waiting.append(node[0])
                elif isinstance(node, dict) and id(node) not in parts:
                    parts[id(node)] = node
                    waiting += [tuple(node[key]) for key in ("oneOf", "anyOf") if as_list(node.get(key))]
                    waiting += reversed(as_list(node.get("allOf")))
                    if isinstance(node.get("$ref"), str):
                        waiting.append(self._bundle.target(node["$ref"]))
            found.append(Variant(self._bundle, list(parts.values())))
        return found

    @property
    def usual(self) -> Variant:
        """The first form that is not merely null."""
        return next((each for each in self.variants if each.type != "null"), self.variants[0])


class Variant:
    def __init__(self, bundle: Bundle, parts: list[dict[str, Any]]) -> None:
        self._bundle, self._parts = bundle, parts

    def get(self, keyword: str) -> Any:
        return next((part[keyword] for part in self._parts if keyword in part), None)

    @property
    def holders(self) -> frozenset[int]:
        """Identifies the schemas that give it members. Meeting the same ones again further down is recursion."""
        return frozenset(id(part) for part in self._parts if "properties" in part or "items" in part)

    @cached_property
    def types(self) -> list[str]:
        """The JSON types allowed; none means any."""
        given = self.get("type")
        named = [each for each in (as_list(given) or [given]) if each in _JSON_TYPES]
        nullable = self.get("nullable") is True or self.get("x-nullable") is True
        return [*named, "null"] if named and nullable else named

    @property
    def type(self) -> str:
        """The type to expect, which descriptions often leave to be understood. Empty if nothing tells."""
        if self.types:
            return next((each for each in self.types if each != "null"), "null")
        if self.properties or self.get("additionalProperties"):
            return "object"
        if self.get("items") is not None:
            return "array"
        return json_type(self.choices[0]) if self.choices else ""

    @property
    def choices(self) -> list[Any]:
        return [self.get("const")] if self.get("const") is not None else as_list(self.get("enum"))

    @property
    def help(self) -> str:
        return as_text(self.get("description"))

    @cached_property
    def properties(self) -> dict[str, Shape]:
        schemas: dict[str, list[Any]] = {}
        for part in self._parts:
            for name, schema in as_mapping(part.get("properties")).items():
                schemas.setdefault(name, []).append(schema)
        return {name: shape_of(self._bundle, each) for name, each in schemas.items()}

    @cached_property
    def required(self) -> list[str]:
        """What a request must hold, which leaves out what only the server sets."""
        names = dict.fromkeys(as_text(name) for part in self._parts for name in as_list(part.get("required")))
        return [name for name in names if name not in self.properties or not self.properties[name].usual.is_read_only]

    @property
    def is_read_only(self) -> bool:
        return self.get("readOnly") is True

    @property
    def is_closed(self) -> bool:
        return self.get("additionalProperties") is False and not self.get("patternProperties")

    @cached_property
    def items(self) -> Shape:
        """Knows nothing of a tuple's items, which differ by position."""
        uniform = [part["items"] for part in self._parts if "items" in part and "prefixItems" not in part]
        return shape_of(self._bundle, uniform)

    @cached_property
    def others(self) -> Shape:
        """For members that are not listed."""
        return shape_of(self._bundle, [] if self.get("patternProperties") else [self.get("additionalProperties")])


def json_type(value: Any) -> str:
    named = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", type(None): "null"}
    return named.get(type(value), "number")
