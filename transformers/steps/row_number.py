from .. import schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..formulas.expression import Expr
from ..messages import _, gettext_noop
from ..shaping import order
from ..types import INTEGER


def build(flow: Flow, settings: Settings) -> None:
    if groups := flow.named_columns(settings.get("group_by", []), "group_by"):
        number, position = flow.new_id(), flow.position
        window = f"PARTITION BY {', '.join(column.id for column in groups)} ORDER BY {position}"
        select = f"SELECT *, row_number() OVER ({window}) AS {number} FROM {flow.rows} ORDER BY {position}"
        flow.reshape(select, flow.columns, traceable=True)
    else:
        [number] = order.running(flow, ["row_number() OVER ()"])
    flow.put(settings["column"], Expr(number, INTEGER))


ENTRY = Step(
    label=_("Row number"),
    help=_("Numbers the rows from 1, in their present order."),
    kind="order-dependent",
    settings=schema.record(
        {
            "column": schema.new_column(
                gettext_noop("Column"), gettext_noop("A new name, or that of the column to replace.")
            ),
            "group_by": schema.columns(
                gettext_noop("Count within"),
                gettext_noop("Rows that agree in these columns are numbered on their own."),
                minItems=0,
            ),
        },
        required=["column"],
    ),
    build=build,
    salvage=lambda flow, settings: flow.put(settings["column"], Expr("NULL", INTEGER)),
    summary=lambda settings: settings["column"],
    examples=[
        Example(_("A running number"), {"column": "n"}, given="item\npan\nlid\n", gives="item,n\npan,1\nlid,2\n"),
        Example(
            _("The lines of each order"),
            {"column": "line", "group_by": ["order"]},
            given="order\n7\n8\n7\n",
            gives="order,line\n7,1\n8,1\n7,2\n",
        ),
    ],
)
