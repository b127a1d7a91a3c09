from .. import schema, types
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..messages import _, gettext_noop
from ..types import BLANK


def build(flow: Flow, settings: Settings) -> None:
    flow.columns = flow.named_columns(settings["columns"], "columns")


def salvage(flow: Flow, settings: Settings) -> None:
    flow.columns = [types.lookup(flow.columns, name) or flow.new_column(name, BLANK) for name in settings["columns"]]


ENTRY = Step(
    label=_("Select columns"),
    help=_("Keeps only the chosen columns, in the chosen order."),
    kind="row-wise",
    settings=schema.record(
        {"columns": schema.columns(gettext_noop("Columns"), gettext_noop("The columns to keep, in their new order."))},
        required=["columns"],
    ),
    build=build,
    salvage=salvage,
    summary=lambda settings: ", ".join(settings["columns"]),
    examples=[
        Example(
            _("Two columns, swapped"),
            {"columns": ["status", "id"]},
            given="id,note,status\n1,rush,paid\n",
            gives="status,id\npaid,1\n",
        )
    ],
)
