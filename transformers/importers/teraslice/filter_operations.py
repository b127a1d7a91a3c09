"""The standard operations that drop records. xLucene, like them, looks into lists and takes missing fields."""

import re
from decimal import Decimal
from typing import Any

from ...document import Settings, to_json
from ...messages import _, shortened
from ...problems import invalid
from . import formulas
from .draft import ANYTHING, FLAG, TEXT, TEXT_OR_TEXTS, TEXTS, Draft, Operation, field_in, listed, unsupported

_SPAN_UNITS = {
    "y": "y yr yrs year years",
    "M": "M mo month months",
    "w": "w wk week weeks",
    "d": "d day days",
    "h": "h hr hrs hour hours",
    "m": "m min mins minute minutes",
    "s": "s sec secs second seconds",
}


class _Query:
    """Collects what its clauses need beside their text."""

    def __init__(self) -> None:
        self.variables: Settings = {}
        self.types: dict[str, str] = {}

    def field(self, name: str, setting: str) -> str:
        name = re.sub(r"\[(\d+)\]", r".\1", name)
        if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
            raise invalid(_("xLucene cannot name the field “%(name)s”.", name=shortened(name)), setting)
        return name

    def equal(self, field: str, value: Any) -> str:
        if value is None:
            return f"NOT _exists_:{field}"
        if isinstance(value, list | dict):
            raise unsupported("value", to_json(value))
        if isinstance(value, str):
            return f"{field}:{_quoted(value)}"
        if isinstance(value, int | Decimal) and not re.fullmatch(r"true|false|[0-9.]+", to_json(value)):
            self.variables[name := f"number{len(self.variables) + 1}"] = value  # written out, it would be text
            return f"{field}:${name}"
        return f"{field}:{to_json(value)}"

    def matching(self, field: str, value: Any) -> str:
        pattern, flags = formulas.split_regex(value, "value")
        if flags.strip("i"):
            raise invalid(_("Of the flags of a regular expression, only i can be carried over."), "value")
        # An xLucene regex must match the whole value, and a slash would end it.
        pattern = re.sub(r"\\.|/", lambda found: {"/": r"\/", r"\$": "[$]"}.get(found[0], found[0]), pattern)
        return rf"{field}:/[\s\S]*?(?{flags}:{pattern})[\s\S]*/"

    def within(self, field: str, value: Any) -> str:
        self.types[field] = "ip"
        return f"{field}:{_quoted(str(value))}"

    def add_to(self, draft: Draft, condition: str) -> None:
        more = {"type_config": self.types, "variables": self.variables}
        draft.add(
            "filter", language="xlucene", condition=condition, **{key: each for key, each in more.items() if each}
        )


def _quoted(text: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
    return '"' + "".join(escapes.get(character, character) for character in text) + '"'


def _filter(draft: Draft, settings: Settings) -> None:
    query = _Query()
    clause = {"match": query.equal, "regex": query.matching, "ip_range": query.within}.get(settings["filter_by"])
    if clause is None:
        raise unsupported("filter_by", settings["filter_by"])
    if "value" not in settings or settings["value"] == []:
        raise invalid(_("This is required."), "value")
    fields = [query.field(name, "field") for name in listed(settings["field"])]
    if settings["array_index"] >= 0 and isinstance(settings["field"], str):
        fields = [f"{fields[0]}.{settings['array_index']}"]
    found = " OR ".join(clause(field, value) for field in fields for value in listed(settings["value"]))
    kept = [found if settings["invert"] else f"NOT ({found})"]
    for rule in settings.get("exception_rules", []):
        field = query.field(rule["field"], "exception_rules")
        if rule["value"] is not None:
            test = query.matching if rule.get("regex") else query.equal
            kept.append(f"(_exists_:{field} AND {test(field, rule['value'])})")
    query.add_to(draft, " OR ".join(kept))
    if settings["filtered_to_dead_letter_queue"]:
        draft.note(_("The records that it drops are counted, but not set aside."))


def _filter_by_date(draft: Draft, settings: Settings) -> None:
    def bound(setting: str, sign: str) -> str:
        text = settings[setting]
        if not (span := re.fullmatch(r"([0-9]+) ?([A-Za-z]+)", text)):
            return _quoted(text)
        if unit := next((unit for unit, names in _SPAN_UNITS.items() if span[2] in names.split()), None):
            return _quoted(f"now{sign}{span[1]}{unit}")
        raise invalid(_("“%(value)s” is not a span such as 2days.", value=shortened(text)), setting)

    query = _Query()
    query.types[field := query.field(settings["date_field"], "date_field")] = "date"
    query.add_to(draft, f"{field}:[{bound('limit_past', '-')} TO {bound('limit_future', '+')}]")


def _keep(draft: Draft, condition: str, *, invert: bool) -> None:
    draft.add("filter", condition=f"NOT ({condition})" if invert else condition)


def _filter_by_required_fields(draft: Draft, settings: Settings) -> None:
    columns = draft.columns()
    tests = [
        f"{formulas.of_column(field_in(columns, name)).formula} IS NOT NULL" for name in settings["required_fields"]
    ]
    _keep(draft, f" {settings['filter_type'].upper()} ".join(tests), invert=settings["invert"])


def _filter_by_unknown_fields(draft: Draft, settings: Settings) -> None:
    unknown = [formulas.of_column(each) for each in draft.fields() if each.name not in settings["known_fields"]]
    _keep(draft, " AND ".join(f"{each.formula} IS NULL" for each in unknown) or "true", invert=settings["invert"])


_EXCEPTION = {"type": "object", "properties": {"field": TEXT}, "required": ["field", "value"]}
OPERATIONS = {
    "filter": Operation(
        _filter,
        {
            "field": TEXT_OR_TEXTS,
            "value": ANYTHING,
            "invert": FLAG,
            "filter_by": TEXT | {"default": "match"},
            "array_index": {"type": "integer", "default": -1},
            "exception_rules": {"type": "array", "items": _EXCEPTION},
            "filtered_to_dead_letter_queue": FLAG,
        },
        ["field"],
    ),
    "filter_by_date": Operation(
        _filter_by_date,
        {
            "date_field": TEXT | {"default": "date"},
            "limit_past": TEXT | {"default": "1week"},
            "limit_future": TEXT | {"default": "1day"},
        },
    ),
    "filter_by_required_fields": Operation(
        _filter_by_required_fields,
        {
            "required_fields": TEXTS,
            "filter_type": {"enum": ["AND", "OR", "and", "or"], "default": "AND"},
            "invert": FLAG,
        },
        ["required_fields"],
    ),
    "filter_by_unknown_fields": Operation(
        _filter_by_unknown_fields, {"known_fields": TEXTS, "invert": FLAG}, ["known_fields"]
    ),
}
