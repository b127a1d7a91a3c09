"""Sieves for the commonest tests. They only save time: a test gives the same answer without its sieve."""

from collections.abc import Sequence

from .. import dates
from ..records import Sieve

_MOST_DAYS = 400
_LONGEST = 200
_DAY = 86_400_000
_TIME_IN_UTC = r"T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?Z$"
_NOT_IN_UTC = r"T[\d:.]*(?:$|[^\d:.Z]|Z(?s:.))"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_ONE_LINE = r"[^\n\r\x{2028}\x{2029}]*"


def _escaped(characters: Sequence[str | None]) -> str:
    return "".join(f"\\x{{{ord(each):x}}}" if each else "(?s:.)" for each in characters)


def exactly(text: str) -> Sieve:
    return Sieve(f"^{_escaped(text)}$", f"^{_escaped(text)}$") if len(text) <= _LONGEST else Sieve()


def wildcard(runs: list[list[str | None]]) -> Sieve:
    if sum(map(len, runs)) + len(runs) > _LONGEST:
        return Sieve()
    pattern = f"^{_ONE_LINE.join(map(_escaped, runs))}$"
    return Sieve(pattern, None if any(None in run for run in runs) else pattern)


def instants(first: float, last: float) -> Sieve:
    """An offset can shift a date, so the days next to the span are possible, as is all that is not ISO 8601."""
    if not 0 <= last - first <= _MOST_DAYS * _DAY:
        return Sieve()
    try:
        starts = range(int(first) // _DAY * _DAY - _DAY, int(last) + _DAY + 1, _DAY)
        days = {str(dates.moment_at(start).date()): start for start in starts}
    except OverflowError:
        return Sieve()
    whole = "|".join(day for day, start in days.items() if first <= start <= last - _DAY + 1)
    near = "|".join(day + _NOT_IN_UTC * (start + _DAY <= first or start > last) for day, start in days.items())
    other = r"(?s:.{0,12}$|.{4}[^-]|.{7}[^-]|.{10}[^T]|.{11}(?:[3-9]|2[4-9]))"
    return Sieve(f"^(?:{near}|{other})", f"^(?:{whole}){_TIME_IN_UTC}" if whole else None)


def addresses(version: int, first: int, last: int) -> Sieve:
    """Goes by the first two numbers of an IPv4 address. Any block is possible."""
    if version == 6:
        return Sieve(":")
    if not 0 <= first <= last < 2**32 or first >> 24 != last >> 24:
        return Sieve()
    starts = range(first >> 16 << 16, last + 1, 1 << 16)
    seconds = {str(start >> 16 & 255): first <= start <= last - 0xFFFF for start in starts}
    whole = "|".join(second for second, is_inside in seconds.items() if is_inside)
    certain = rf"^{first >> 24}\.(?:{whole})\.{_OCTET}\.{_OCTET}$" if whole else None
    return Sieve(rf"^{first >> 24}\.(?:{'|'.join(seconds)})\.|/", certain)
