from .. import schema
from ..catalogue import ValueTransformer
from ..cookbooks.values import call
from ..messages import _

ENTRY = ValueTransformer(
    label=_("Random UUID"),
    help=_("Gives each row a new random identifier. It needs no source."),
    settings=schema.record({}),
    apply=lambda flow, values, settings: [call(flow, "uuid")],
    examples=[],
)
