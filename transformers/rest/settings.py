"""The settings that the REST step and the REST source share."""

from .. import schema
from ..messages import gettext_noop
from ..schema import Schema

_LONGEST_TEMPLATE = 1_000_000


def json_path(title: str, description: str, **more: object) -> Schema:
    return schema.field("string", title, description, minLength=1, maxLength=1_000, **more)


def templates(title: str, description: str, **more: object) -> Schema:
    values = {"type": "string", "maxLength": 8_000, "x-widget": "template"}
    named = {"additionalProperties": values, "maxProperties": 200, "x-key-title": gettext_noop("Name")}
    return schema.field("object", title, description, **more) | named


def method(*names: str) -> Schema:
    return schema.choice(
        gettext_noop("Method"), gettext_noop("The HTTP method."), {name: name for name in names}, default="GET"
    )


CONNECTION = schema.connection(
    gettext_noop("Holds the credentials, which are sent only to the connection's own server."), x_advanced=True
)
REQUEST = {
    "query": templates(gettext_noop("Query"), gettext_noop("A parameter whose whole value is null is left out.")),
    "headers": templates(gettext_noop("Headers"), gettext_noop("Credentials belong in a connection.")),
    "body": schema.field(
        "string",
        gettext_noop("Body"),
        gettext_noop("Each value is escaped for the place where it stands."),
        maxLength=_LONGEST_TEMPLATE,
        x_widget="template",
    ),
    "body_format": schema.choice(
        gettext_noop("Format of the body"),
        gettext_noop("If left out, it follows the Content-Type header, and is JSON without one."),
        {
            "json": gettext_noop("JSON"),
            "form": gettext_noop("Form (a=1&b=2)"),
            "xml": gettext_noop("XML"),
            "text": gettext_noop("Plain text"),
        },
        x_advanced=True,
    ),
}
SENDING = {
    "timeout_ms": schema.field(
        "integer",
        gettext_noop("Timeout in milliseconds"),
        gettext_noop("For one attempt, from connecting to the answer's last byte."),
        minimum=1,
        maximum=3_600_000,
        default=30_000,
        x_advanced=True,
    ),
    "retries": schema.field(
        "integer",
        gettext_noop("Retries"),
        gettext_noop("How often a request is sent again after a passing failure."),
        minimum=0,
        maximum=20,
        default=3,
        x_advanced=True,
    ),
    "requests_per_second": schema.field(
        "number",
        gettext_noop("Requests per second"),
        gettext_noop("The most that are started, retries included. If left out, there is no limit."),
        minimum=0.001,
        maximum=1_000_000,
        x_advanced=True,
    ),
}
RECORDED = schema.field(
    "array",
    gettext_noop("Recorded answers"),
    gettext_noop("For tests. If they are given, they answer in place of the API and nothing is sent."),
    items=schema.record(
        {
            "method": {"type": "string"},
            "url": {"type": "string"},
            "body": {},
            "status": {"type": "integer", "minimum": 100, "maximum": 599},
            "link": {"type": "string"},
            "answer": {},
            "text": {"type": "string"},
        }
    ),
    x_widget="hidden",
)
