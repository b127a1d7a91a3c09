"""Why a column stayed text, and the settings that would change that."""

import re
from collections.abc import Collection, Iterable, Sequence

from ..document import Settings
from ..messages import Message, _, shortened
from ..rows import Choice, Reading
from ..types import LABELS, Type
from . import affixes, spellings
from .guess import Guess, guess
from .spellings import Spelling

_MARKERS = re.compile(
    r"[-–—./?x:]{1,3}|…|#?n/?a|n\.a\.|k\.a\.|nan|null|none|nil|\\N|#(?:div/0|value|ref|num|null|name)[!?]",
    re.IGNORECASE,
)
_MOST_STRAYS = 0.1
_MIXED = _("The cells have different types, so the column is text.")


def explain(name: str, found: Guess, values: Collection[str], settings: Settings, *, comma_land: bool) -> Reading:
    filled = [value for value in values if value]
    if found.spelling or not filled:
        return Reading(found.spelling.format if found.spelling else "")
    return (
        _unclear(name, found, filled)
        or _marked(filled, settings, comma_land)
        or _codes(name, filled)
        or _affixed(name, filled)
        or _strays(name, filled, comma_land)
        or Reading()
    )


def explain_cells(name: str, texts: list[str], others: Type | None, values: list[str], settings: Settings) -> Reading:
    """For a sheet's column, from its text cells and from the type and values of its other cells."""
    if not texts or (others and others.kind == "text"):
        return Reading(doubt=_MIXED)
    if others and all(map(_MARKERS.fullmatch, texts)):
        return _as_empty(others, texts, settings)
    found = guess(texts, comma_land=True)
    if found.spelling:
        doubt = _("“%(value)s” is stored as text, so the column stays text.", value=texts[0])
        reading = Reading(doubt=doubt, choices=(_read_as(name, found.spelling),))
    else:
        reading = explain(name, found, texts, settings, comma_land=True)
    if not others:
        return reading
    pins = (choice.settings["columns"][name] for choice in reading.choices if "columns" in choice.settings)
    if choices := [
        _pin(name, kind, pin.get("format", "")) for pin in pins if (kind := _wider(pin["type"], others.kind))
    ]:
        return Reading(doubt=reading.doubt, choices=tuple(choices))
    if len(texts) > max(1, _MOST_STRAYS * len(values)):
        return Reading(doubt=_MIXED)
    return Reading(doubt=_also_holds(others.kind, texts), choices=(_pin(name, others.kind),))


def _wider(one: str, other: str) -> str | None:
    """The kind that holds the values of both."""
    for kinds in (["integer", "decimal", "float"], ["date", "datetime"], [one]):
        if one in kinds and other in kinds:
            return max(one, other, key=kinds.index)
    return None


def _pin(name: str, kind: str, format: str = "") -> Choice:
    if not format or (kind == "integer" and format == "1234.56"):
        return Choice(_("Read as %(type)s", type=LABELS[kind]), {"columns": {name: {"type": kind}}})
    label = _("Read as %(type)s like %(format)s", type=LABELS[kind], format=format)
    return Choice(label, {"columns": {name: {"type": kind, "format": format}}})


def _read_as(name: str, spelling: Spelling) -> Choice:
    return _pin(name, spelling.kind, spelling.format)


def _also_holds(kind: str, values: Sequence[str]) -> Message:
    listed = shortened("  ".join(values[:5]))
    return _("The column would be %(type)s, but it also holds: %(values)s", type=LABELS[kind], values=listed)


def _as_empty(type: Type, markers: list[str], settings: Settings) -> Reading:
    label = _("Treat %(values)s as empty in this file", values="  ".join(markers))
    choice = Choice(label, {"nulls": [*settings.get("nulls", []), *markers]})
    return Reading(doubt=_also_holds(type.kind, markers), choices=(choice,))


