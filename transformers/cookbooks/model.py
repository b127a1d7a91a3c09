"""The settings of a cookbook. A transformer's own settings are checked against its entry in `catalogue.VALUES`."""

from typing import Any

from .. import limits, schema
from ..messages import gettext_noop
from ..schema import Schema
from ..shaping.columns import SCALE
from ..shaping.lookups import VALUE_TYPES

LONGEST_CHAIN = 50
MODES = {
    "one_to_one": gettext_noop("Each source to its own target"),
    "all_to_all": gettext_noop("All sources to one value, for every target"),
    "deal": gettext_noop("The results dealt over the targets"),
}
SIDES = {"both": gettext_noop("Both ends"), "left": gettext_noop("The start"), "right": gettext_noop("The end")}


def listing(title: str, description: str, items: Schema, most: int = limits.COLUMNS, **more: Any) -> Schema:
    return schema.field("array", title, description, items=items, maxItems=most, **more)


def other_column(title: str, description: str) -> Schema:
    return schema.field("string", title, description, minLength=1, x_widget="other-column")


def _transformer(**more: Schema) -> Schema:
    """`x-catalogue` names the catalogue in which `type` finds the schema of the remaining settings."""
    properties = {"type": {"type": "string"}, **more}
    return {"type": "object", "properties": properties, "required": list(properties), "x-catalogue": "values"}


COLUMN = schema.record(
    {
        "name": schema.field("string", gettext_noop("Name"), gettext_noop("What the target calls it."), minLength=1),
        "type": schema.type_choice(
            gettext_noop("Type"), gettext_noop("A value must fit it unchanged. If left out, it is that of the mapping.")
        ),
        "scale": SCALE,
        "required": schema.field(
            "boolean", gettext_noop("Required"), gettext_noop("A row fails if it has no value here."), default=False
        ),
        "default": {
            "type": VALUE_TYPES,
            "title": gettext_noop("Default"),
            "description": gettext_noop("It stands in for null and for empty text."),
        },
        "trim": schema.choice(
            gettext_noop("Trim"), gettext_noop("Where text loses its spaces."), SIDES, x_advanced=True
        ),
        "min_length": schema.field(
            "integer", gettext_noop("Shortest"), gettext_noop("Shorter text fails."), minimum=0, x_advanced=True
        ),
        "max_length": schema.field(
            "integer", gettext_noop("Longest"), gettext_noop("Longer text fails."), minimum=0, x_advanced=True
        ),
    },
    required=["name"],
)
KEY = schema.record(
    {
        "table": schema.table(gettext_noop("Other table"), gettext_noop("Its first matching row is used.")),
        "column": schema.column(
            gettext_noop("Key"), gettext_noop("The column of this table, after its atomic transformers.")
        ),
        "matches": other_column(gettext_noop("Matches"), gettext_noop("The other table's column that must equal it.")),
        "columns": listing(
            gettext_noop("Values to fetch"),
            gettext_noop("They follow the mapping's sources."),
            {"type": "string", "minLength": 1, "x-widget": "other-column"},
            minItems=1,
        ),
        "unmatched": schema.choice(
            gettext_noop("Without a match"),
            gettext_noop("A key that is null fetches nulls, unless the other table has such a key too."),
            {"fail": gettext_noop("Fail the row"), "empty": gettext_noop("Fetch nulls")},
            default="fail",
        ),
    },
    required=["table", "column", "matches", "columns"],
    title=gettext_noop("Mapping key"),
    description=gettext_noop("Looks values up in another table."),
)
MAPPING = schema.record(
    {
        "sources": schema.columns(
            gettext_noop("Sources"),
            gettext_noop("Their values enter the chain in this order."),
            minItems=0,
            maxItems=limits.COLUMNS,
            uniqueItems=False,
        ),
        "targets": listing(
            gettext_noop("Targets"),
            gettext_noop("Names of target columns."),
            {"type": "string", "minLength": 1},
            minItems=1,
        ),
        "atomic": listing(
            gettext_noop("Atomic transformers"),
            gettext_noop("Each sees one source alone. They run first."),
            _transformer(source=schema.column(gettext_noop("Source"), gettext_noop("The source that it is bound to."))),
            LONGEST_CHAIN,
        ),
        "transformers": listing(
            gettext_noop("Transformers"),
            gettext_noop("Each is given the results of the one before."),
            _transformer(),
            LONGEST_CHAIN,
        ),
        "key": KEY,
    },
    required=["targets"],
)
RECIPE = schema.record(
    {
        "name": schema.NAME,
        "mode": schema.choice(
            gettext_noop("Mode"), gettext_noop("How values reach the targets."), MODES, default="all_to_all"
        ),
        "mappings": listing(gettext_noop("Mappings"), gettext_noop("Each fills one or more targets."), MAPPING),
    },
    required=["mappings"],
)
COOKBOOK = schema.record(
    {
        "columns": listing(
            gettext_noop("Target columns"), gettext_noop("The result has just these, in order."), COLUMN, minItems=1
        ),
        "recipes": listing(gettext_noop("Recipes"), gettext_noop("Mappings that share a mode."), RECIPE),
    },
    required=["columns"],
)
