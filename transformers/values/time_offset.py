from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks import zones
from ..cookbooks.values import call, each
from ..document import Settings
from ..flow import Flow
from ..formulas import conversions, logic
from ..formulas.expression import Expr, made
from ..messages import _, gettext_noop
from ..problems import invalid, within
from ..reading import spellings
from ..types import BOOLEAN, DATETIME, INSTANT, TEXT

_OFFSET = r" ?(?:Z|UTC|[-+][0-9]{2}(?::?[0-9]{2})?) *$"


def change(flow: Flow, value: Expr, settings: Settings) -> Expr:
    with within("offset"):
        if (minutes := zones.offset_minutes(settings["offset"])) is None:
            raise invalid(_("Write an offset such as +02:00."))
    if value.type not in (TEXT, INSTANT):
        return value
    text = conversions.to_text(flow, value).shared(flow)
    own_clock = made(f"regexp_replace({text.sql}, '{_OFFSET}', '')", TEXT, [text])
    if settings["mode"] == "drop":
        return conversions.cast(flow, own_clock, DATETIME)
    has_offset = spellings.matches(text.sql, spellings.standard("instant").pattern)
    if settings["mode"] == "keep":
        clock = conversions.cast(flow, own_clock, DATETIME)
    else:
        instant = conversions.cast(flow, value, INSTANT).shared(flow)
        clock = zones.clock_at(flow, instant, settings["offset"])
        has_offset = f"CASE WHEN {instant.sql} IS NULL THEN {has_offset} ELSE true END"  # spares a second match
    offset = f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}" if minutes else "Z"
    return logic.case(flow, [Expr(has_offset, BOOLEAN)], [call(flow, "||", clock, offset), text])


ENTRY = ValueTransformer(
    label=_("Time offset"),
    help=_("Writes an instant, or ISO text with an offset, at another offset. Other values stay as they are."),
    settings=schema.record(
        {
            "offset": schema.field(
                "string",
                gettext_noop("Offset"),
                gettext_noop("Such as +02:00."),
                minLength=1,
                maxLength=20,
                default="+00:00",
            ),
            "mode": schema.choice(
                gettext_noop("Mode"),
                gettext_noop("An instant's own clock is that of UTC."),
                {
                    "convert": gettext_noop("The same instant"),
                    "keep": gettext_noop("The same clock reading"),
                    "drop": gettext_noop("The clock reading as a datetime, with no offset"),
                },
                default="convert",
            ),
        }
    ),
    apply=each(change),
    examples=[
        ValueExample({"offset": "+05:30"}, ["2024-01-31T12:00:00+01:00"], ["2024-01-31T16:30:00+05:30"]),
        ValueExample({"mode": "keep"}, ["2024-01-31T12:00:00+01:00"], ["2024-01-31T12:00:00Z"]),
    ],
)
