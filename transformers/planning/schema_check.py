"""Checking a value against a JSON Schema, in words that users can act on."""

from collections.abc import Iterator
from typing import Any

import jsonschema_rs

from ..messages import Message, _, shortened, with_suggestion
from ..problems import Problem
from ..schema import Schema

_TYPES = {
    "string": _("This must be text. In a pipeline file, put it in quotes."),
    "integer": _("This must be a whole number."),
    "number": _("This must be a number."),
    "boolean": _("This must be true or false."),
    "array": _("This must be a list."),
    "object": _("This must be a mapping of names to values."),
}
_LIMITS = {
    "minimum": _("This must be at least %(limit)s."),
    "maximum": _("This can be at most %(limit)s."),
    "minLength": _("This cannot be empty."),
    "maxLength": _("This can have at most %(limit)s characters."),
    "minItems": _("Give at least %(limit)s."),
    "minProperties": _("Give at least %(limit)s."),
    "maxItems": _("There can be at most %(limit)s of these."),
}


class UnknownKey(Problem):
    """A problem that leaves the rest of the value usable."""


def check(value: Any, schema: Schema) -> list[Problem]:
    errors = jsonschema_rs.Draft202012Validator(schema).iter_errors(value)
    return [problem for error in errors for problem in _explain(error, schema)]


def with_defaults(value: Any, schema: Schema) -> Any:
    if isinstance(value, list):
        return [with_defaults(item, schema.get("items", {})) for item in value]
    if not isinstance(value, dict) or "properties" not in schema:
        return value
    properties = schema["properties"]
    defaults = {name: each["default"] for name, each in properties.items() if "default" in each}
    return defaults | {name: with_defaults(item, properties.get(name, {})) for name, item in value.items()}


def _explain(error: jsonschema_rs.ValidationError, schema: Schema) -> Iterator[Problem]:
    path, keyword, facts = tuple(error.instance_path), error.kind.name, error.kind.as_dict()
    if keyword == "required":
        yield Problem(_("This is required."), (*path, facts["property"]))
    elif keyword == "additionalProperties":
        owner: Any = schema
        for key in error.schema_path[:-1]:
            owner = owner[key]
        for name in facts["unexpected"]:
            unknown = _("There is no setting “%(name)s”.", name=shortened(name))
            yield UnknownKey(with_suggestion(unknown, name, owner.get("properties", ())), (*path, name))
    else:
        yield Problem(_wording(keyword, facts, error), path)


def _wording(keyword: str, facts: dict[str, Any], error: jsonschema_rs.ValidationError) -> Message:
    given = shortened(str(error.instance))
    if keyword in _LIMITS:
        return Message(_LIMITS[keyword].template, {"limit": str(facts["limit"])})
    if keyword == "type":
        return next(message for name, message in _TYPES.items() if name in facts["types"])
    if keyword == "enum":
        return with_suggestion(_("“%(value)s” is not a choice.", value=given), given, map(str, facts["options"]))
    if keyword == "uniqueItems":
        return _("The same entry is listed twice.")
    if keyword == "const":
        return _("This must be %(wanted)s, not %(value)s.", wanted=str(facts["expected_value"]), value=given)
    return _("“%(value)s” is not valid here.", value=given)
