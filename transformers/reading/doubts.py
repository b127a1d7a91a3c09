"""Why a column stayed text, and the settings that would change that."""

import re
from collections.abc import Collection

from ..document import Settings
from ..messages import _, shortened
from ..rows import Choice, Reading
from ..types import LABELS
from . import spellings
from .guess import Guess, guess
from .spellings import Spelling

_MARKERS = re.compile(r"[-–—./?x]{1,3}|#?n/?a|n\.a\.|nan|null|none|nil|\\N", re.IGNORECASE)
_MOST_STRAYS = 0.1


def explain(name: str, found: Guess, values: Collection[str], settings: Settings, *, comma_land: bool) -> Reading:
    filled = [value for value in values if value]
    if found.spelling or not filled:
        return Reading(found.spelling.format if found.spelling else "")

    def read_as(spelling: Spelling) -> Choice:
        pin = {"type": spelling.kind} | ({"format": spelling.format} if spelling.format else {})
        label = _("Read as %(type)s like %(format)s", type=LABELS[spelling.kind], format=spelling.format)
        if spelling.kind == "integer" and spelling.format == "1234.56":
            pin, label = {"type": "integer"}, _("Read as integer")
        return Choice(label, {"columns": {name: pin}})

    unclear = next((value for value in filled if not re.fullmatch(r"-?\d+", value)), None)
    if found.undecided and unclear:
        doubt = _("“%(value)s” can be read in more than one way, so the column stays text.", value=unclear)
        return Reading(doubt=doubt, choices=tuple(map(read_as, _distinct(found.undecided))))

    markers = [value for value in filled if _MARKERS.fullmatch(value)]
    rest = [value for value in filled if value not in markers]
    if markers and (without := guess(rest, comma_land=comma_land)).spelling:
        listed = "  ".join(markers)
        doubt = _("The column would be %(type)s, but it also holds: %(values)s", type=without.type.label, values=listed)
        label = _("Treat %(values)s as empty in this file", values=listed)
        return Reading(doubt=doubt, choices=(Choice(label, {"nulls": [*settings.get("nulls", []), *markers]}),))

    integer = spellings.standard("integer", asked=True)
    if all(map(integer.fits, filled)):
        if (longest := max(filled, key=len)) and len(longest) > 18:
            return Reading(doubt=_("“%(value)s” is too long for an integer, so its digits stay text.", value=longest))
        example = next((value for value in filled if not spellings.standard("integer").fits(value)), filled[0])
        doubt = _("As a number, “%(value)s” would lose its leading zeros or sign, so it stays text.", value=example)
        return Reading(doubt=doubt, choices=(read_as(integer),), expected=True)

    for spelling in spellings.likely(filled[0], comma_land=comma_land):
        strays = [value for value in filled if not spelling.fits(value)]
        if 0 < len(strays) <= max(1, _MOST_STRAYS * len(filled)) < len(filled) and any(map(spelling.proves, filled)):
            doubt = _(
                "The column would be %(type)s, but it also holds: %(values)s",
                type=LABELS[spelling.kind],
                values=shortened("  ".join(strays[:5])),
            )
            return Reading(doubt=doubt, choices=(read_as(spelling),))
    return Reading()


def _distinct(undecided: Collection[Spelling]) -> list[Spelling]:
    """One spelling for each meaning: several number formats agree on values without thousands."""
    meanings: dict[str, Spelling] = {}
    has_decimal = any(each.kind == "decimal" for each in undecided)
    for each in undecided:
        if not (each.kind == "float" and has_decimal):
            meanings.setdefault(each.kind if each.format in spellings.NUMBER_FORMATS else each.format, each)
    return list(meanings.values())
