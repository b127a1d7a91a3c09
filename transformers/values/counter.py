from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import Values
from ..document import Settings
from ..flow import Flow
from ..formulas import arithmetic
from ..formulas.expression import Expr, constant
from ..messages import _, gettext_noop
from ..shaping import order
from ..types import INTEGER

NUMBER = {"minimum": -(10**18), "maximum": 10**18}


def apply(flow: Flow, values: Values, settings: Settings) -> Values:
    [before] = order.running(flow, ["row_number() OVER () - 1"])
    steps = arithmetic.apply(flow, "*", Expr(before, INTEGER), constant(settings["step"]))
    return [arithmetic.apply(flow, "+", steps, constant(settings["start"]))]


ENTRY = ValueTransformer(
    label=_("Counter"),
    help=_("Numbers the rows in their order. It needs no source."),
    settings=schema.record(
        {
            "start": schema.field(
                "integer", gettext_noop("Start"), gettext_noop("The first row's number."), default=1, **NUMBER
            ),
            "step": schema.field(
                "integer", gettext_noop("Step"), gettext_noop("What each further row adds."), default=1, **NUMBER
            ),
        }
    ),
    apply=apply,
    examples=[ValueExample({"start": 41}, [], ["41"])],
)
