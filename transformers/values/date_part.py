from datetime import datetime

from .. import schema, types
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import each
from ..document import Settings
from ..flow import Flow
from ..formulas import conversions
from ..formulas.expression import Expr, made
from ..messages import _, gettext_noop
from ..problems import invalid
from ..types import DATE, DATETIME, TIME, Type


def change(flow: Flow, value: Expr, settings: Settings) -> Expr:
    have, want = value.type, Type(settings["to"])
    if have == TIME and want == DATE:
        raise invalid(_("A time of day has no date to show."), "to")
    if have == TIME and want == DATETIME:
        return made(f"(DATE '1970-01-01' + {value.sql})", DATETIME, [value])
    if not have.is_moment:
        return value
    return conversions.cast(flow, conversions.cast(flow, value, DATETIME), want)


ENTRY = ValueTransformer(
    label=_("Date or time"),
    help=_("Takes the date or the time of a datetime, or makes a datetime of either. Other values stay as they are."),
    settings=schema.record(
        {
            "to": schema.choice(
                gettext_noop("Change to"),
                gettext_noop("A date has the time 00:00, and a time the date 1970-01-01."),
                {kind: types.LABELS[kind].template for kind in ("date", "time", "datetime")},
                default="date",
            ),
        }
    ),
    apply=each(change),
    examples=[ValueExample({"to": "time"}, [datetime(2024, 1, 31, 13, 45)], ["13:45:00"])],
)
