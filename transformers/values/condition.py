from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import each, formula
from ..document import Settings
from ..flow import Flow
from ..formulas import conversions, logic
from ..formulas.expression import Expr, made, null
from ..messages import _, gettext_noop
from ..problems import within
from ..types import BOOLEAN


def change(flow: Flow, value: Expr, settings: Settings) -> Expr:
    value = value.shared(flow)
    test, *branches = (formula(flow, settings[name], {"value": value}, name) for name in ("if", "then", "else"))
    with within("if"):
        test = conversions.to_condition(test)
    result = logic.case(flow, [test, Expr(f"{test.sql} IS NULL", BOOLEAN)], [branches[0], null(), branches[1]])
    return made(result.sql, result.type, [value, result])


def _formula(title: str, description: str, **more: object) -> schema.Schema:
    return schema.formula(title, description, x_locals="value", **more)


ENTRY = ValueTransformer(
    label=_("If, then, else"),
    help=_("Chooses between two formulas for each value. If the condition is null, so is the result."),
    settings=schema.record(
        {
            "if": _formula(gettext_noop("If"), gettext_noop("Such as value >= 1000."), x_condition=True),
            "then": _formula(
                gettext_noop("Then"), gettext_noop("The result if the condition is true."), default="value"
            ),
            "else": _formula(gettext_noop("Else"), gettext_noop("The result if it is false."), default="value"),
        },
        required=["if"],
    ),
    apply=each(change),
    examples=[ValueExample({"if": "value > 10", "then": "value * 2"}, [5, 20, None], ["5", "40", None])],
)
