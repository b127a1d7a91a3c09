from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import call, each
from ..document import Settings
from ..flow import Flow
from ..formulas import conversions
from ..formulas.expression import Expr
from ..messages import _, gettext_noop

_FUNCTIONS = {"base64": "to_base64", "hex": "hex", "url": "url_encode"}
ENCODING = schema.choice(
    gettext_noop("Encoding"),
    gettext_noop("The text's bytes are UTF-8."),
    {"base64": "Base64", "hex": gettext_noop("Hexadecimal"), "url": "URL"},
    default="base64",
)


def change(flow: Flow, value: Expr, settings: Settings) -> Expr:
    return call(flow, _FUNCTIONS[settings["encoding"]], conversions.to_text(flow, value))


ENTRY = ValueTransformer(
    label=_("Encode"),
    help=_("Writes a value's text in Base64, in hexadecimal or for a URL."),
    settings=schema.record({"encoding": ENCODING}),
    apply=each(change),
    examples=[ValueExample({}, ["pot"], ["cG90"]), ValueExample({"encoding": "url"}, ["a&b"], ["a%26b"])],
)
