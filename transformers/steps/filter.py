from .. import schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..formulas.conversions import to_condition
from ..messages import _, gettext_noop
from ..problems import within
from ..rules.settings import scope_settings


def build(flow: Flow, settings: Settings) -> None:
    if settings.get("language") == "xlucene":
        from ..rules.step import keep_matching

        keep_matching(flow, settings)
        return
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
            ),
            "language": schema.choice(
                gettext_noop("Language"),
                gettext_noop("What the condition is written in."),
                {"formula": gettext_noop("Formula"), "xlucene": gettext_noop("xLucene query")},
                default="formula",
                x_advanced=True,
            ),
            **scope_settings(x_advanced=True),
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
        ),
        Example(
            _("Failed requests, by an xLucene query"),
            {"condition": "status:[400 TO 599] AND NOT path:*.png", "language": "xlucene"},
            given="status,path\n200,home\n404,cart\n404,logo.png\n",
            gives="status,path\n404,cart\n",
        ),
    ],
)
