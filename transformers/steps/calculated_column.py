from .. import schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..formulas.expression import constant
from ..messages import _, gettext_noop


def build(flow: Flow, settings: Settings) -> None:
    flow.put(settings["column"], flow.formula(settings["formula"], "formula"))


def salvage(flow: Flow, settings: Settings) -> None:
    flow.put(settings["column"], constant(None))


ENTRY = Step(
    label=_("Calculated column"),
    help=_("Adds a column, or replaces one, with the result of a formula."),
    kind="row-wise",
    settings=schema.record(
        {
            "formula": schema.formula(
                gettext_noop("Formula"),
                gettext_noop("Type total = price * quantity to name the column as you go."),
                x_assigns="column",
            ),
            "column": schema.new_column(
                gettext_noop("Column"), gettext_noop("A new name, or that of the column to replace.")
            ),
        },
        required=["formula", "column"],
    ),
    build=build,
    salvage=salvage,
    summary=lambda settings: f"{settings['column']} = {settings['formula']}",
    examples=[
        Example(
            _("A line total"),
            {"column": "total", "formula": "price * quantity"},
            given="price,quantity\n19.99,3\n0.10,\n",
            gives="price,quantity,total\n19.99,3,59.97\n0.10,,\n",
        )
    ],
)
