"""The form of the selected card, with what its fields offer."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from pipelines.models import Connection
from transformers.document import to_json
from transformers.formulas import aggregates, functions
from transformers.formulas.syntax import spell
from transformers.problems import Invalid
from transformers.reading import spellings
from transformers.rows import Reading
from transformers.types import LABELS, Column

from . import assignments, schema_forms
from .templatetags.stockpot import say
from .workspace import Workspace

NOT_IN_FORM = ["enabled"]  # it has a button of its own


@dataclass
class Pin:
    """One column in the source's form."""

    name: str
    column: Column | None  # none if it is pinned but gone
    type: str
    format: str
    reading: Reading

    @property
    def takes_format(self) -> bool:
        return self.type not in ("", "text", "boolean", "json")

    @property
    def formats(self) -> str:
        return "numbers" if self.type in ("integer", "decimal", "float") else "dates"

    @property
    def shows_format(self) -> bool:
        return self.reading.format not in ("", "1234.56", "yyyy-MM-dd", "HH:mm:ss")

    @property
    def choices(self) -> list[tuple[str, str]]:
        return [(to_json(choice.settings), say(choice.label)) for choice in self.reading.choices]


def context(workspace: Workspace) -> dict[str, Any]:
    card = workspace.card
    found: dict[str, Any] = {"types": [] if card.is_step else card.catalogue.items()}
    if card.entry:
        schema, names = card.catalogue.schema(card.settings["type"]), [each.name for each in workspace.entering]
        settings = assignments.as_typed(schema, card.settings, names)
        fields = schema_forms.fields(schema, settings, _offers(workspace), skip=NOT_IN_FORM)
        found["fields"] = sorted((each for each in fields if not each.advanced), key=lambda each: each.key != "name")
        for field in found["fields"]:
            field.placeholder = card.kind if field.key == "name" else field.placeholder
        found["advanced"] = sorted((each for each in fields if each.advanced), key=lambda each: each.key != "on_error")
        found["advanced_open"] = any(each.key in card.settings for each in found["advanced"])
    if card.part == "source":
        found["pins"] = _pins(workspace)
        found["kinds"] = [(kind, say(label)) for kind, label in LABELS.items()]
        dates = [each.format for each in spellings.of_kind("date")]
        found["formats"] = {"numbers": list(spellings.NUMBER_FORMATS), "dates": dates}
    return found


def completions(workspace: Workspace) -> list[dict[str, str]]:
    columns = [
        {"text": spell(each.name), "name": each.name, "kind": say(each.type.label)} for each in workspace.entering
    ]
    parameters = [{"text": f"${name}", "name": f"${name}", "kind": ""} for name in workspace.plan.context.parameters]
    return columns + parameters


def function_help(*, with_aggregates: bool) -> list[dict[str, str | None]]:
    return [
        {
            "text": f"{function.names[0]}(",
            "name": function.names[0],
            "signature": function.signature,
            "help": say(function.help),
            "example": function.example[0],
            "result": function.example[1],
        }
        for function in _documented(with_aggregates)
    ]


@cache
def _documented(with_aggregates: bool) -> list[Any]:
    listed = [function for _label, group in functions.GROUPS for function in group]
    return [each for each in [*(aggregates.FUNCTIONS if with_aggregates else []), *listed] if each.help]


def _offers(workspace: Workspace) -> schema_forms.Offers:
    table, card = workspace.table, workspace.card
    others: list[str] = []
    if card.is_step and isinstance(card.settings.get("table"), str):
        with suppress(Invalid):
            others = [column.name for column in table.flow.table(card.settings["table"]).columns]
    connections = Connection.objects.usable_by(workspace.pipeline.actor_id).serving(card.settings.get("type"))
    names = {
        "column": [column.name for column in workspace.entering],
        "other-column": others,
        "table": [each["name"] for each in workspace.document["tables"] if each["name"] != table.name],
        "connection": [] if card.is_step else [each.name for each in connections],
        "file": [upload.name for upload in workspace.pipeline.uploads.all()] if card.part == "source" else [],
    }
    if card.part != "source":
        return schema_forms.Offers(names)
    options = table.source.options | {
        str(problem.setting[0]): list(problem.options) for problem in card.problems if problem.options
    }
    return schema_forms.Offers(names, options, table.source.detected)


def _pins(workspace: Workspace) -> list[Pin]:
    source, given = workspace.table.source, workspace.card.settings.get("columns")
    pinned = {name.casefold(): (name, pin) for name, pin in given.items()} if isinstance(given, dict) else {}
    columns = {column.name.casefold(): column for column in source.columns}
    pins = []
    for key in columns | pinned:
        column = columns.get(key)
        name, pin = pinned.get(key, (column.name if column else "", ""))
        pin = pin if isinstance(pin, dict) else {"type": pin}
        reading = source.readings.get(column.name if column else name, Reading())
        pins.append(Pin(name, column, str(pin.get("type", "")), str(pin.get("format", "")), reading))
    return pins
