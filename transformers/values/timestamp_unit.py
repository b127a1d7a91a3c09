from decimal import Decimal

from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import each
from ..document import Settings
from ..flow import Flow
from ..formulas import arithmetic, conversions, logic
from ..formulas.expression import Expr, constant
from ..messages import _, gettext_noop
from ..types import BOOLEAN, INTEGER, TEXT


def change(flow: Flow, value: Expr, settings: Settings) -> Expr:
    if value.type == TEXT:
        text = value.shared(flow)
        digits = Expr(f"regexp_full_match({text.sql}, '-?[0-9]+')", BOOLEAN)
        scaled = change(flow, conversions.cast(flow, text, INTEGER), settings)
        return logic.case(flow, [digits], [conversions.to_text(flow, scaled), text])
    if not value.type.is_number:
        return value
    scaled = arithmetic.apply(flow, "*" if settings["to"] == "milliseconds" else "//", value, constant(1000))
    return conversions.cast(flow, scaled, INTEGER)


ENTRY = ValueTransformer(
    label=_("Timestamp unit"),
    help=_("Turns seconds into milliseconds, or milliseconds into whole seconds. Other values stay as they are."),
    settings=schema.record(
        {
            "to": schema.choice(
                gettext_noop("Change to"),
                gettext_noop("Seconds are cut towards zero."),
                {"milliseconds": gettext_noop("Milliseconds"), "seconds": gettext_noop("Seconds")},
                default="milliseconds",
            ),
        }
    ),
    apply=each(change),
    examples=[
        ValueExample({}, [Decimal("1.5")], ["1500"]),
        ValueExample({"to": "seconds"}, [1999, "n/a"], ["1", "n/a"]),
    ],
)
