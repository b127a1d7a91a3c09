"""Checking a REST step against the operation that it was written from."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

from ..document import Settings, from_json
from ..messages import Message, _
from ..problems import Problem
from ..rest import templates
from ..rest.requests import body_format
from ..types import Column, lookup
from .description import Body, Operation, is_json
from .drafting import SETTING_OF
from .fitting import Unknown, misfits

_MOST_MISFITS = 5
_JSON_TYPES = {"integer": "integer", "decimal": "number", "float": "number", "boolean": "boolean", "json": ""}
# Digits are JSON both in quotes and outside them, so they can hold a placeholder's place while the body is parsed.
_MARK = "9081726354453627180990817263"


def problems(step: Settings, operation: Operation, columns: Sequence[Column], key_name: str = "") -> Iterator[Problem]:
    """The step's templates must be valid. `key_name` is the header or parameter that its connection fills."""
    in_url = {name for key in ("server", "path") for name, _value in parse_qsl(step.get(key, "").partition("?")[2])}
    for parameter in operation.parameters:
        setting = SETTING_OF[parameter.place]
        given = {name for name, value in step.get(setting, {}).items() if value} | {key_name}
        if parameter.place == "header":
            is_missing = parameter.name.lower() not in map(str.lower, given)
        else:
            is_missing = parameter.place == "query" and parameter.name not in given | in_url
        if parameter.required and is_missing:
            yield Problem(_("The API requires “%(name)s”.", name=parameter.name), (setting, parameter.name))
    if operation.body:
        for message in _body_problems(step, operation.body, columns)[:_MOST_MISFITS]:
            yield Problem(message, ("body",))


def _body_problems(step: Settings, body: Body, columns: Sequence[Column]) -> list[Message]:
    text = step.get("body", "").strip()
    if not text:
        return [_("The API requires a body.")] if body.required else []
    if body_format(step) == "form":
        fields = {name: Unknown("") for name, _value in parse_qsl(re.sub(r"\s*\n", "&", text), keep_blank_values=True)}
        return misfits(fields, body.shape)
    if body_format(step) == "json" and is_json(body.media_type):
        with suppress(ValueError, RecursionError):
            return misfits(_outline(text, columns), body.shape)
    return []


def _outline(text: str, columns: Sequence[Column]) -> Any:
    """The JSON body, with an `Unknown` of the right type wherever a placeholder stands."""
    marked, types = "", dict[int, str]()
    for number, piece in enumerate(templates.pieces(text)):
        if isinstance(piece, str):
            marked += piece
            continue
        column = None if piece.is_parameter else lookup(columns, piece.name)
        is_typed = column and not column.type.blank
        types[int(f"{_MARK}{number}")] = _JSON_TYPES.get(column.type.kind, "string") if column and is_typed else ""
        marked += f"{_MARK}{number}"

    def restored(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: restored(each) for name, each in value.items()}
        if isinstance(value, list):
            return [restored(each) for each in value]
        if isinstance(value, str):
            return Unknown("string") if _MARK in value else value
        return Unknown(types[value]) if isinstance(value, int) and value in types else value

    return restored(from_json(marked))
