"""Time zones as settings: a region such as Europe/Berlin, or a fixed offset such as +02:00."""

import re

from .. import schema
from ..flow import Flow
from ..formulas import arithmetic
from ..formulas.expression import Expr, made
from ..messages import _, gettext_noop, shortened
from ..problems import invalid
from ..types import DATETIME, INSTANT
from .values import call

ZONE = schema.field(
    "string",
    gettext_noop("Time zone"),
    gettext_noop("Such as Europe/Berlin or +02:00."),
    minLength=1,
    maxLength=100,
    default="UTC",
)


def offset_minutes(zone: str) -> int | None:
    """None for a region."""
    if zone.upper() in ("Z", "UTC", "GMT"):
        return 0
    if not (found := re.fullmatch(r"(?:UTC|GMT)?([-+])([0-9]{1,2})(?::?([0-9]{2}))?", zone)):
        return None
    hours, minutes = int(found[2]), int(found[3] or 0)
    if minutes > 59 or hours * 60 + minutes > 14 * 60:
        raise invalid(_("“%(name)s” is not an offset from -14:00 to +14:00.", name=shortened(zone)))
    return (hours * 60 + minutes) * (-1 if found[1] == "-" else 1)


def clock_at(flow: Flow, instant: Expr, zone: str) -> Expr:
    if (minutes := offset_minutes(zone)) is None:
        return call(flow, "timezone", zone, instant)
    return arithmetic.in_calendar(flow, f"{{0}} + to_minutes({minutes})", DATETIME, [instant])


def instant_of(flow: Flow, clock: Expr, zone: str) -> Expr:
    """Of an hour that a zone's clock shows twice, the first is taken."""
    if (minutes := offset_minutes(zone)) is not None:
        return arithmetic.in_calendar(flow, f"CAST({{0}} AS TIMESTAMP) - to_minutes({minutes})", INSTANT, [clock])
    clock = made(f"CAST({clock.sql} AS TIMESTAMP)", DATETIME, [clock]).shared(flow)
    instant = call(flow, "timezone", zone, clock)
    day_before = call(flow, "timezone", zone, made(f"({clock.sql} - INTERVAL 1 DAY)", DATETIME, []))
    early = Expr(flow.let(f"({day_before.sql} + INTERVAL 1 DAY)"), INSTANT)  # at the offset of the day before
    fits = f"{clock_at(flow, early, zone).sql} = {clock.sql}"
    return made(f"CASE WHEN {fits} THEN {early.sql} ELSE {instant.sql} END", INSTANT, [instant])
