from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import call, each
from ..document import Settings
from ..flow import Flow
from ..formulas import conversions
from ..formulas.expression import Expr, checked
from ..messages import _
from ..types import TEXT
from .encode import ENCODING

_HEXADECIMAL = "CASE WHEN strlen({0}) % 2 = 0 THEN decode(unhex({0})) END"


def change(flow: Flow, value: Expr, settings: Settings) -> Expr:
    if settings["encoding"] == "hex":
        return checked(
            flow, _HEXADECIMAL, TEXT, [conversions.to_text(flow, value)], _("This is not text in hexadecimal.")
        )
    return call(flow, "from_base64" if settings["encoding"] == "base64" else "url_decode", value)


ENTRY = ValueTransformer(
    label=_("Decode"),
    help=_("Reads text from Base64, hexadecimal or a URL. What is not text in that encoding fails."),
    settings=schema.record({"encoding": ENCODING}),
    apply=each(change),
    examples=[ValueExample({}, ["cG90"], ["pot"]), ValueExample({"encoding": "hex"}, ["706F74"], ["pot"])],
)
