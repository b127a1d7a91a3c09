from .. import json_sql, limits, schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..messages import _, gettext_noop
from ..problems import within
from ..shaping import json_values
from ..shaping.columns import KEEP, SCALE, assume, expand, require_free, without
from ..types import Column


def build(flow: Flow, settings: Settings) -> None:
    column, fields = flow.column(settings["column"], "column"), settings["columns"]
    staying = flow.columns if settings["keep"] else without(flow.columns, [column])
    require_free(staying, [(field["name"], ("columns", at, "name")) for at, field in enumerate(fields)])
    wanted = []
    for at, field in enumerate(fields):
        with within("columns", at, "path"):
            wanted.append((json_sql.path_literal(field.get("path", field["name"])), field["type"]))

    new = []
    for field, part in zip(fields, json_values.parts(flow, json_values.as_json(flow, column), wanted), strict=True):
        value = json_values.typed(flow, part, field["name"], field["type"], field)
        new.append(Column(field["name"], value.type, flow.value(value)))
    expand(flow, column, new, keep=settings["keep"])


_FIELD = schema.record(
    {
        "name": schema.new_column(gettext_noop("Name"), gettext_noop("The new column's name.")),
        "path": schema.field(
            "string",
            gettext_noop("Path"),
            gettext_noop("A key, or a path such as $.address.town. If left out, the name is the key."),
            minLength=1,
        ),
        "type": schema.type_choice(
            gettext_noop("Type"), gettext_noop("A value that does not fit it fails the row."), default="text"
        ),
        "scale": SCALE,
    },
    required=["name"],
)
ENTRY = Step(
    label=_("Flatten JSON"),
    help=_("Takes values out of a JSON column into columns of their own. A missing value is null."),
    kind="row-wise",
    settings=schema.record(
        {
            "column": json_values.COLUMN,
            "columns": schema.field(
                "array",
                gettext_noop("New columns"),
                gettext_noop("The values to take."),
                items=_FIELD,
                minItems=1,
                maxItems=limits.COLUMNS,
            ),
            "keep": KEEP,
        },
        required=["column", "columns"],
    ),
    build=build,
    salvage=lambda flow, settings: assume(flow, (field["name"] for field in settings["columns"])),
    summary=lambda settings: f"{settings['column']} → {', '.join(field['name'] for field in settings['columns'])}",
    examples=[
        Example(
            _("An item's name and price"),
            {
                "column": "item",
                "columns": [{"name": "name"}, {"name": "net", "path": "$.price.net", "type": "decimal", "scale": 2}],
            },
            given='id,item\n1,"{""name"":""pan"",""price"":{""net"":19.90}}"\n',
            gives="id,name,net\n1,pan,19.90\n",
        )
    ],
)
