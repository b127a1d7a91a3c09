from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import Values, call, joined
from ..document import Settings
from ..flow import Flow
from ..messages import _, gettext_noop


def apply(flow: Flow, values: Values, settings: Settings) -> Values:
    text = joined(flow, values, settings["separator"], skip_nulls=settings["skip_nulls"])
    if settings["prefix"]:
        text = call(flow, "||", settings["prefix"], text)
    return [call(flow, "||", text, settings["suffix"]) if settings["suffix"] else text]


ENTRY = ValueTransformer(
    label=_("Join"),
    help=_("Joins all values into one text."),
    settings=schema.record(
        {
            "separator": schema.field(
                "string", gettext_noop("Separator"), gettext_noop("It stands between the values."), default=""
            ),
            "prefix": schema.field("string", gettext_noop("Prefix"), gettext_noop("It comes first."), default=""),
            "suffix": schema.field("string", gettext_noop("Suffix"), gettext_noop("It comes last."), default=""),
            "skip_nulls": schema.field(
                "boolean",
                gettext_noop("Skip nulls"),
                gettext_noop("Otherwise a null counts as empty text, and keeps its separator."),
                default=False,
            ),
        }
    ),
    apply=apply,
    examples=[
        ValueExample({"separator": " "}, ["Ada", "Novak"], ["Ada Novak"]),
        ValueExample({"separator": "-", "prefix": "#"}, ["A", None, 7], ["#A--7"]),
        ValueExample({"separator": "-", "skip_nulls": True}, ["A", None, 7], ["A-7"]),
    ],
)
