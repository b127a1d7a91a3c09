from .. import limits, schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..formulas.aggregates import Grouping
from ..messages import _, gettext_noop
from ..problems import Invalid, invalid, within
from ..shaping.columns import assume, require_free
from ..types import BLANK


def build(flow: Flow, settings: Settings) -> None:
    keys, formulas = flow.named_columns(settings.get("group_by", []), "group_by"), settings["columns"]
    if not keys and not formulas:
        raise invalid(_("Give a column to group by, or one to calculate."), "columns")
    require_free(keys, [(name, ("columns", name)) for name in formulas])

    grouping, problems, faulty = Grouping(flow, keys), [], set()
    for name, formula in formulas.items():
        try:
            with within("columns", name):
                grouping.add(formula)
        except Invalid as error:
            problems += error.problems
            faulty.add(name)
    grouping.group()
    for name, formula in formulas.items():
        try:
            with within("columns", name):
                if name not in faulty:
                    flow.put(name, grouping.result(formula))
        except Invalid as error:
            problems += error.problems
        assume(flow, [name])
    if problems:
        raise Invalid(*problems)


def salvage(flow: Flow, settings: Settings) -> None:
    flow.columns = [flow.new_column(name, BLANK) for name in [*settings.get("group_by", []), *settings["columns"]]]


def summary(settings: Settings) -> str:
    return " → ".join(filter(None, [", ".join(settings.get("group_by", [])), ", ".join(settings["columns"])]))


ENTRY = Step(
    label=_("Group and total"),
    help=_("Makes one row of each group, with sums, counts and other aggregates. Groups keep their first order."),
    kind="blocking",
    settings=schema.record(
        {
            "group_by": schema.columns(
                gettext_noop("Group by"), gettext_noop("If none is chosen, all rows form one group."), minItems=0
            ),
            "columns": schema.field(
                "object",
                gettext_noop("Totals"),
                gettext_noop("Formulas such as sum(price * quantity) or count(*). Each can use those above it."),
                propertyNames={"minLength": 1, "x-widget": "new-column"},
                additionalProperties=schema.formula(
                    gettext_noop("Formula"), gettext_noop("It is computed once for each group."), x_aggregates=True
                ),
                maxProperties=limits.COLUMNS,
                default={},
                x_key_title=gettext_noop("New column"),
            ),
        }
    ),
    build=build,
    salvage=salvage,
    summary=summary,
    examples=[
        Example(
            _("Sales by region"),
            {"group_by": ["region"], "columns": {"sales": "sum(amount)", "orders": "count(*)"}},
            given="region,amount\nsouth,0.10\nnorth,5.00\nsouth,0.20\n",
            gives="region,sales,orders\nsouth,0.30,2\nnorth,5.00,1\n",
        )
    ],
)
