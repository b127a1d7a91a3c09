from decimal import Decimal

from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import Values, changed, counted, formula
from ..document import Settings
from ..flow import Flow
from ..formulas.expression import Expr, null
from ..messages import _, gettext_noop


def apply(flow: Flow, values: Values, settings: Settings) -> Values:
    def compute(scope: Flow, named: dict[str, Expr]) -> Expr:
        return formula(scope, settings["formula"], named, "formula")

    if settings["each"]:
        return [changed(flow, value, lambda scope, one: compute(scope, {"value": one})) for value in values]
    named = {f"value{number}": value.shared(flow) for number, value in enumerate(counted(values), 1)}
    return [compute(flow, {"value": named.get("value1", null()), **named})]


ENTRY = ValueTransformer(
    label=_("Formula"),
    help=_("Computes a value with the formula language."),
    settings=schema.record(
        {
            "formula": schema.formula(
                gettext_noop("Formula"),
                gettext_noop("It sees value1, value2 and so on, the first also as value, and the row's columns."),
                x_locals=r"value\d*",
            ),
            "each": schema.field(
                "boolean",
                gettext_noop("For each value"),
                gettext_noop("Computes it once for every value, which it sees as value."),
                default=False,
            ),
        },
        required=["formula"],
    ),
    apply=apply,
    examples=[
        ValueExample({"formula": "value1 * value2"}, [Decimal("2.50"), 3], ["7.50"]),
        ValueExample({"formula": "value + 1", "each": True}, [1, 2], ["2", "3"]),
    ],
)
