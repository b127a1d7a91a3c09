from .. import limits, schema
from ..catalogue import Source
from ..context import GLIMPSE_ROWS, Context
from ..document import Settings
from ..generating.generators import GENERATORS, Dice, Made
from ..messages import _, gettext_noop
from ..problems import Invalid, invalid, within
from ..rows import Rows
from ..types import Column, lookup

_MOST_ROWS = 1_000_000_000


def read(context: Context, settings: Settings) -> Rows:
    size, items, problems = int(settings["size"]), [], []
    columns: list[Column] = []
    for at, given in enumerate(settings["columns"]):
        try:
            with within("columns", at):
                if lookup(columns, given["name"]):
                    raise invalid(_("“%(name)s” is listed twice.", name=given["name"]), "name")
                sql, type = _values(Dice(f"{int(settings['seed'])} {given['name']}", size), given)
            columns.append(Column(given["name"], type, f"c{at}"))
            items.append(f"{sql} AS c{at}")
        except Invalid as error:
            problems += error.problems
    if problems:
        raise Invalid(*problems)
    made = min(size, GLIMPSE_ROWS) if context.purpose == "glimpse" else size
    return Rows(f"SELECT {', '.join(items)} FROM range({made})", columns, count=size, partial=made < size)


def _values(dice: Dice, given: Settings) -> Made:
    generator = GENERATORS[given["generator"]]
    for name in sorted(given.keys() - {"name", "generator", "null_percent", *generator.takes}):
        raise invalid(_("The generator “%(name)s” does not use this setting.", name=given["generator"]), name)
    sql, type = generator.make(dice, given)
    if percent := int(given.get("null_percent", 0)):
        sql = f"CASE WHEN {dice.between(1, 100)} > {percent} THEN {sql} END"
    return sql, type


def _bound(title: str) -> schema.Schema:
    return schema.field("number", title, gettext_noop("A number, or a date such as 2024-01-31.")) | {
        "type": ["string", "number"]
    }


_COLUMN = schema.record(
    {
        "name": schema.new_column(gettext_noop("Name"), gettext_noop("The column's name.")),
        "generator": schema.choice(
            gettext_noop("Generator"),
            gettext_noop("What kind of values it makes."),
            {name: each.label for name, each in GENERATORS.items()},
        ),
        "min": _bound(gettext_noop("From")),
        "max": _bound(gettext_noop("To")),
        "places": schema.field(
            "integer", gettext_noop("Places"), gettext_noop("For decimals; 2 by default."), minimum=0, maximum=12
        ),
        "values": schema.field(
            "array",
            gettext_noop("Values"),
            gettext_noop('What to choose from, such as ["open", "paid"]. Repeat one to make it likelier.'),
            minItems=1,
            maxItems=10_000,
            x_widget="json",
        ),
        "pattern": schema.field(
            "string",
            gettext_noop("Pattern"),
            gettext_noop("# is a digit, ? a capital letter, and * a letter or digit."),
            minLength=1,
            maxLength=200,
        ),
        "null_percent": schema.field(
            "integer", gettext_noop("Percent null"), gettext_noop("The percentage left null."), minimum=0, maximum=100
        ),
    },
    required=["name", "generator"],
)
ENTRY = Source(
    label=_("Generated rows"),
    help=_("Made-up rows for trying a pipeline out. The same seed gives the same rows again."),
    settings=schema.record(
        {
            "size": schema.field(
                "integer",
                gettext_noop("Rows"),
                gettext_noop("How many to make."),
                default=1000,
                minimum=0,
                maximum=_MOST_ROWS,
            ),
            "seed": schema.field(
                "integer",
                gettext_noop("Seed"),
                gettext_noop("Another number gives other rows."),
                default=1,
                minimum=0,
                maximum=2**32,
            ),
            "columns": schema.field(
                "array",
                gettext_noop("Columns"),
                gettext_noop("Each has a generator of its own."),
                items=_COLUMN,
                minItems=1,
                maxItems=limits.COLUMNS,
            ),
        },
        required=["columns"],
    ),
    read=read,
)
