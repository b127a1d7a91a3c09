"""What the step's form shows beyond its generated fields, and reading that back."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from pipelines.editing import api_descriptions
from pipelines.models import Connection
from transformers.catalogue import STEPS
from transformers.document import Settings
from transformers.openapi.description import VARIABLE, Operation, Parameter
from transformers.openapi.drafting import SETTING_OF, example_body
from transformers.openapi.parsing import as_text
from transformers.rest import templates

from .. import schema_forms
from ..workspace import Workspace

_OPTIONAL_SHOWN = 4
_STATUS_COLUMN = "http_status"
# The template gives these their places. Any other setting follows at its end, so that a save cannot lose it.
_PLACED = {
    *("name", "enabled", "server", "method", "path", *SETTING_OF.values(), "body", "body_format"),
    *("columns", "rows", "skip_empty", "status_column", "connection"),
    *("concurrency", "timeout_ms", "retries", "requests_per_second", "safe_to_repeat"),
}


@dataclass
class Entry:
    name: str
    value: str
    number: int
    parameter: Parameter | None  # none for a `{name}` in a path without a description

    @property
    def required(self) -> bool:
        return self.parameter is None or self.parameter.required


@dataclass
class Group:
    """The described parameters of one place, and the generated field for any others."""

    field: schema_forms.Field
    shown: list[Entry]
    folded: list[Entry]


def context(request: HttpRequest, workspace: Workspace, panel: dict[str, Any]) -> dict[str, Any]:
    step, pipeline = workspace.card.settings, workspace.pipeline
    operation = api_descriptions.operation_of(pipeline, step)
    usable = Connection.objects.usable_by(pipeline.actor_id).serving("rest_api")
    offers = schema_forms.Offers({"connection": [each.name for each in usable]})
    entries = {setting: _entries(step, place, operation) for place, setting in SETTING_OF.items()}
    others = {setting: _others(step.get(setting, {}), described) for setting, described in entries.items()}
    named = {each.key: each for each in schema_forms.fields(STEPS.schema("rest_api"), step | others, offers)}
    named["name"].placeholder = workspace.card.kind
    named["server"].placeholder = "https://api.example.com" + (operation.base_path if operation else "")
    named["requests_per_second"].placeholder = _("No limit")
    named["body_format"].options[0] = ("", _("Automatic"), "body_format" not in step)
    named["status_column"].placeholder = _STATUS_COLUMN
    named["connection"].rules = named["connection"].rules | {"title": gettext_noop("Authorization")}
    named["connection"].options[0] = ("", _("None"), "connection" not in step)
    for key in (*entries, "columns"):
        if not (step | others).get(key):
            del named[key].rows[0]  # the blank row that the generated field starts with
        for cell in (cell for row in named[key].rows for cell in row):
            cell.placeholder = _("Value") if cell.name.endswith(".value") else cell.label
    body = operation.body if operation else None
    given = as_text(step.get("description"))
    return {
        "field_named": named,
        "api": f"{workspace.card.url}rest_api/",
        "description": api_descriptions.description_of(pipeline, step),
        "description_name": given,
        "description_url": given if "://" in given else "",
        "operation": operation,
        "groups": [_group(named[setting], each) for setting, each in entries.items()],
        "examples": [example_body(body), example_body(body, optional=False)] if body else [],
        "unplaced": [each for key, each in named.items() if key not in _PLACED],
        "placeholders": [(each.name, templates.spell(each.name), each.type.label) for each in workspace.entering],
    }


def _entries(step: Settings, place: str, operation: Operation | None) -> list[Entry]:
    values = step.get(SETTING_OF[place], {})
    if not isinstance(values, dict):  # with a repeated name, for the generated rows to show
        return []
    described: dict[str, Parameter | None] = {}
    if operation:
        described = {each.name: each for each in operation.parameters if each.place == place}
    elif place == "path":
        described = dict.fromkeys(VARIABLE.findall(as_text(step.get("path")).replace("${", "")))
    return [Entry(name, as_text(values.get(name)), at, each) for at, (name, each) in enumerate(described.items())]


def _others(values: Any, described: list[Entry]) -> Any:
    names = {entry.name for entry in described}
    return {name: value for name, value in values.items() if name not in names} if isinstance(values, dict) else values


def _group(field: schema_forms.Field, entries: list[Entry]) -> Group:
    unused = [each for each in entries if not each.required and not each.value]
    folded = unused if len(unused) > _OPTIONAL_SHOWN else []
    return Group(field, [each for each in entries if each not in folded], folded)


def settings(request: HttpRequest, step: Settings, old: Settings) -> Settings:
    data = request.POST
    for setting in SETTING_OF.values():
        prefixes = [key.removesuffix("key") for key in data if key.startswith(f"p.{setting}.") and key.endswith(".key")]
        typed = [(str(data[f"{each}key"]), str(data.get(f"{each}value", ""))) for each in prefixes]
        pairs = [{"key": name, "value": value} for name, value in typed if value]
        others = step.get(setting, {})
        pairs += [{"key": name, "value": each} for name, each in others.items()] if isinstance(others, dict) else others
        if pairs:
            step[setting] = (
                pairs if schema_forms.repeated_key(pairs) else {each["key"]: each["value"] for each in pairs}
            )
    if data.get("mode") == "single":
        step["concurrency"] = 1
    if "mode" in data and "with_status" not in data:
        step.pop("status_column", None)
    elif "with_status" in data:
        step.setdefault("status_column", _STATUS_COLUMN)
    return step
