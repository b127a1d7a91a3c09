from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks import model
from ..cookbooks.values import Values, as_list, at, is_counted, several
from ..document import Settings
from ..flow import Flow
from ..formulas.expression import made
from ..messages import _, gettext_noop
from ..problems import invalid


def apply(flow: Flow, values: Values, settings: Settings) -> Values:
    if ("positions" in settings) == ("first" in settings):
        raise invalid(_("Give either positions or how many of the first to keep."))
    if "first" in settings:
        if is_counted(values):
            return values[: settings["first"]]
        whole = as_list(flow, values)
        return [several(flow, made(f"{whole.sql}[:{settings['first']}]", whole.type, [whole]))]
    if 0 in settings["positions"]:
        raise invalid(_("Positions count from 1, or from the end if negative."), "positions")
    return [at(flow, values, position) for position in settings["positions"]]


_MOST = 10**9
ENTRY = ValueTransformer(
    label=_("Pick"),
    help=_("Keeps some of the values, in a new order."),
    settings=schema.record(
        {
            "positions": model.listing(
                gettext_noop("Positions"),
                gettext_noop("The first is 1, and the last is -1. Where there is no value, null is given."),
                {"type": "integer", "minimum": -_MOST, "maximum": _MOST},
                minItems=1,
            ),
            "first": schema.field(
                "integer",
                gettext_noop("Keep the first"),
                gettext_noop("In place of positions: how many to keep at most."),
                minimum=1,
                maximum=_MOST,
            ),
        }
    ),
    apply=apply,
    examples=[
        ValueExample({"positions": [-1, 1, 4]}, ["a", "b", "c"], ["c", "a", None]),
        ValueExample({"first": 2}, ["a", "b", "c"], ["a", "b"]),
    ],
)
