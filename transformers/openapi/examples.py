"""An example value for a schema, as the start of a request's body."""

from typing import Any

from .parsing import as_list
from .shapes import Shape, Variant, json_type

_DEEPEST = 12
_OPTIONAL_DEPTH = 2  # further down, only what is required
_OPTIONAL_VALUES = 60
_MOST_VALUES = 2_000
_BY_FORMAT = {
    "date": "2024-01-31",
    "date-time": "2024-01-31T12:00:00Z",
    "time": "12:00:00",
    "email": "name@example.com",
    "uri": "https://example.com",
    "uuid": "00000000-0000-4000-8000-000000000000",
}


def example(shape: Shape, *, optional: bool = True) -> Any:
    """With `optional`, members that may be left out are shown too, near the top and up to a readable number."""
    return _Maker(_OPTIONAL_VALUES if optional else 0).value(shape, ())


class _Maker:
    def __init__(self, optional_values: int) -> None:
        self._optional_values, self._made = optional_values, 0

    def value(self, shape: Shape, above: tuple[frozenset[int], ...]) -> Any:
        self._made += 1
        # Of a recursive choice, the form that ends the recursion.
        fresh = (each for each in shape.variants if each.type != "null" and each.holders not in above)
        variant = next(fresh, shape.usual)
        ends = bool(variant.holders) and variant.holders in above
        ends = ends or len(above) >= _DEEPEST or self._made > _MOST_VALUES
        below = (*above, variant.holders) if variant.holders else above
        if variant.type == "array":
            is_loop = ends or (variant.items.usual.holders in below and not variant.get("minItems"))
            return [] if is_loop or not variant.holders else [self.value(variant.items, below)]
        if variant.type == "object":
            return {} if ends else self._members(variant, below)
        return _scalar(variant)

    def _members(self, variant: Variant, below: tuple[frozenset[int], ...]) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for name, shape in variant.properties.items():
            usual = shape.usual
            has_room = len(below) <= _OPTIONAL_DEPTH and self._made < self._optional_values
            is_useful = not (usual.is_read_only or usual.get("deprecated") is True or usual.holders in below)
            if name in variant.required or (has_room and is_useful):
                members[name] = self.value(shape, below)
        return members | {name: _scalar(variant.others.usual) for name in variant.required if name not in members}


def _scalar(variant: Variant) -> Any:
    kind = variant.type
    given = [variant.get("example"), *as_list(variant.get("examples")), variant.get("default"), *variant.choices]
    for value in given:
        fits = not kind or json_type(value) == kind or (kind, json_type(value)) == ("number", "integer")
        if value is not None and fits and (not variant.choices or value in variant.choices):
            return value
    if kind in ("integer", "number"):
        lowest = variant.get("minimum")
        return lowest if json_type(lowest) in ("integer", kind) else 0
    plain: dict[str, Any] = {"boolean": False, "null": None, "object": {}, "array": []}
    return plain.get(kind, _BY_FORMAT.get(str(variant.get("format")), "text"))
