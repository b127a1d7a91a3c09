"""Judging a column's type from a set of its values."""

from collections.abc import Collection
from dataclasses import dataclass

from ..document import Settings
from ..messages import _
from ..problems import invalid, within
from ..types import BLANK, TEXT, Type
from . import affixes, spellings
from .spellings import Spelling


@dataclass(frozen=True)
class Guess:
    type: Type
    spelling: Spelling | None = None
    # For a column that stays text only for want of proof: the spellings that its values fit so far.
    undecided: tuple[Spelling, ...] = ()


def guess(values: Collection[str], *, comma_land: bool, ruled_out: Collection[Spelling] = ()) -> Guess:
    """The first spelling that all values fit and at least one proves. Values come without padding."""
    filled = [value for value in values if value]
    if not filled:
        return Guess(BLANK)
    undecided = []
    for spelling in spellings.likely(filled[0], comma_land=comma_land):
        if spelling not in ruled_out and spelling.fits_all(filled):
            if spelling.is_proven(filled):
                return _typed(spelling, filled)
            undecided.append(spelling)
    return Guess(TEXT, undecided=tuple(undecided))


def pinned(pin: Settings, values: Collection[str], *, comma_land: bool) -> Guess:
    """The type that the user asked for. Where they gave no format or scale, the values settle it."""
    kind = pin["type"]
    if kind == "text":
        return Guess(TEXT)
    filled = [value for value in values if value]
    if "format" in pin:
        with within("format"):
            spelling = affixes.named(kind, pin["format"]) or spellings.named(kind, pin["format"])
    else:
        spelling = _best(spellings.of_kind(kind, asked=True, comma_land=comma_land), filled)
    if "scale" in pin and kind == "decimal":
        return Guess(Type(kind, pin["scale"]), spelling)
    return _typed(spelling, [value for value in filled if spelling.fits(value)])


def _typed(spelling: Spelling, values: list[str]) -> Guess:
    return Guess(Type(spelling.kind, spelling.most_places(values)), spelling)


def _best(candidates: list[Spelling], values: list[str]) -> Spelling:
    standard = candidates[0]
    if standard.fits_all(values) and standard.kind not in ("integer", "decimal"):
        return standard
    fits = {each: sum(map(each.fits, values)) for each in candidates}
    proven = [each for each in candidates if each.is_proven(values)]
    if proven:
        return max([*proven, standard], key=fits.__getitem__)
    unclear = [value for value in values if not value.lstrip("+-").isdecimal()]
    possible = [each for each in candidates if any(map(each.fits, unclear))]
    if len(possible) > 1:
        example = next(value for value in unclear if possible[0].fits(value))
        formats = "  ".join(each.format for each in possible)
        message = _(
            "“%(value)s” can be read in more than one way. Give one of these formats: %(formats)s",
            value=example,
            formats=formats,
        )
        raise invalid(message)
    return possible[0] if possible and standard.kind in ("date", "datetime") else standard
