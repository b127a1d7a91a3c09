from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks import fitting
from ..cookbooks.values import Values, changed
from ..document import Settings
from ..flow import Flow
from ..formulas.expression import null
from ..messages import _, gettext_noop
from ..problems import within
from ..shaping.lookups import VALUE_TYPES


def apply(flow: Flow, values: Values, settings: Settings) -> Values:
    with within("value"):
        return [
            changed(flow, value, lambda scope, one: fitting.or_default(scope, one, settings["value"]))
            for value in values or [null()]
        ]


ENTRY = ValueTransformer(
    label=_("Default"),
    help=_("Puts a value in place of null and of empty text."),
    settings=schema.record(
        {
            "value": {
                "type": VALUE_TYPES,
                "title": gettext_noop("Value"),
                "description": gettext_noop("It must fit the type of what it replaces."),
            },
        },
        required=["value"],
    ),
    apply=apply,
    examples=[ValueExample({"value": "unknown"}, ["Ulm", "", None], ["Ulm", "unknown", "unknown"])],
)
