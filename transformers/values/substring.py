from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import call, each
from ..document import Settings
from ..flow import Flow
from ..formulas.expression import Expr
from ..messages import _, gettext_noop
from ..problems import invalid


def change(flow: Flow, value: Expr, settings: Settings) -> Expr:
    if settings["start"] == 0:
        raise invalid(_("Positions count from 1, or from the end if negative."), "start")
    return call(flow, "substring", value, settings["start"], *[settings.get("length")] * ("length" in settings))


ENTRY = ValueTransformer(
    label=_("Substring"),
    help=_("Takes the characters from a position on."),
    settings=schema.record(
        {
            "start": schema.field(
                "integer",
                gettext_noop("Start"),
                gettext_noop("The first character is 1, and the last is -1."),
                minimum=-(10**9),
                maximum=10**9,
                default=1,
            ),
            "length": schema.field(
                "integer",
                gettext_noop("Length"),
                gettext_noop("If left out, all the rest is taken."),
                minimum=0,
                maximum=10**9,
            ),
        }
    ),
    apply=each(change),
    examples=[
        ValueExample({"start": 6, "length": 2}, ["Stockpot"], ["po"]),
        ValueExample({"start": -3}, ["Stockpot"], ["pot"]),
    ],
)
