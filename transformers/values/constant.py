from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks import fitting
from ..cookbooks.values import Values, call, changed
from ..document import Settings
from ..flow import Flow
from ..formulas import conversions
from ..formulas.expression import constant
from ..messages import _, gettext_noop
from ..problems import within
from ..shaping.columns import chosen_type
from ..shaping.lookups import VALUE_TYPES
from ..types import Type


def apply(flow: Flow, values: Values, settings: Settings) -> Values:
    given, kind = settings["value"], settings.get("as")
    with within("value"):
        if given == "now" and kind in ("date", "time", "datetime", "instant"):
            fixed = conversions.cast(flow, call(flow, "now"), Type(kind))
        else:
            fixed = fitting.typed_constant(flow, given, chosen_type(kind, {})) if kind else constant(given)
    return [changed(flow, value, lambda scope, one: fixed) for value in values] if settings["each"] else [fixed]


ENTRY = ValueTransformer(
    label=_("Constant"),
    help=_("Gives a fixed value. It needs no source."),
    settings=schema.record(
        {
            "value": {
                "type": VALUE_TYPES,
                "title": gettext_noop("Value"),
                "description": gettext_noop("For a date or time, now is the start of the run in UTC."),
                "default": "",
            },
            "as": schema.type_choice(
                gettext_noop("Type"), gettext_noop("If left out, the value is taken as it is written.")
            ),
            "each": schema.field(
                "boolean",
                gettext_noop("For each value"),
                gettext_noop("Gives as many values as it is given."),
                default=False,
                x_advanced=True,
            ),
        }
    ),
    apply=apply,
    examples=[
        ValueExample({"value": "2024-01-31", "as": "date"}, [], ["2024-01-31"]),
        ValueExample({"value": "x", "each": True}, [1, None], ["x", "x"]),
    ],
)
