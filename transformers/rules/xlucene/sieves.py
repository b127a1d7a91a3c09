"""RE2 patterns that every text passing a test contains. They decide nothing: a text that they let by is still tested."""

from collections.abc import Sequence
from datetime import timedelta

from .. import dates

_MOST_DAYS = 400
_LONGEST = 200


def _escaped(characters: Sequence[str]) -> str:
    return "".join(f"\\x{{{ord(each):x}}}" for each in characters[:_LONGEST])


def exactly(text: str) -> str:
    return "^" + _escaped(text)


def wildcard(runs: list[list[str | None]]) -> str:
    return _escaped(
        max((piece for run in runs for piece in "".join(each or "\0" for each in run).split("\0")), key=len)
    )


def instants(first: float, last: float) -> str | None:
    """Lets by the days around the span, as an offset can shift the date, and all that is not an ISO timestamp."""
    try:
        start, end = (dates.moment_at(int(each)).date() for each in (first, last))
        if (end - start).days > _MOST_DAYS:
            return None
        days = [str(start + timedelta(days=number)) for number in range(-2, (end - start).days + 3)]
    except OverflowError:
        return None
    return rf"^(?:{'|'.join(days)}|.{{0,10}}$|.{{10}}[^T]|.{{4}}[^-]|.{{7}}[^-]|.{{0,10}}\n)"


def addresses(version: int, first: int, last: int) -> str | None:
    """Lets by the addresses whose first two numbers could fit, and all blocks."""
    if version == 6:
        return ":"
    if not 0 <= first <= last < 2**32 or first >> 24 != last >> 24:
        return None
    seconds = "|".join(str(number & 255) for number in range(first >> 16, (last >> 16) + 1))
    return rf"^{first >> 24}\.(?:{seconds})\.|/"
