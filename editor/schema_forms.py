"""The one translator between JSON Schema and forms: settings to fields, and posted fields back to settings.

Nothing is validated here. What was typed is stored as it is, and the engine says what is wrong with it.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.http import QueryDict
from django.utils.translation import gettext as _

from transformers import document
from transformers.document import Settings, from_json, to_json
from transformers.problems import Invalid
from transformers.schema import Schema

from .typed_numbers import typed_number

NEW_ROW = "NEW"  # stands for the row's number in the template that the browser copies
_MISSING: Any = object()


@dataclass(frozen=True)
class Offers:
    """What the pipeline has to choose from."""

    names: Mapping[str, Sequence[str]]  # by widget: column, other-column, table, file, connection
    options: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by setting, from a source
    detected: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class Field:
    widget: str
    name: str
    rules: Schema
    value: Any = ""
    options: list[tuple[str, str, bool]] = field(default_factory=list)  # value, label, whether it is chosen
    rows: list[list["Field"]] = field(default_factory=list)  # the last one is the template for new rows
    placeholder: str = ""
    required: bool = False

    @property
    def key(self) -> str:
        return self.name.split(".")[1]

    @property
    def id(self) -> str:
        return self.name.replace(".", "-")

    @property
    def label(self) -> str:
        return _(self.rules["title"]) if "title" in self.rules else ""

    @property
    def help(self) -> str:
        return _(self.rules["description"]) if "description" in self.rules else ""

    @property
    def advanced(self) -> bool:
        return bool(self.rules.get("x-advanced")) and not (self.key == "connection" and self.value)

    @property
    def is_condition(self) -> bool:
        return bool(self.rules.get("x-condition"))

    @property
    def redraws(self) -> bool:
        """Whether other fields' choices depend on it."""
        return self.rules.get("x-widget") == "table"


def _widget(rules: Schema) -> str:
    named, type = rules.get("x-widget"), rules.get("type")
    if named in ("formula", "code", "json", "pins", "hidden"):
        return str(named)
    if "enum" in rules or "x-labels" in rules or named in ("column", "other-column", "table", "connection"):
        return "select"
    if type == "array":
        return "checklist" if rules["items"].get("x-widget") in ("column", "other-column") else "rows"
    if type == "object" and isinstance(rules.get("additionalProperties"), dict):
        return "rows"
    if type in ("boolean", "integer", "number"):
        return "checkbox" if type == "boolean" else "number"
    return "text" if "string" in (type or ()) else "json"


def _cells(rules: Schema) -> dict[str, Schema]:
    """The schemas of one row's inputs, for a list of values, a list of records or a mapping."""
    if rules["type"] == "object":
        keys = {"type": "string", "title": rules.get("x-key-title", "Name")} | rules.get("propertyNames", {})
        return {"key": keys, "value": {"title": rules["title"]} | rules["additionalProperties"]}
    return dict(rules["items"].get("properties") or {"value": {"title": rules.get("title", "")} | rules["items"]})


def fields(schema: Schema, settings: Settings, offers: Offers, *, skip: Sequence[str] = ()) -> list[Field]:
    found = []
    for key, rules in schema["properties"].items():
        if key not in ("type", *skip) and _widget(rules) != "hidden":
            found.append(_field(f"s.{key}", rules, settings.get(key, _MISSING), offers))
            found[-1].required = key in schema.get("required", ())
    return found


def _field(name: str, rules: Schema, value: Any, offers: Offers) -> Field:
    made = Field(_widget(rules), name, rules)
    top = name.count(".") == 1
    detected = offers.detected.get(made.key) if top else None
    if made.widget == "select":
        _fill_select(made, rules.get("default", value) if value is _MISSING else value, detected, offers)
    elif made.widget == "checklist":
        chosen = [str(each) for each in value] if isinstance(value, list) else []
        taken = {each.casefold() for each in chosen}
        rest = [each for each in offers.names[rules["items"]["x-widget"]] if each.casefold() not in taken]
        made.options = [(each, each, True) for each in chosen] + [(each, each, False) for each in rest]
    elif made.widget == "rows":
        _fill_rows(made, value, offers)
    elif made.widget == "checkbox":
        made.value = rules.get("default", False) if value is _MISSING else value is True
    elif made.widget != "pins":
        made.value = "" if value is _MISSING else value if isinstance(value, str) else to_json(value)
        suggested = (offers.options.get(made.key) if top else None) or rules.get("examples")
        made.options = [(each, each, False) for each in suggested or offers.names.get(rules.get("x-widget", ""), ())]
        made.placeholder = str(rules.get("default", "")) if detected is None else _detected(str(detected))
        if made.widget == "text" and "\n" in made.value:
            made.widget = "code"  # a one-line input would drop the line break
        if top and offers.options.get(made.key):
            made.widget = "pick"
            listed = dict.fromkeys([*offers.options[made.key], *filter(None, [made.value])])
            made.options = [(each, each, each == made.value) for each in listed]
    return made


