from .. import limits, schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..formulas.aggregates import Grouping
from ..messages import _, gettext_noop
from ..problems import SettingPath, within
from ..rows import Fault
from ..shaping import lookups
from ..shaping.columns import require_free
from ..types import BLANK


def _values(settings: Settings) -> list[str]:
    return [lookups.text_of(value) for value in settings["values"]]


def build(flow: Flow, settings: Settings) -> None:
    keys = flow.named_columns(settings.get("group_by", []), "group_by")
    column, values, formula = flow.column(settings["column"], "column"), _values(settings), settings["formula"]
    names: list[tuple[str, SettingPath]] = [
        (settings["prefix"] + each, ("values", at)) for at, each in enumerate(values)
    ]
    place = lookups.place_in(flow, column, values, [setting for _name, setting in names])
    conditions = [flow.let(f"{place} = {number}") for number in range(1, len(values) + 1)]
    if "other_column" in settings:
        names.append((settings["other_column"], ("other_column",)))
        conditions.append(flow.let(f"{place} IS NULL"))
    else:
        reason = _("No column is listed for this value. List it, or name a column for other values.")
        flow.fail([Fault(f"{place} IS NULL", reason, (column,))])
    require_free(keys, names)

    grouping = Grouping(flow, keys)
    with within("formula"):
        grouping.add(formula, cells=conditions)
        grouping.group()
        cells = [grouping.result(formula, only=condition) for condition in conditions]
    for (name, _setting), cell in zip(names, cells, strict=True):
        flow.put(name, cell)


def salvage(flow: Flow, settings: Settings) -> None:
    names = [*settings.get("group_by", []), *(settings.get("prefix", "") + each for each in _values(settings))]
    names += [settings["other_column"]] if "other_column" in settings else []
    flow.columns = [flow.new_column(name, BLANK) for name in names]


ENTRY = Step(
    label=_("Rows to columns (pivot)"),
    help=_("Makes one row of each group, with a column for each listed value."),
    kind="blocking",
    settings=schema.record(
        {
            "group_by": schema.columns(
                gettext_noop("One row for each"), gettext_noop("If none is chosen, the result is one row."), minItems=0
            ),
            "column": schema.column(gettext_noop("Columns from"), gettext_noop("Its values become column names.")),
            "values": schema.field(
                "array",
                gettext_noop("Values"),
                gettext_noop("Each gets a column, so the result has the same columns whatever the data holds."),
                items={"type": lookups.VALUE_TYPES, "minLength": 1},
                minItems=1,
                maxItems=limits.COLUMNS,
            ),
            "formula": schema.formula(
                gettext_noop("Each cell"),
                gettext_noop("Such as sum(amount), count(*) or, where a cell has one value, single(amount)."),
                x_aggregates=True,
            ),
            "other_column": schema.new_column(
                gettext_noop("Column for other values"),
                gettext_noop("Without it, a row whose value is null or not listed fails."),
            ),
            "prefix": schema.field(
                "string",
                gettext_noop("Prefix"),
                gettext_noop("It is put before each value to name its column."),
                default="",
                x_advanced=True,
            ),
        },
        required=["column", "values", "formula"],
    ),
    build=build,
    salvage=salvage,
    summary=lambda settings: f"{settings['column']} → {', '.join(_values(settings))}: {settings['formula']}",
    examples=[
        Example(
            _("A column for each month"),
            {"group_by": ["item"], "column": "month", "values": ["Jan", "Feb"], "formula": "sum(sold)"},
            given="item,month,sold\npan,Jan,3\nlid,Jan,1\npan,Feb,4\npan,Jan,2\n",
            gives="item,Jan,Feb\npan,5,4\nlid,1,\n",
        )
    ],
)
