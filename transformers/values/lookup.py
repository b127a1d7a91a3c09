from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import each, settings_of, through_step
from ..messages import _
from ..steps import replace_values

ENTRY = ValueTransformer(
    label=_("Lookup list"),
    help=_("Swaps whole values by a list."),
    settings=schema.record(settings_of(replace_values.ENTRY, "values", "unlisted"), required=["values"]),
    apply=each(lambda flow, value, settings: through_step(flow, replace_values.ENTRY, value, settings)),
    examples=[ValueExample({"values": {"P": "paid", "O": "open"}}, ["P", "X"], ["paid", "X"])],
)
