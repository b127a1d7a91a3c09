"""Whether a request's body has the shape that its schema asks for, while columns still stand in for values."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ..messages import Message, _, shortened, with_suggestion
from .parsing import as_text
from .shapes import MOST_VARIANTS, Shape, Variant, json_type

_DEEPEST = 50
_NAMES = {
    "object": _("an object"),
    "array": _("a list"),
    "string": _("text"),
    "number": _("a number"),
    "integer": _("a whole number"),
    "boolean": _("true or false"),
    "null": _("null"),
}


@dataclass(frozen=True)
class Unknown:
    """A value that only a row will tell. `type` is its JSON type, or empty if it could be any."""

    type: str


def misfits(value: Any, shape: Shape) -> list[Message]:
    """Types, required and unknown members, and choices. Ranges and patterns are for the API to judge."""
    return _Fitter().fit(value, shape, ())


class _Fitter:
    def __init__(self) -> None:
        # Choices within choices would otherwise be tried exponentially often.
        self._known: dict[tuple[Any, ...], list[Message]] = {}

    def fit(self, value: Any, shape: Shape, path: tuple[str, ...]) -> list[Message]:
        if len(shape.variants) >= MOST_VARIANTS or len(path) > _DEEPEST:
            return []
        if (key := (path, shape)) not in self._known:
            self._known[key] = self._fit_best(value, shape, path)
        return self._known[key]

    def _fit_best(self, value: Any, shape: Shape, path: tuple[str, ...]) -> list[Message]:
        given = value.type if isinstance(value, Unknown) else json_type(value)
        candidates = [each for each in shape.variants if _takes(each, given, value)]
        if candidates:
            return min((self._fit_variant(value, each, path) for each in candidates), key=len)
        wanted = _NAMES[shape.usual.type]
        return [
            _("%(place)s must be %(wanted)s, not %(given)s.", place=_place(path), wanted=wanted, given=_NAMES[given])
        ]

    def _fit_variant(self, value: Any, variant: Variant, path: tuple[str, ...]) -> list[Message]:
        if isinstance(value, list):
            return [each for at, item in enumerate(value) for each in self.fit(item, variant.items, (*path, str(at)))]
        if isinstance(value, dict):
            return self._fit_members(value, variant, path)
        if isinstance(value, Unknown) or value is None or not variant.choices or value in variant.choices:
            return []
        wrong = _("%(place)s cannot be “%(value)s”.", place=_place(path), value=shortened(as_text(value)))
        return [with_suggestion(wrong, as_text(value), filter(None, map(as_text, variant.choices)))]

    def _fit_members(self, value: dict[str, Any], variant: Variant, path: tuple[str, ...]) -> list[Message]:
        found = [
            _("%(place)s lacks “%(name)s”, which the API requires.", place=_place(path), name=name)
            for name in variant.required
            if name not in value
        ]
        for name, member in value.items():
            if name in variant.properties or not variant.is_closed:
                found += self.fit(member, variant.properties.get(name, variant.others), (*path, name))
            else:
                unknown = _("%(place)s cannot have a field “%(name)s”.", place=_place(path), name=shortened(name))
                found.append(with_suggestion(unknown, name, variant.properties))
        return found


def _takes(variant: Variant, given: str, value: Any) -> bool:
    if not variant.types or not given or given in variant.types:
        return True
    is_whole = isinstance(value, Decimal) and value == value.to_integral_value()
    return (given == "integer" and "number" in variant.types) or (is_whole and "integer" in variant.types)


def _place(path: tuple[str, ...]) -> Message:
    return _("“%(path)s”", path=shortened(".".join(path))) if path else _("The body")
