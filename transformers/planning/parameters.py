"""A pipeline's parameters: their values for one run, and `{{name}}` in settings."""

import re
from collections.abc import Mapping
from decimal import Decimal

from ..document import Settings
from ..messages import Message, _, shortened, with_suggestion
from ..problems import Invalid, invalid, within
from ..schema import Schema

Value = str | int | Decimal | bool | None
_PLACEHOLDER = re.compile(r"\{\{\s*([^{}]*?)\s*\}\}")


def resolve(defaults: Mapping[str, Value], overrides: Mapping[str, str]) -> dict[str, Value]:
    """The defaults with the overrides, each of which is read as the kind of value that its default is."""
    values, problems = dict(defaults), []
    for name, text in overrides.items():
        try:
            if name not in defaults:
                raise invalid(no_such_parameter(name, defaults), "parameters")
            with within("parameters", name):
                values[name] = _read(text, defaults[name])
        except Invalid as error:
            problems += error.problems
    if problems:
        raise Invalid(*problems)
    return values


def _read(text: str, default: Value) -> Value:
    if re.search("[\ud800-\udfff]", text):  # what Python makes of an argument's stray bytes
        raise invalid(_("The value is not valid Unicode text."))
    if isinstance(default, bool):
        if text.lower() not in ("true", "false"):
            raise invalid(_("“%(value)s” is neither true nor false.", value=shortened(text)))
        return text.lower() == "true"
    if not isinstance(default, int | float | Decimal):
        return text
    if not re.fullmatch(r"[-+]?[0-9]{1,38}(\.[0-9]+)?", text.strip()):
        raise invalid(_("“%(value)s” is not a number such as 1234.5.", value=shortened(text)))
    if re.match(r"[-+]?0[0-9]", text.strip()):
        message = _(
            "“%(value)s” would lose its leading zero as a number. For text, put the parameter's default in quotes.",
            value=text,
        )
        raise invalid(message)
    return Decimal(text) if "." in text else int(text)


def no_such_parameter(name: str, known: Mapping[str, Value]) -> Message:
    return with_suggestion(_("There is no parameter “%(name)s”.", name=name), name, known)


def as_text(value: Value) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def substitute(settings: Settings, schema: Schema, values: Mapping[str, Value]) -> Settings:
    def filled(setting: str) -> str:
        def value(match: re.Match[str]) -> str:
            if match[1] not in values:
                raise invalid(no_such_parameter(match[1], values), setting)
            return as_text(values[match[1]])

        return _PLACEHOLDER.sub(value, settings[setting])

    return settings | {name: filled(name) for name in settings if schema["properties"][name].get("x-parameters")}
