from .. import schema
from ..catalogue import Example, Step
from ..messages import _

ENTRY = Step(
    label=_("Do nothing"),
    help=_("Passes every row on unchanged. It marks a place at which to count rows or look at them."),
    kind="row-wise",
    settings=schema.record({}),
    build=lambda flow, settings: None,
    salvage=lambda flow, settings: None,
    summary=lambda settings: "→",
    examples=[Example(_("The same rows"), {}, given="id,item\n1,pan\n", gives="id,item\n1,pan\n")],
)
