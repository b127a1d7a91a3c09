"""Settings of the rules step, and those that it shares with a filter by xLucene query."""

from .. import schema
from ..messages import gettext_noop
from ..schema import Schema

SELECTORS = "_selectors"
_TYPES = {name: name for name in ("string", "integer", "float", "number", "boolean", "date", "ip", "ip_range")}
PHASE_LABELS = {
    "selection": gettext_noop("Selection"),
    "extraction": gettext_noop("Extraction"),
    "post_process": gettext_noop("Post-process"),
    "output": gettext_noop("Output"),
}


def scope_settings(**more: object) -> dict[str, Schema]:
    return {
        "type_config": schema.field(
            "object",
            gettext_noop("Field types"),
            gettext_noop("How queries compare a field. Dates and addresses need their type."),
            additionalProperties={"type": "string", "title": gettext_noop("Type"), "x-labels": _TYPES},
            x_key_title=gettext_noop("Field"),
            **more,
        ),
        "variables": schema.field(
            "object",
            gettext_noop("Variables"),
            gettext_noop("What $name stands for in a query. The pipeline’s parameters can be used too."),
            additionalProperties={"title": gettext_noop("Value")},
            x_key_title=gettext_noop("Name"),
            **more,
        ),
    }