def _unclear(name: str, found: Guess, values: list[str]) -> Reading | None:
    example = next((value for value in values if not re.fullmatch(r"-?\d+", value)), None)
    if not (found.undecided and example):
        return None
    doubt = _("“%(value)s” can be read in more than one way, so the column stays text.", value=example)
    choices = tuple(_read_as(name, each) for each in _distinct(found.undecided, example))
    # Codes such as 12E3 and addresses such as 192.168.100.200 only look like numbers.
    return Reading(doubt=doubt, choices=choices, expected=bool(re.fullmatch(r"\d+[eE]\d+|(\d+\.){3}\d+", example)))


def _marked(values: list[str], settings: Settings, comma_land: bool) -> Reading | None:
    markers = [value for value in values if _MARKERS.fullmatch(value)]
    if not markers:
        return None
    without = guess([value for value in values if value not in markers], comma_land=comma_land)
    if without.undecided:
        return _as_empty(Type(without.undecided[0].kind), markers, settings)
    return _as_empty(without.type, markers, settings) if without.spelling else None


def _codes(name: str, values: list[str]) -> Reading | None:
    """Numbers with leading zeros or plus signs, or with too many digits."""
    for kind in ("integer", "decimal"):
        for asked in spellings.of_kind(kind, asked=True)[: 1 if kind == "integer" else 2]:
            if not all(map(asked.fits, values)):
                continue
            if long := [value for value in values if len(value) > 18 and not _is_small(value)]:
                return Reading(
                    doubt=_("“%(value)s” has too many digits for a number, so it stays text.", value=long[0])
                )
            plain = spellings.number(kind, asked.format)
            if example := next((value for value in values if re.match(r"\+|-?0\d|-0$", value)), None):
                doubt = _(
                    "As a number, “%(value)s” would lose its leading zeros or sign, so it stays text.", value=example
                )
                return Reading(doubt=doubt, choices=(_read_as(name, plain),), expected=kind == "integer")
    return None


def _is_small(digits: str) -> bool:
    return len(digits) < 40 and (not digits.lstrip("+-").isdecimal() or -(2**63) <= int(digits) < 2**63)


def _affixed(name: str, values: list[str]) -> Reading | None:
    candidates = (affixes.named("decimal", format) for format in affixes.formats(values))
    fitting = [each for each in candidates if each and all(map(each.fits, values))]
    if not fitting:
        return None
    example = next((value for value in values if re.search(r"[^-\d., ']|.-$", value)), values[0])
    doubt = _("“%(value)s” has a unit or an unusual sign, so the column stays text.", value=example)
    return Reading(doubt=doubt, choices=tuple(_read_as(name, each) for each in _distinct(fitting, *values)))


def _strays(name: str, values: list[str], comma_land: bool) -> Reading | None:
    """A few values keep the column from having a type. The first may be one of them."""
    likely = (spellings.likely(value, comma_land=comma_land) for value in (values[0], values[len(values) // 2]))
    for spelling in dict.fromkeys(each for candidates in likely for each in candidates):
        strays = [value for value in values if not spelling.fits(value)]
        if not strays and spelling.kind in ("date", "datetime", "instant"):
            strays = spelling.without_value(values)
        if 0 < len(strays) <= max(1, _MOST_STRAYS * len(values)) < len(values) and spelling.is_proven(values):
            return Reading(doubt=_also_holds(spelling.kind, strays), choices=(_read_as(name, spelling),))
    return None


def _distinct(candidates: Iterable[Spelling], *values: str) -> list[Spelling]:
    """One spelling for each meaning: number formats agree if they find the decimal mark in the same places."""
    meanings: dict[object, Spelling] = {}
    for each in candidates:
        is_number = each.kind in ("integer", "decimal", "float")
        mark = each.mark or (spellings.NUMBER_FORMATS[each.format][0] if each.kind == "float" else "")
        meaning = tuple(value.find(mark) if mark else -1 for value in values) if is_number else each.format
        if meaning not in meanings or meanings[meaning].kind == "float":
            meanings[meaning] = each
    return list(meanings.values())
