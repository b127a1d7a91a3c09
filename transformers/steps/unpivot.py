from .. import schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..formulas import conversions
from ..formulas.expression import Expr
from ..messages import _, gettext_noop
from ..problems import invalid
from ..shaping.columns import assume, require_free, without
from ..shaping.merging import lossless_type
from ..sql import literals
from ..types import TEXT, Column, Type


def build(flow: Flow, settings: Settings) -> None:
    columns = flow.named_columns(settings["columns"], "columns")
    staying = without(flow.columns, columns)
    require_free(staying, [(settings[each], (each,)) for each in ("name_column", "value_column")])
    type = TEXT if settings["as_text"] else _common_type(columns)
    convert = conversions.cast if settings["as_text"] else conversions.widen
    values = [flow.value(convert(flow, Expr.of(column), type)) for column in columns]

    name, value = flow.new_column(settings["name_column"], TEXT), flow.new_column(settings["value_column"], type)
    names = literals(column.name for column in columns)
    select = f"SELECT *, unnest([{names}]) AS {name.id}, unnest([{', '.join(values)}]) AS {value.id} FROM {flow.rows}"
    flow.reshape(select, [*staying, name, value], traceable=True, streams=True)
    if settings["skip_nulls"]:
        flow.keep(f"{value.id} IS NOT NULL")


def _common_type(columns: list[Column]) -> Type:
    if type := lossless_type([column.type for column in columns]):
        return type
    first = next(column for column in columns if not column.type.blank)
    odd = next(column for column in columns if not lossless_type([first.type, column.type]))
    message = _(
        "“%(first)s” is %(first_type)s and “%(second)s” is %(second_type)s, so they cannot share a column. "
        "Change the type of one, or take all values as text.",
        first=first.name,
        first_type=first.type.label,
        second=odd.name,
        second_type=odd.type.label,
    )
    raise invalid(message, "columns")


ENTRY = Step(
    label=_("Columns to rows (unpivot)"),
    help=_("Makes a row for each chosen column, holding its name and its value."),
    kind="row-wise",
    settings=schema.record(
        {
            "columns": schema.columns(gettext_noop("Columns"), gettext_noop("The others are repeated in each row.")),
            "name_column": schema.new_column(
                gettext_noop("Column for the names"), gettext_noop("A new name."), default="name"
            ),
            "value_column": schema.new_column(
                gettext_noop("Column for the values"), gettext_noop("A new name."), default="value"
            ),
            "skip_nulls": schema.field(
                "boolean", gettext_noop("Skip nulls"), gettext_noop("Drops the rows without a value."), default=False
            ),
            "as_text": schema.field(
                "boolean",
                gettext_noop("Take all values as text"),
                gettext_noop("For columns of different types."),
                default=False,
            ),
        },
        required=["columns"],
    ),
    build=build,
    salvage=lambda flow, settings: assume(
        flow, [settings.get("name_column", "name"), settings.get("value_column", "value")]
    ),
    summary=lambda settings: (
        f"{', '.join(settings['columns'])} → {settings['name_column']}, {settings['value_column']}"
    ),
    examples=[
        Example(
            _("A row for each month"),
            {"columns": ["Jan", "Feb"], "name_column": "month", "value_column": "sold"},
            given="item,Jan,Feb\npan,3,4\nlid,1,\n",
            gives="item,month,sold\npan,Jan,3\npan,Feb,4\nlid,Jan,1\nlid,Feb,\n",
        )
    ],
)
