"""Generated forms for the parts of a mapping. Several stand on one page, so each has a prefix of its own."""

from collections.abc import Sequence
from contextlib import suppress

from django.http import QueryDict

from transformers.document import Settings
from transformers.problems import Invalid
from transformers.schema import Schema

from .. import schema_forms
from ..schema_forms import Field
from ..workspace import Workspace


def fields(prefix: str, schema: Schema, settings: Settings, workspace: Workspace) -> list[Field]:
    others: list[str] = []
    if isinstance(settings.get("table"), str):
        with suppress(Invalid):
            others = [column.name for column in workspace.table.flow.table(settings["table"]).columns]
    names = {
        "column": [column.name for column in workspace.entering],
        "other-column": others,
        "table": [each["name"] for each in workspace.document["tables"] if each["name"] != workspace.table.name],
    }
    found = schema_forms.fields(schema, settings, schema_forms.Offers(names))
    _rename(found, prefix)
    return found


def _rename(found: Sequence[Field], prefix: str) -> None:
    for field in found:
        field.name = prefix + field.name.removeprefix("s")
        # The condition builder knows only columns, and a chain's conditions are about its values.
        field.rules = field.rules | {"x-condition": False}
        for row in field.rows:
            _rename(row, prefix)


def settings_from(prefix: str, schema: Schema, data: QueryDict, old: Settings) -> Settings:
    own = QueryDict(mutable=True)
    for name, values in data.lists():
        if name.startswith(f"{prefix}."):
            own.setlist("s" + name.removeprefix(prefix), values)
    return schema_forms.settings_from(schema, own, old)
