from decimal import Decimal

from .. import schema, types
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import call, each
from ..document import Settings
from ..flow import Flow
from ..formulas import conversions
from ..formulas.expression import Expr
from ..messages import _, gettext_noop
from ..shaping.columns import chosen_type


def change(flow: Flow, value: Expr, settings: Settings) -> Expr:
    if value.type.kind == "text":
        value = conversions.cast(flow, value, chosen_type("decimal", {}))
    return call(flow, "round" if settings["method"] == "nearest" else "truncate", value, settings["places"])


ENTRY = ValueTransformer(
    label=_("Round"),
    help=_("Rounds a number. Text is read as a decimal first."),
    settings=schema.record(
        {
            "places": schema.field(
                "integer",
                gettext_noop("Decimal places"),
                gettext_noop("With -2, it is rounded to hundreds."),
                minimum=-18,
                maximum=types.LARGEST_SCALE,
                default=0,
            ),
            "method": schema.choice(
                gettext_noop("Method"),
                gettext_noop("Halves go away from zero."),
                {"nearest": gettext_noop("To the nearest"), "cut": gettext_noop("Towards zero")},
                default="nearest",
            ),
        }
    ),
    apply=each(change),
    examples=[
        ValueExample({"places": 2}, [Decimal("1.005")], ["1.01"]),
        ValueExample({"method": "cut"}, [Decimal("-1.9")], ["-1"]),
    ],
)
