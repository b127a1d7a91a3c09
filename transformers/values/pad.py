from .. import limits, schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks import model
from ..cookbooks.values import call, each
from ..document import Settings
from ..flow import Flow
from ..formulas import conversions
from ..formulas.expression import Expr, made
from ..messages import _, gettext_noop
from ..types import TEXT


def change(flow: Flow, value: Expr, settings: Settings) -> Expr:
    text = conversions.to_text(flow, value).shared(flow)
    padded = call(flow, "lpad" if settings["side"] == "left" else "rpad", text, settings["length"], settings["fill"])
    return made(
        f"CASE WHEN length({text.sql}) < {settings['length']} THEN {padded.sql} ELSE {text.sql} END", TEXT, [text]
    )


ENTRY = ValueTransformer(
    label=_("Pad"),
    help=_("Fills text up to a length. Longer text is never cut."),
    settings=schema.record(
        {
            "length": schema.field(
                "integer",
                gettext_noop("Length"),
                gettext_noop("In characters."),
                minimum=1,
                maximum=limits.MADE_TEXT_CHARACTERS,
            ),
            "fill": schema.field(
                "string",
                gettext_noop("Fill with"),
                gettext_noop("It is repeated as needed."),
                minLength=1,
                maxLength=100,
                default="0",
            ),
            "side": schema.choice(
                gettext_noop("Side"),
                gettext_noop("Where to fill."),
                {side: model.SIDES[side] for side in ("left", "right")},
                default="left",
            ),
        },
        required=["length"],
    ),
    apply=each(change),
    examples=[ValueExample({"length": 5}, [1067, "123456"], ["01067", "123456"])],
)
