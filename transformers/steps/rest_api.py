from .. import limits, schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..messages import _, gettext_noop
from ..rest import settings as shared
from ..shaping.columns import SCALE, assume


def build(flow: Flow, settings: Settings) -> None:
    from ..rest import enrichment  # late, as listing the catalogue needs none of it

    enrichment.build(flow, settings)


def salvage(flow: Flow, settings: Settings) -> None:
    status = [settings["status_column"]] if "status_column" in settings else []
    assume(flow, [*(each["name"] for each in settings.get("columns", [])), *status])


_COLUMN = schema.record(
    {
        "name": schema.new_column(gettext_noop("Name"), gettext_noop("A column of this name is replaced.")),
        "type": schema.type_choice(
            gettext_noop("Type"), gettext_noop("A value that does not fit fails its row."), default="text"
        ),
        "path": shared.json_path(
            gettext_noop("JSONPath"), gettext_noop("$ is the answer, and @ the entry that becomes a row.")
        ),
        "scale": SCALE | {"x-advanced": True},
    },
    required=["name", "path"],
)

ENTRY = Step(
    label=_("REST API"),
    help=_("Calls an HTTP API for each row, and adds columns from the answers."),
    kind="row-wise",
    settings=schema.record(
        {
            "server": schema.field(
                "string",
                gettext_noop("Server"),
                gettext_noop("Such as https://api.example.com/v1. If left out, it is the connection's."),
                minLength=1,
                maxLength=8_000,
                x_parameters=True,
            ),
            "method": shared.method("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"),
            "path": schema.field(
                "string",
                gettext_noop("Path"),
                gettext_noop("What follows the server, such as /products/${product}."),
                maxLength=8_000,
                x_widget="template",
            ),
            "path_parameters": shared.templates(
                gettext_noop("Path parameters"),
                gettext_noop("What stands for each {name} in the path."),
                x_advanced=True,
            ),
            **shared.REQUEST,
            "columns": schema.field(
                "array",
                gettext_noop("Columns"),
                gettext_noop("What to take from each answer."),
                items=_COLUMN,
                maxItems=limits.COLUMNS,
            ),
            "rows": shared.json_path(
                gettext_noop("List that becomes rows"),
                gettext_noop("A JSONPath such as $.items[*]. Columns reach each entry with @."),
                x_advanced=True,
            ),
            "skip_empty": schema.field(
                "boolean",
                gettext_noop("Drop rows without entries"),
                gettext_noop("Otherwise a row whose list is empty stays, with null for the entry."),
                default=False,
                x_advanced=True,
            ),
            "connection": shared.CONNECTION,
            "concurrency": schema.field(
                "integer",
                gettext_noop("Pool size"),
                gettext_noop("How many requests are under way at once. With 1 they go one at a time, in row order."),
                minimum=1,
                maximum=512,
                default=8,
                x_advanced=True,
            ),
            **shared.SENDING,
            "safe_to_repeat": schema.field(
                "boolean",
                gettext_noop("Safe to repeat"),
                gettext_noop("Lets a POST or PATCH be sent again although it may have arrived."),
                default=False,
                x_advanced=True,
            ),
            "status_column": schema.new_column(
                gettext_noop("Column for the HTTP status"),
                gettext_noop("It is filled even for a row whose result is left empty."),
                x_advanced=True,
            ),
            "description": schema.field(
                "string",
                gettext_noop("API description"),
                gettext_noop("The one that the editor builds the form from. A run does not need it."),
                x_widget="hidden",
            ),
            "operation": schema.field(
                "string",
                gettext_noop("Operation"),
                gettext_noop("Its method and path in the description, such as GET /users/{id}."),
                x_widget="hidden",
            ),
            "recorded": shared.RECORDED,
        }
    ),
    build=build,
    salvage=salvage,
    summary=lambda settings: f"{settings['method']} {settings.get('path') or settings.get('server', '')}",
    examples=[
        Example(
            _("Look up each product's stock"),
            {
                "server": "https://api.example.com",
                "path": "/products/${product}",
                "columns": [{"name": "stock", "type": "integer", "path": "$.stock.count"}],
                "recorded": [
                    {"url": "/products/lamp", "answer": {"stock": {"count": 4}}},
                    {"url": "/products/desk", "answer": {"stock": {"count": 0}}},
                ],
            },
            given="id,product\n1,lamp\n2,desk\n",
            gives="id,product,stock\n1,lamp,4\n2,desk,0\n",
        )
    ],
)