def _detected(value: str) -> str:
    return _("Detected: %(value)s") % {"value": value}


def _fill_select(made: Field, value: Any, detected: Any, offers: Offers) -> None:
    """Options hold JSON, so that a tab, a line break and empty text come back as they are."""
    rules = made.rules
    labels = {each: str(each) for each in rules.get("enum") or offers.names.get(rules.get("x-widget", ""), ())}
    labels |= {each: _(label) for each, label in rules.get("x-labels", {}).items()}
    chosen = "" if value is _MISSING else to_json(value)
    made.value = chosen
    made.options = [(to_json(each), label, to_json(each) == chosen) for each, label in labels.items()]
    if chosen and not any(selected for _value, _label, selected in made.options):
        made.options.insert(0, (chosen, str(value), True))
    if "default" not in rules:
        blank = "" if detected is None else _detected(labels.get(detected, str(detected)))
        made.options.insert(0, ("", blank, not chosen))


def _fill_rows(made: Field, value: Any, offers: Offers) -> None:
    cells = _cells(made.rules)
    if isinstance(value, dict):
        entries = [{"key": key, "value": item} for key, item in value.items()]
    else:
        entries = [each if isinstance(each, dict) else {"value": each} for each in value] if type(value) is list else []
    numbered: list[tuple[Any, Settings]] = [*enumerate(entries or [{}]), (NEW_ROW, {})]
    made.rows = [
        [_field(f"{made.name}.{number}.{key}", rules, entry.get(key, _MISSING), offers) for key, rules in cells.items()]
        for number, entry in numbered
    ]


def settings_from(schema: Schema, data: QueryDict, old: Settings, *, skip: Sequence[str] = ()) -> Settings:
    """Settings that the form does not show are taken over from `old`, and defaults are left out."""
    settings = {}
    for key, rules in schema["properties"].items():
        kept = key in ("type", *skip) or _widget(rules) == "hidden"
        value = old.get(key, _MISSING) if kept else _value(f"s.{key}", rules, data, old.get(key))
        if value is not _MISSING and value != rules.get("default", _MISSING):
            settings[key] = value
    return settings


def _value(name: str, rules: Schema, data: QueryDict, old: Any = None) -> Any:
    widget, text = _widget(rules), str(data.get(name, "")).replace("\r\n", "\n")
    if widget == "formula":
        text = text.removeprefix("=")  # as in a spreadsheet
    if widget == "checkbox":
        return text == "on" if name in data else _MISSING
    if widget == "checklist":
        return data.getlist(name) or _MISSING
    if widget == "rows":
        return _rows(name, rules, data) or _MISSING
    if widget == "pins":
        return _pins(name, data, old) or _MISSING
    if not text or (widget != "text" and not text.strip()):
        return _MISSING
    if widget == "number":
        return typed_number(text, whole=rules["type"] == "integer")
    if widget == "text" and "number" in rules["type"] and str(number := typed_number(text)) == text:
        return number
    try:
        return from_json(text) if widget == "select" else document.parse(text.encode()) if widget == "json" else text
    except (Invalid, ValueError):
        return text


def _row_names(name: str, data: QueryDict) -> list[str]:
    """In the order of the page."""
    return list(dict.fromkeys(match[0] for key in data if (match := re.match(rf"{re.escape(name)}\.\d+(?=\.)", key))))


def _rows(name: str, rules: Schema, data: QueryDict) -> Any:
    cells, entries = _cells(rules), []
    for row in _row_names(name, data):
        values = {key: _value(f"{row}.{key}", cell, data) for key, cell in cells.items()}
        given = {
            key: value for key, value in values.items() if value not in (_MISSING, cells[key].get("default", _MISSING))
        }
        if any(value is not False for value in given.values()):
            entries.append(given)
    if rules["type"] == "object":
        pairs = [{"key": "", "value": ""} | entry for entry in entries]
        # A mapping would lose one of two entries with the same key, so they stay a list, which is not valid.
        return {pair["key"]: pair["value"] for pair in pairs} if repeated_key(pairs) is None else pairs
    return entries if "properties" in rules["items"] else [entry["value"] for entry in entries]


def repeated_key(value: Any) -> str | None:
    """The key that keeps a form's entries from being stored as a mapping."""
    pairs = [each for each in value if isinstance(each, dict) and "key" in each] if isinstance(value, list) else []
    return next((key for key, count in Counter(str(each["key"]) for each in pairs).items() if count > 1), None)


def _pins(name: str, data: QueryDict, old: Any) -> Settings:
    pins: Settings = {}
    for row in _row_names(name, data):
        column, type, format = (str(data.get(f"{row}.{part}", "")) for part in ("name", "type", "format"))
        before = old.get(column) if isinstance(old, dict) else None
        scale = {"scale": before["scale"]} if isinstance(before, dict) and "scale" in before else {}
        if type:
            more = ({"format": format.strip()} if format.strip() else {}) | (scale if type == "decimal" else {})
            pins[column] = {"type": type, **more} if more else type
    return pins
