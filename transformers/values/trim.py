from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks import fitting, model
from ..cookbooks.values import call, each
from ..document import Settings
from ..flow import Flow
from ..formulas.expression import Expr
from ..messages import _, gettext_noop


def change(flow: Flow, value: Expr, settings: Settings) -> Expr:
    if value.type.kind != "text":
        return value
    return call(flow, fitting.TRIMS[settings["side"]], value, *filter(None, [settings.get("characters")]))


ENTRY = ValueTransformer(
    label=_("Trim"),
    help=_("Takes white space or other characters off the ends of text."),
    settings=schema.record(
        {
            "side": schema.choice(gettext_noop("Side"), gettext_noop("Where to trim."), model.SIDES, default="both"),
            "characters": schema.field(
                "string",
                gettext_noop("Characters"),
                gettext_noop("Each of these is taken off. By default, white space."),
            ),
        }
    ),
    apply=each(change),
    examples=[
        ValueExample({}, ["  a b "], ["a b"]),
        ValueExample({"side": "left", "characters": "0"}, ["0070"], ["70"]),
    ],
)
