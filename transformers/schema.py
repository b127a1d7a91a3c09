"""JSON Schema: the pieces that settings share, and the frame of the pipeline file.

Keywords of our own, which the editor's forms and the planner read:

- `x-widget`: what a string names or holds (`column`, `new-column`, `formula`, `table`, `file`, `connection`, `code`)
- `x-labels`: the title of each `enum` value or, without `enum`, of the usual values
- `x-advanced`: folded away in the form
- `x-parameters`: `{{name}}` in the string is replaced by a parameter
- `x-key-title`: the heading over the keys of a mapping
- `x-condition`: on a formula, that it must be true or false
- `x-aggregates`: on a formula, that it is computed for each group of rows
- `x-assigns`: on a formula, the setting that takes the name when `name = formula` is typed
- `x-locals`: on a formula, a pattern for the names that it sees in place of columns
- `x-catalogue`: an object whose `type` names a value transformer
"""

from collections.abc import Mapping, Sequence
from typing import Any

from . import limits
from .document import FORMAT
from .messages import gettext_noop
from .types import LABELS, LARGEST_SCALE

Schema = dict[str, Any]


def record(properties: Mapping[str, Schema], required: Sequence[str] = (), **more: Any) -> Schema:
    return {
        "type": "object",
        "properties": dict(properties),
        "required": list(required),
        "additionalProperties": False,
        **more,
    }


def field(type: str, title: str, description: str, **more: Any) -> Schema:
    """A setting. Keyword arguments starting with `x_` become `x-` keywords."""
    keywords = {key.replace("_", "-"): value for key, value in more.items()}
    return {"type": type, "title": title, "description": description, **keywords}


def choice(title: str, description: str, labels: Mapping[str, str], **more: Any) -> Schema:
    return field("string", title, description, enum=list(labels), x_labels=dict(labels), **more)


def type_choice(title: str, description: str, **more: Any) -> Schema:
    return choice(title, description, {kind: label.template for kind, label in LABELS.items()}, **more)


def column(title: str, description: str, **more: Any) -> Schema:
    """The name of a column that exists."""
    return field("string", title, description, minLength=1, x_widget="column", **more)


def columns(title: str, description: str, **more: Any) -> Schema:
    items = {"type": "string", "minLength": 1, "x-widget": "column"}
    return field("array", title, description, **{"items": items, "minItems": 1, "uniqueItems": True} | more)


def new_column(title: str, description: str, **more: Any) -> Schema:
    return field("string", title, description, minLength=1, x_widget="new-column", **more)


def formula(title: str, description: str, **more: Any) -> Schema:
    return field(
        "string", title, description, minLength=1, maxLength=limits.FORMULA_CHARACTERS, x_widget="formula", **more
    )


def table(title: str, description: str, **more: Any) -> Schema:
    return field("string", title, description, minLength=1, x_widget="table", **more)


def connection(description: str, **more: Any) -> Schema:
    return field("string", gettext_noop("Connection"), description, minLength=1, x_widget="connection", **more)


def delimiter(description: str, **more: Any) -> Schema:
    labels = {
        ",": gettext_noop("Comma"),
        ";": gettext_noop("Semicolon"),
        "\t": gettext_noop("Tab"),
        "|": gettext_noop("Bar"),
        " ": gettext_noop("Space"),
    }
    return field("string", gettext_noop("Separator"), description, minLength=1, maxLength=1, x_labels=labels, **more)


def file_settings(description: str) -> dict[str, Schema]:
    """`path` and `connection`, as every source and target that is a file has them."""
    return {
        "path": field("string", gettext_noop("File"), description, minLength=1, x_widget="file", x_parameters=True),
        "connection": connection(gettext_noop("A folder connection in which the path starts."), x_advanced=True),
    }


_ON_ERROR = {
    "stop": gettext_noop("Stop the run"),
    "reject": gettext_noop("Set the row aside"),
    "empty": gettext_noop("Keep the row and leave the result empty"),
}


def _on_error(*actions: str) -> Schema:
    return choice(
        gettext_noop("When a row fails"),
        gettext_noop("Rows that are set aside go to the rejects file, each with its reason."),
        {action: _ON_ERROR[action] for action in actions},
        default="stop",
        x_advanced=True,
    )


NAME = field("string", gettext_noop("Name"), gettext_noop("What lists and messages call it."), maxLength=200)
COMMON: dict[str, dict[str, Schema]] = {
    "sources": {
        "on_error": _on_error("stop", "reject"),
        "expects": field(
            "object",
            gettext_noop("Expected columns"),
            gettext_noop("Validation fails if one of these is missing or has another type."),
            additionalProperties={"enum": list(LABELS)},
            x_widget="hidden",
        ),
    },
    "steps": {
        "name": NAME,
        "enabled": field("boolean", gettext_noop("Enabled"), gettext_noop("A disabled step is skipped."), default=True),
        "on_error": _on_error("stop", "reject", "empty"),
    },
    "targets": {},
}


MOST_TESTS = 100  # of one table
MOST_TEST_ROWS = 10_000
_PARAMETERS = {"type": "object", "additionalProperties": {"type": ["string", "number", "boolean", "null"]}}
_TEST_ROWS = {"type": "array", "items": {"type": "object"}, "maxItems": MOST_TEST_ROWS}
_KIND = {"enum": list(LABELS)}
_SCALED = record({"type": _KIND, "scale": {"type": "integer", "minimum": 0, "maximum": LARGEST_SCALE}}, ["type"])
_GIVEN: dict[str, Schema] = {
    "columns": {"type": "object", "additionalProperties": {"if": {"type": "object"}, "then": _SCALED, "else": _KIND}},
    "given": _TEST_ROWS,
}
TEST = record(
    {
        "name": NAME | {"minLength": 1},
        "parameters": _PARAMETERS,
        **_GIVEN,
        "tables": {"type": "object", "additionalProperties": record(_GIVEN, ["given"])},
        "answers": {"type": "array", "items": {"type": "object"}, "maxItems": MOST_TEST_ROWS},
        "expect": _TEST_ROWS,
        "any_order": {"type": "boolean"},
        "rejected": {"type": "integer", "minimum": 0},
        "error": {"type": "string", "minLength": 1},
    },
    required=["name"],
    **{"if": {"required": ["error"]}, "else": {"required": ["expect"]}},
)


def pipeline(source: Schema, step: Schema, target: Schema) -> Schema:
    """The whole file, around the given schemas for its parts."""
    table = record(
        {
            "name": NAME | {"minLength": 1},
            "source": source,
            "steps": {"type": "array", "items": step, "maxItems": limits.STEPS},
            "target": target,
            "rejects": target,
            "tests": {"type": "array", "items": TEST, "maxItems": MOST_TESTS},
        },
        required=["name"],
    )
    return record(
        {
            "format": {"const": FORMAT},
            "name": NAME,
            "parameters": _PARAMETERS,
            "tables": {"type": "array", "items": table, "maxItems": limits.TABLES},
        },
        required=["format", "tables"],
    )


# Holds if the file has the shape of a pipeline; the settings of its parts are checked one by one.
FRAME = pipeline(*[{"type": "object"}] * 3)
