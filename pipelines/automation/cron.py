"""Cron expressions: their times in a zone, and what they mean in words."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from django.utils.translation import get_language, gettext

from ..refusals import Refused

_LONGEST = 200
_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


@cache
def zones() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})


def checked(expression: str, zone: str, now: datetime) -> str:
    """The expression as five fields. Raises `Refused` unless it names a time to come."""
    fields = _SHORTHANDS.get(expression.strip().lower(), expression).split()
    if len(expression) > _LONGEST:
        raise Refused(gettext("A cron expression can have at most %(limit)s characters.") % {"limit": _LONGEST})
    if zone not in zones():
        raise Refused(gettext("“%(zone)s” is not a time zone such as Europe/Berlin.") % {"zone": zone})
    names = [gettext("minute"), gettext("hour"), gettext("day of the month"), gettext("month"), gettext("weekday")]
    if len(fields) != len(names):
        raise Refused(gettext("Write five fields: minute, hour, day of the month, month and weekday."))
    for at, (field, name) in enumerate(zip(fields, names, strict=True)):
        try:
            CronSim(" ".join(field if each == at else "*" for each in range(len(fields))), now)
        except (CronSimError, TypeError, ValueError, AssertionError):  # the others for mixtures such as 1#2/3
            message = gettext("“%(value)s” cannot stand in field %(number)s (%(name)s).")
            raise Refused(message % {"value": field, "number": at + 1, "name": name}) from None
    if next_time(expression := " ".join(fields), zone, now) is None:
        raise Refused(gettext("This date never comes."))
    return expression


def times(expression: str, zone: str, after: datetime) -> Iterator[datetime]:
    """In UTC, rising. A fixed time that a clock change skips comes right after it; one that it repeats comes once."""
    last = after.astimezone(UTC)
    try:
        for local in CronSim(expression, last.astimezone(ZoneInfo(zone))):
            # Asked during a repeated hour, the library answers with a time of that hour's first pass.
            if (moment := local.astimezone(UTC)) > last:
                yield (last := moment)
    except CronSimError:  # a day that the month does not have
        return


def next_time(expression: str, zone: str, after: datetime) -> datetime | None:
    return next(times(expression, zone, after), None)


def in_words(expression: str) -> str:
    from babel.core import get_global
    from cron_descriptor import ExpressionDescriptor, FormatError, Options  # type: ignore[import-untyped]

    language = (get_language() or "en").split("-")[0]
    territory = get_global("likely_subtags").get(language, "US").split("_")[-1]
    options = Options(use_24hour_time_format=True, locale_code=f"{language}_{territory}")

    def described(*fields: str) -> str:
        return str(ExpressionDescriptor(" ".join(fields), options).get_description())

    minute, hour, day, month, weekday = expression.upper().split()
    try:
        if day.startswith("*") or weekday.startswith("*"):
            return described(minute, hour, day, month, weekday)
        # Cron takes either of the two, where the library's words would ask for both.
        first, second = described(minute, hour, day, month, "*"), described(minute, hour, "*", month, weekday)
        return gettext("%(first)s. Also: %(second)s") % {"first": first, "second": second}
    except (FormatError, ValueError, LookupError):
        return expression
