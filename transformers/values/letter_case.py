from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import call, each
from ..document import Settings
from ..flow import Flow
from ..formulas.expression import Expr
from ..messages import _, gettext_noop


def _cased(flow: Flow, text: Expr, case: str, turkish: bool) -> Expr:
    if turkish:
        text = call(flow, "translate", text, *(("i", "İ") if case == "upper" else ("İI", "iı")))
    return call(flow, case, text)


def change(flow: Flow, value: Expr, settings: Settings) -> Expr:
    if value.type.kind != "text":
        return value
    first, _mark, case = settings["to"].rpartition("_")
    if case == "words":
        return call(flow, "initcap", value)
    if not first:
        return _cased(flow, value, case, settings["turkish"])
    value = value.shared(flow)
    start = _cased(flow, call(flow, "left", value, 1), case, settings["turkish"])
    return call(flow, "||", start, call(flow, "substring", value, 2))


ENTRY = ValueTransformer(
    label=_("Letter case"),
    help=_("Writes text in capitals or small letters. Other values stay as they are."),
    settings=schema.record(
        {
            "to": schema.choice(
                gettext_noop("Change to"),
                gettext_noop("In capitals, ß becomes SS."),
                {
                    "lower": gettext_noop("Small letters"),
                    "upper": gettext_noop("Capitals"),
                    "first_lower": gettext_noop("A small first letter"),
                    "first_upper": gettext_noop("A capital first letter"),
                    "words": gettext_noop("A capital for each word"),
                },
                default="lower",
            ),
            "turkish": schema.field(
                "boolean",
                gettext_noop("Turkish i"),
                gettext_noop("The letter i keeps or lacks its dot in either case. Not for each word."),
                default=False,
                x_advanced=True,
            ),
        }
    ),
    apply=each(change),
    examples=[
        ValueExample({"to": "upper"}, ["Straße", 7], ["STRASSE", "7"]),
        ValueExample({"to": "first_upper", "turkish": True}, ["izmir ili"], ["İzmir ili"]),
    ],
)
