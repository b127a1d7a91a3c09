from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import each, settings_of, through_step
from ..messages import _
from ..steps import change_type

ENTRY = ValueTransformer(
    label=_("Convert"),
    help=_("Converts to another type, reading text in a format. A number that would have to be rounded fails."),
    settings=schema.record(settings_of(change_type.ENTRY, "to", "format", "locale", "scale"), required=["to"]),
    apply=each(lambda flow, value, settings: through_step(flow, change_type.ENTRY, value, settings)),
    examples=[
        ValueExample({"to": "date", "format": "dd/MM/yyyy"}, ["01/02/2024"], ["2024-02-01"]),
        ValueExample({"to": "decimal", "format": "1.234,56", "scale": 2}, ["1.234,5"], ["1234.50"]),
    ],
)
