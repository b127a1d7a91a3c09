from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks import zones
from ..cookbooks.values import call, each, texts
from ..document import Settings
from ..flow import Flow
from ..formulas import arithmetic, conversions, logic
from ..formulas.expression import Expr, made
from ..messages import _, gettext_noop
from ..problems import within
from ..types import BOOLEAN, DATETIME, INSTANT, INTEGER, TEXT

_MICROSECONDS = {"seconds": 1_000_000, "milliseconds": 1_000}


def change(flow: Flow, value: Expr, settings: Settings) -> Expr:
    to = settings["to"]
    if value.type == INTEGER:
        return value if to == "number" else _to_clock(flow, value, settings)
    if value.type == DATETIME and settings["datetimes_in_utc"] and to != "datetime":
        value = conversions.cast(flow, value, INSTANT)
    if value.type.is_moment:
        return value if to == "datetime" else _to_number(flow, value, settings)
    return _from_text(flow, value.shared(flow), settings) if value.type == TEXT else value


def _to_clock(flow: Flow, number: Expr, settings: Settings) -> Expr:
    instant = arithmetic.in_calendar(
        flow, f"make_timestamp({{0}} * {_MICROSECONDS[settings['unit']]})", INSTANT, [number]
    )
    with within("zone"):
        return zones.clock_at(flow, instant, settings["zone"])


def _to_number(flow: Flow, moment: Expr, settings: Settings) -> Expr:
    with within("zone"):
        instant = (moment if moment.type == INSTANT else zones.instant_of(flow, moment, settings["zone"])).shared(flow)
    unit, micros = _MICROSECONDS[settings["unit"]], f"epoch_us({instant.sql})"
    result = made(f"({micros} // {unit})", INTEGER, [instant])
    return result.failing(f"{micros} % {unit} <> 0", _("The time is finer than the unit, and would be cut."))


def _from_text(flow: Flow, text: Expr, settings: Settings) -> Expr:
    """Text that fits the format is a date, even if it has only digits."""
    with within("format"):
        moment = call(flow, "to_timestamp", text, settings["format"]).shared(flow)
    number = conversions.cast(flow, text, INTEGER)
    is_number = Expr(f"({moment.sql} IS NULL AND regexp_full_match({text.sql}, '-?[0-9]+'))", BOOLEAN)
    if settings["to"] == "number":
        return logic.case(flow, [is_number], [number, _to_number(flow, moment, settings)])
    clock = _to_clock(flow, number, settings)
    if settings["to"] == "datetime":
        with within("zone"):
            read = zones.clock_at(flow, moment, settings["zone"]) if moment.type == INSTANT else moment
        return logic.case(flow, [is_number], [clock, read])
    return logic.case(flow, [is_number], texts(flow, [clock, _to_number(flow, moment, settings)]))


ENTRY = ValueTransformer(
    label=_("Unix timestamp"),
    help=_("Turns a count since 1970 into a zone's clock reading, or a date into that count."),
    settings=schema.record(
        {
            "to": schema.choice(
                gettext_noop("Change to"),
                gettext_noop("Text can go either way, so the other form of text is text."),
                {
                    "other": gettext_noop("The other form"),
                    "datetime": gettext_noop("A datetime"),
                    "number": gettext_noop("A number"),
                },
                default="other",
            ),
            "unit": schema.choice(
                gettext_noop("Unit"),
                gettext_noop("What the number counts."),
                {"seconds": gettext_noop("Seconds"), "milliseconds": gettext_noop("Milliseconds")},
                default="milliseconds",
            ),
            "zone": zones.ZONE,
            "datetimes_in_utc": schema.field(
                "boolean",
                gettext_noop("Datetimes are in UTC"),
                gettext_noop("Otherwise a datetime that is given is the zone's clock reading."),
                default=False,
                x_advanced=True,
            ),
            "format": schema.field(
                "string",
                gettext_noop("Format"),
                gettext_noop("How dates in text are spelled."),
                minLength=1,
                maxLength=100,
                default="yyyy-MM-dd HH:mm:ss",
            ),
        }
    ),
    apply=each(change),
    examples=[
        ValueExample({"unit": "seconds", "zone": "Europe/Berlin"}, [1719786600], ["2024-07-01T00:30:00"]),
        ValueExample({"to": "number", "format": "yyyyMMdd"}, ["19700102"], ["86400000"]),
    ],
)
