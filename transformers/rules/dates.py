"""Instants as JavaScript reads them, in milliseconds since 1970. A time without an offset is UTC."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from .values import is_finite, is_number

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_UNITS = {"y": "years", "M": "months", "w": "weeks", "d": "days", "h": "hours", "H": "hours", "m": "minutes"}
_MATH = re.compile(r"(?:now|(.+)\|\|)((?:\s*[-+]\s*[0-9]{1,9}[yMwdhHms]|\s*/[yMwdhHms])*)")
_LONGEST = 100


def milliseconds(value: Any) -> int | None:
    if type(value) is not str:
        return int(value) if is_number(value) and is_finite(value) else None
    try:
        moment = datetime.fromisoformat(value) if value[4:5] == "-" else _written(value)
    except ValueError:
        moment = _written(value)
    if moment is None:
        return int(value) if re.fullmatch("-?[0-9]{5,16}", value) else None
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MILLISECOND


def moment_at(milliseconds: int) -> datetime:
    return _EPOCH + milliseconds * _MILLISECOND


def iso(milliseconds: int) -> str:
    return moment_at(milliseconds).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _written(text: str) -> datetime | None:
    from dateutil import parser

    # The parser would make a date of nearly any number, so a year must be there.
    if len(text) > _LONGEST or not re.search(r"(?<![0-9.])[0-9]{4}(?![0-9])|\d/\d\d?/\d\d", text):
        return None
    if re.match(r"\d{4}-(?!0?[1-9]\b|1[0-2]\b)", text):  # it would swap day and month
        return None
    # It also takes "GMT-0700" to lie east of Greenwich.
    text = re.sub(r"(?:GMT|UTC)(?=[-+])|\(.*\)", "", text)
    try:
        moment = parser.parse(
            text,
            default=datetime(2001, 1, 1),
            tzinfos=lambda name, offset: _ZONES[name] * 3600 if name and offset is None else offset,
        )
        moment.utcoffset()
    except (ValueError, ArithmeticError, KeyError):
        return None
    return moment


def with_math(value: Any, now: datetime) -> int | None:
    """Also reads `now-7d/d` and `2024-04-30||+1M`."""
    if type(value) is not str or not (math := _MATH.fullmatch(value)):
        return milliseconds(value)
    from dateutil.relativedelta import relativedelta

    start = milliseconds(math[1]) if math[1] else (now - _EPOCH) // _MILLISECOND
    if start is None:
        return None
    try:
        moment = moment_at(start)
        for amount, unit in re.findall(r"([-+][0-9]+|/)(\w)", "".join(math[2].split())):
            if amount == "/":
                moment = _rounded_down(moment, unit)
            else:
                step: dict[str, Any] = {_UNITS.get(unit, "seconds"): int(amount)}
                moment += relativedelta(**step)
    except (ValueError, OverflowError):
        return None
    return (moment - _EPOCH) // _MILLISECOND


def _rounded_down(moment: datetime, unit: str) -> datetime:
    if unit == "w":  # weeks start on Sunday
        return _rounded_down(moment - timedelta(days=moment.isoweekday() % 7), "d")
    kept = "yMdhms".index(unit.replace("H", "h")) + 1
    year, month, day, hour, minute, second = (*moment.timetuple()[:kept], *(1, 1, 1, 0, 0, 0)[kept:])
    return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
