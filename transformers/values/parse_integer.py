from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import each
from ..document import Settings
from ..flow import Flow
from ..formulas import conversions
from ..formulas.expression import Expr, made, null_fails
from ..messages import _, gettext_noop
from ..types import INTEGER, TEXT


def change(flow: Flow, value: Expr, settings: Settings) -> Expr:
    if value.type == INTEGER:
        return value
    text = conversions.to_text(flow, value).shared(flow)
    digits = made(f"CASE WHEN regexp_full_match({text.sql}, '-?[0-9]+') THEN {text.sql} END", TEXT, [text]).shared(flow)
    result = null_fails(flow, f"TRY_CAST({digits.sql} AS BIGINT)", INTEGER, [digits], conversions.cannot(INTEGER))
    if settings["otherwise"] == "empty":
        return result
    return result.failing(f"({digits.sql} IS NULL AND {text.sql} <> '')", _("The value is not made of digits."))


ENTRY = ValueTransformer(
    label=_("Digits as integer"),
    help=_("Reads text that has only digits, perhaps after a minus, as an integer."),
    settings=schema.record(
        {
            "otherwise": schema.choice(
                gettext_noop("Other values"),
                gettext_noop("A number beyond 64 bits always fails."),
                {"fail": gettext_noop("Fail the row"), "empty": gettext_noop("Make them null")},
                default="fail",
            ),
        }
    ),
    apply=each(change),
    examples=[ValueExample({"otherwise": "empty"}, ["007", "1.0", "-3"], ["7", None, "-3"])],
)
