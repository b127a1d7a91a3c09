"""What sample values tell about a column: what it holds, and how its text spells another type."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..messages import Message, _
from ..reading import spellings
from ..types import Type

# Values that are recognised at sight, with the word by which a column's name announces them.
_CONTENTS = {
    "email": r"[^@\s]+@[^@\s]+\.\w+",
    "url": r"https?://\S+",
    "phone": r"\+\d[\d ()/-]{6,20}",
    "uuid": r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
    "iban": r"[A-Z]{2}\d\d( ?[A-Z0-9]){11,30}",
}
_MOST = 0.8  # real columns hold a few stray values


@dataclass(frozen=True)
class Sampled:
    """A column with some of its values as text, without nulls. A target may have none."""

    name: str
    type: Type
    values: Sequence[str] = ()

    @cached_property
    def filled(self) -> list[str]:
        return [value.strip() for value in self.values if value.strip()]

    @cached_property
    def telling(self) -> frozenset[str]:
        """The values that two columns would hardly share by chance, as they do small numbers and flags."""
        found = frozenset(value.casefold() for value in self.filled if not re.fullmatch(r"-?\d{1,3}|true|false", value))
        return found if len(found) > 1 else frozenset()

    @cached_property
    def content(self) -> str | None:
        for name, pattern in _CONTENTS.items():
            if sum(bool(re.fullmatch(pattern, value)) for value in self.filled) > _MOST * len(self.filled):
                return name
        return None

    @cached_property
    def _conversions(self) -> dict[str, "Conversion"]:
        return {}

    def conversion(self, kind: str) -> "Conversion":
        if kind not in self._conversions:
            self._conversions[kind] = _conversion(self, kind)
        return self._conversions[kind]


@dataclass(frozen=True)
class Conversion:
    possible: bool
    needed: bool = False
    format: str = ""  # how the text is spelled, if not in the standard way
    doubt: Message | None = None


def _conversion(source: Sampled, kind: str) -> Conversion:
    have, want = source.type, Type(kind)
    if have.blank or have.kind == kind or kind == "text" or (have.kind, kind) == ("integer", "decimal"):
        return Conversion(True)
    if have.kind in ("text", "json"):
        return _reading(source.filled, kind)
    if have.is_number and kind in ("integer", "boolean"):
        pattern = r"-?\d+(\.0*)?" if kind == "integer" else "[01]"
        return Conversion(all(re.fullmatch(pattern, value) for value in source.filled), True)
    clock = have.kind in ("datetime", "instant") and kind == "time"
    numeric = (have.is_number or have.kind == "boolean") and want.is_number
    return Conversion(kind == "json" or clock or numeric or (have.is_moment and want.is_moment), True)


def _reading(texts: Sequence[str], kind: str) -> Conversion:
    known = spellings.of_kind(kind, asked=True)
    counts = [sum(map(each.fits, texts)) for each in known]
    if max(counts) < _MOST * len(texts):
        return Conversion(False, True)
    fitting = [each for each, count in zip(known, counts, strict=True) if count == max(counts)]
    proven = next((each for each in fitting if each.is_proven(texts)), None)
    chosen = proven or fitting[0]
    doubt = None
    if max(counts) < len(texts):
        doubt = _("“%(value)s” does not fit.", value=next(text for text in texts if not chosen.fits(text))[:40])
    elif not proven and len(fitting) > 1 and not all(text.lstrip("+-").isdecimal() for text in texts):
        doubt = _("The values could also be written as %(format)s. Check the format.", format=fitting[1].format)
    return Conversion(True, True, "" if chosen is known[0] else chosen.format, doubt)
