from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..formulas.expression import null
from ..messages import _

ENTRY = ValueTransformer(
    label=_("Null"),
    help=_("Gives null, whatever it is given."),
    settings=schema.record({}),
    apply=lambda flow, values, settings: [null()],
    examples=[ValueExample({}, ["a", "b"], [None])],
)
