"""Generated forms for the parts of a mapping. Several stand on one page, so each has a prefix of its own."""

from collections.abc import Sequence
from contextlib import suppress

from django.http import QueryDict
from django.utils.translation import gettext as _

from transformers.document import Settings
from transformers.problems import Invalid, SettingPath
from transformers.schema import Schema

from .. import schema_forms
from ..schema_forms import Field
from ..workspace import Workspace

_TYPE_FIELD = "value_type"  # a generated form leaves `type` out, which elsewhere names a catalogue's entry


def fields(prefix: str, schema: Schema, settings: Settings, workspace: Workspace) -> list[Field]:
    """A setting that is a record gives a field for each of its own settings."""
    if _has_own_type(schema):
        schema, settings = _aliased(schema), _renamed(settings, "type", _TYPE_FIELD)
    made = schema_forms.fields(schema, settings, _offers(settings, workspace))
    _rename(made, prefix)
    found = []
    for field in made:
        if "properties" not in field.rules:
            found.append(field)
            continue
        given = settings.get(field.key)
        inner = fields(field.id, field.rules, given if isinstance(given, dict) else {}, workspace)
        for each in inner:
            title = _("%(group)s: %(field)s") % {"group": field.label, "field": each.label}
            each.rules = each.rules | {"title": title, "x-advanced": field.advanced}
            each.rules |= {"description": field.help} if each is inner[0] and field.help else {}
            each.required = each.required and field.required
        found += inner
    return found


def settings_from(prefix: str, schema: Schema, data: QueryDict, old: Settings) -> Settings:
    own = QueryDict(mutable=True)
    for name, values in data.lists():
        if name.startswith(f"{prefix}."):
            own.setlist("s" + name.removeprefix(prefix), values)
    if _has_own_type(schema):
        settings = _renamed(schema_forms.settings_from(_aliased(schema), own, old), _TYPE_FIELD, "type")
    else:
        settings = schema_forms.settings_from(schema, own, old)
    for key, rules in schema["properties"].items():
        if "properties" in rules and (inner := settings_from(f"{prefix}-{key}", rules, data, {})):
            settings[key] = inner
    return settings


def field_at(prefix: str, found: Sequence[Field], path: SettingPath) -> Field | None:
    """The field that holds the setting at that path."""
    keys = [_TYPE_FIELD if key == "type" else str(key) for key in path]
    ids = ["-".join([prefix, *keys[:length]]) for length in range(1, len(keys) + 1)]
    return next((field for field in found if field.id in ids), None)


def _offers(settings: Settings, workspace: Workspace) -> schema_forms.Offers:
    others: list[str] = []
    if isinstance(settings.get("table"), str):
        with suppress(Invalid):
            others = [column.name for column in workspace.table.flow.table(settings["table"]).columns]
    tables = [each["name"] for each in workspace.document["tables"] if each["name"] != workspace.table.name]
    columns = [column.name for column in workspace.entering]
    return schema_forms.Offers({"column": columns, "other-column": others, "table": tables})


def _rename(found: Sequence[Field], prefix: str) -> None:
    for field in found:
        field.name = prefix + field.name.removeprefix("s")
        # The condition builder knows only columns, and a chain's conditions are about its values.
        field.rules = field.rules | {"x-condition": False}
        for row in field.rows:
            _rename(row, prefix)


def _has_own_type(schema: Schema) -> bool:
    return "title" in schema["properties"].get("type", {})


def _aliased(schema: Schema) -> Schema:
    return schema | {"properties": _renamed(schema["properties"], "type", _TYPE_FIELD)}


def _renamed(mapping: Settings, old: str, new: str) -> Settings:
    return {new if key == old else key: value for key, value in mapping.items()}
