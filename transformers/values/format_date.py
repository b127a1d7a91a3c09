from datetime import date

from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import call, each
from ..document import Settings
from ..flow import Flow
from ..formulas import conversions
from ..formulas.expression import Expr
from ..messages import _, gettext_noop
from ..problems import within
from ..types import TIME


def change(flow: Flow, value: Expr, settings: Settings) -> Expr:
    if not (value.type.is_moment or value.type == TIME):
        return conversions.to_text(flow, value)
    if "format" in settings:
        with within("format"):
            return call(flow, "date_format", value, settings["format"])
    return call(flow, "replace", value, "T", " ")


ENTRY = ValueTransformer(
    label=_("Format date"),
    help=_("Writes a date or time as text, with English names. Other values become text as they are."),
    settings=schema.record(
        {
            "format": schema.field(
                "string",
                gettext_noop("Format"),
                gettext_noop("Such as dd.MM.yyyy HH:mm. By default, 2024-01-31 13:45:00."),
                minLength=1,
                maxLength=100,
            ),
        }
    ),
    apply=each(change),
    examples=[ValueExample({"format": "d MMM yyyy"}, [date(2024, 1, 31)], ["31 Jan 2024"])],
)
