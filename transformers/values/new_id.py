from .. import schema, types
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks import keys, model
from ..cookbooks.values import Values, counted
from ..document import Settings
from ..flow import Flow
from ..messages import _, gettext_noop
from ..problems import invalid
from ..types import INTEGER, Column
from .counter import NUMBER


def apply(flow: Flow, values: Values, settings: Settings) -> Values:
    if len(counted(values)) != 1:
        raise invalid(_("It takes one value, the old id. Join the parts of an id that has several."))
    old = values[0].shared(flow)
    if "ids" in settings:
        relation, key = _other(flow, settings, "ids")
    else:
        relation, key = flow.rows, Column("", old.type, flow.let(old.sql))
    arrival = "row_number() OVER ()" if "ids" in settings else flow.position
    start = str(settings["start"])
    if "after" in settings:
        existing, column = _other(flow, settings, "after")
        if column.type != INTEGER and not column.type.blank:
            raise invalid(_("The column must hold integers."), "after", "column")
        start = f"greatest({start}, (SELECT CAST(max({column.id}) AS HUGEINT) + 1 FROM {existing}))"
    listed = f"SELECT {key.id} AS old_id, {arrival} AS arrival FROM {relation}"
    number = f"TRY_CAST(CAST(row_number() OVER (ORDER BY min(arrival)) AS HUGEINT) - 1 + {start} AS BIGINT)"
    pairs = f"(SELECT old_id, {number} AS new_id FROM ({listed}) WHERE old_id IS NOT NULL GROUP BY old_id)"
    _missing, [new] = keys.first_match(
        flow, old, pairs, Column(key.name, key.type, "old_id"), [Column("", INTEGER, "new_id")]
    )
    return [new.failing(f"({new.sql} IS NULL AND {old.sql} IS NOT NULL)", _("No row has this old id."))]


def _other(flow: Flow, settings: Settings, name: str) -> tuple[str, Column]:
    table = flow.table(settings[name]["table"], name, "table")
    return table.relation, types.require(table.columns, settings[name]["column"], name, "column")


def _column_of_table(title: str, description: str) -> schema.Schema:
    properties = {
        "table": schema.table(gettext_noop("Other table"), gettext_noop("Its result is used, after its steps.")),
        "column": model.other_column(gettext_noop("Column"), gettext_noop("The column that holds the ids.")),
    }
    return schema.record(properties, list(properties), title=title, description=description)


ENTRY = ValueTransformer(
    label=_("New id"),
    help=_("Swaps an old id for a new number. Foreign keys follow if they are given the same settings."),
    settings=schema.record(
        {
            "ids": _column_of_table(
                gettext_noop("Old ids"),
                gettext_noop("They are numbered in order, and any other id fails. By default, this table's values."),
            ),
            "start": schema.field(
                "integer", gettext_noop("Start"), gettext_noop("The first new id."), default=1, **NUMBER
            ),
            "after": _column_of_table(
                gettext_noop("Ids in use"), gettext_noop("The new ids start above the highest of these.")
            ),
        }
    ),
    apply=apply,
    examples=[ValueExample({"start": 100}, ["K-17"], ["100"])],
)
