from .. import schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..formulas.conversions import to_condition
from ..messages import _, gettext_noop
from ..problems import within


def build(flow: Flow, settings: Settings) -> None:
    with within("condition"):
        condition = to_condition(flow.formula(settings["condition"]))
    flow.keep(condition.sql, condition.faults)


ENTRY = Step(
    label=_("Filter"),
    help=_("Keeps the rows for which a condition is true."),
    kind="row-wise",
    settings=schema.record(
        {
            "condition": schema.formula(
                gettext_noop("Condition"),
                gettext_noop("Rows for which it is false or null are dropped."),
                x_condition=True,
            )
        },
        required=["condition"],
    ),
    build=build,
    salvage=lambda flow, settings: None,
    summary=lambda settings: settings["condition"],
    examples=[
        Example(
            _("Paid orders only"),
            {"condition": "status = 'paid'"},
            given="id,status\n1,paid\n2,open\n3,\n",
            gives="id,status\n1,paid\n",
        )
    ],
)
