from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import call, each
from ..document import Settings
from ..flow import Flow
from ..formulas.expression import Expr
from ..messages import _, gettext_noop


def change(flow: Flow, value: Expr, settings: Settings) -> Expr:
    return call(flow, settings["method"], call(flow, "||", settings["salt"], value))


ENTRY = ValueTransformer(
    label=_("Hash"),
    help=_("Gives the hash of a value's text, in hexadecimal."),
    settings=schema.record(
        {
            "method": schema.choice(
                gettext_noop("Method"),
                gettext_noop("MD5 and SHA-1 are for systems that expect them."),
                {"sha256": "SHA-256", "sha1": "SHA-1", "md5": "MD5"},
                default="sha256",
            ),
            "salt": schema.field(
                "string",
                gettext_noop("Salt"),
                gettext_noop("It is put before the text. {{name}} is a parameter."),
                default="",
                x_parameters=True,
            ),
        }
    ),
    apply=each(change),
    examples=[ValueExample({"method": "md5"}, ["a"], ["0cc175b9c0f1b6a831c399e269772661"])],
)
