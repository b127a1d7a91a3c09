"""Date patterns as people write them (`dd.MM.yyyy HH:mm`, or strftime's `%d.%m.%Y`), for reading and writing."""

import re
from functools import cache

from ..messages import _
from ..problems import invalid

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DAY, _MONTH = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])"
_HOUR, _CLOCK_HOUR, _SIXTY = r"(?:[01]?\d|2[0-3])", r"(?:0?[1-9]|1[0-2])", r"[0-5]\d"

# Each strftime code, its spellings as letters, and the text that it reads.
_CODES = [
    ("%Y", "yyyy YYYY uuuu y", r"(?:[1-9]\d{3}|0[1-9]\d\d|00[1-9]\d|000[1-9])"),
    ("%y", "yy YY", r"\d\d"),
    ("%B", "MMMM", f"(?i:{'|'.join(_MONTHS)})"),
    ("%b", "MMM", f"(?i:{'|'.join(month[:3] for month in _MONTHS)})"),
    ("%m", "MM", _MONTH),
    ("%-m", "M", _MONTH),
    ("%d", "dd DD", _DAY),
    ("%-d", "d", _DAY),
    ("%j", "DDD", r"\d{1,3}"),
    ("%A", "EEEE", r"[A-Za-z]{6,9}"),
    ("%a", "EEE EE E", r"[A-Za-z]{3}"),
    ("%V", "ww", r"\d\d?"),
    ("%H", "HH", _HOUR),
    ("%-H", "H", _HOUR),
    ("%I", "hh", _CLOCK_HOUR),
    ("%-I", "h", _CLOCK_HOUR),
    ("%M", "mm", _SIXTY),
    ("%-M", "m", r"[0-5]?\d"),
    ("%S", "ss", _SIXTY),
    ("%-S", "s", r"[0-5]?\d"),
    ("%f", "SSSSSS", r"\d{1,6}"),
    ("%g", "SSS", r"\d{3}"),
    ("%p", "a", r"(?i:[AP]M)"),
    ("%z", "XXX XX X Z", r"(?:Z|[-+]\d\d(?::?\d\d)?)"),
]
_BY_LETTERS = {letters: code for code, spellings, _regex in _CODES for letters in spellings.split()}
_REGEXES = {code: regex for code, _spellings, regex in _CODES} | {"%%": "%"}


@cache
def to_strftime(pattern: str) -> str:
    if "%" in pattern:
        return pattern

    def code(match: re.Match[str]) -> str:
        if match[1] is not None:
            return match[1] or "'"
        if match[0] not in _BY_LETTERS and match[0] != "T":
            message = _(
                "“%(letters)s” means nothing in a date pattern. Use yyyy, MM, dd, HH, mm and ss, "
                "and put other letters in single quotes.",
                letters=match[0],
            )
            raise invalid(message)
        return _BY_LETTERS.get(match[0], "T")

    return re.sub(r"'([^']*)'|([A-Za-z])\2*", code, pattern)


def to_regex(pattern: str) -> str:
    """What the pattern reads. DuckDB's strptime alone is looser: it takes "epoch", and "24" for the year."""

    def regex(match: re.Match[str]) -> str:
        if not match[0].startswith("%"):
            return re.escape(match[0]) if match[0] != " " else " "
        if match[0] not in _REGEXES:
            raise invalid(_("“%(letters)s” cannot be used to read a date.", letters=match[0]))
        return _REGEXES[match[0]]

    return re.sub(r"%-?.?|.", regex, to_strftime(pattern), flags=re.DOTALL)
