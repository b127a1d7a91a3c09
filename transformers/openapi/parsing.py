"""The JSON or YAML of a description. Others wrote it, so it is read more leniently than a pipeline file."""

import json
import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import yaml

from ..document import decimal_of
from ..messages import _
from ..problems import Invalid, invalid

LARGEST_BYTES = 30_000_000
DEEPEST = 200
MOST_VALUES = 3_000_000  # counted after YAML aliases are expanded

_WORDS = {"": None, "~": None} | {
    spell(word): value
    for word, value in {"null": None, "true": True, "false": False}.items()
    for spell in (str.lower, str.title, str.upper)
}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]{1,99})?([eE][-+]?[0-9]{1,3})?")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def parse(data: bytes) -> Any:
    if len(data) > LARGEST_BYTES:
        raise invalid(_("An API description can have at most %(limit)s bytes.", limit=LARGEST_BYTES))
    if data.lstrip()[:1] == b"<":
        raise invalid(_("This is a web page or XML. Look on the API's pages for a link to its JSON or YAML file."))
    try:
        return parse_json(data)
    except ValueError:
        pass
    try:
        return _checked(_from_yaml(data))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        message = _("Line %(line)s is neither YAML nor JSON: %(cause)s.", line=line, cause=str(error.problem))
        raise invalid(message) from None
    except (yaml.YAMLError, ValueError):
        raise invalid(_("The description is not text in UTF-8.")) from None


def parse_json(data: bytes | str) -> Any:
    try:
        return _checked(json.loads(data, parse_float=decimal_of, parse_constant=str))
    except RecursionError:
        raise _too_deep() from None


def _too_deep() -> Invalid:
    return invalid(_("An API description can be nested at most %(limit)s levels deep.", limit=DEEPEST))


def _checked(document: Any) -> Any:
    level, count = [document], 0
    for _depth in range(DEEPEST + 1):
        below: list[Any] = []
        for value in level:
            if isinstance(value, dict):
                below += [*value, *value.values()]
            elif isinstance(value, list):
                below += value
            elif isinstance(value, str) and not value.isascii() and _HALF_CHARACTER.search(value):
                raise invalid(_("The file holds an escape for half a Unicode character."))
            if count + len(below) > MOST_VALUES:
                raise invalid(_("An API description can hold at most %(limit)s values.", limit=MOST_VALUES))
        if not below:
            return document
        level, count = below, count + len(below)
    raise _too_deep()


@dataclass
class _Open:
    """A list or mapping whose end has not come yet. A mapping's items are keys and values in turn."""

    is_mapping: bool
    anchor: str | None = None
    items: list[Any] = field(default_factory=list)


def _from_yaml(data: bytes) -> Any:
    """Built from the C parser's events: its composer overflows the stack on deep input, and Python's is slow."""
    stack, anchors = [_Open(False)], dict[str | None, Any]()
    merged = 0
    for event in yaml.parse(data, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Open(isinstance(event, yaml.MappingStartEvent), event.anchor))
            if len(stack) > DEEPEST:
                raise _too_deep()
            continue
        if isinstance(event, yaml.ScalarEvent):
            is_key = stack[-1].is_mapping and len(stack[-1].items) % 2 == 0
            value = anchors[event.anchor] = event.value if is_key or not event.implicit[0] else _scalar(event.value)
        elif isinstance(event, yaml.CollectionEndEvent):
            ended = stack.pop()
            value = anchors[ended.anchor] = _mapping(ended.items) if ended.is_mapping else ended.items
            if (merged := merged + len(value)) > MOST_VALUES:
                raise invalid(_("An API description can hold at most %(limit)s values.", limit=MOST_VALUES))
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise yaml.MarkedYAMLError(problem="found an undefined alias", problem_mark=event.start_mark)  # type: ignore[arg-type]
            value = anchors[event.anchor]
        else:
            continue
        stack[-1].items.append(value)
    return next(iter(stack[0].items), None)


def _scalar(text: str) -> Any:
    if number := _NUMBER.fullmatch(text):
        return Decimal(text) if number[2] or number[3] else int(text)
    return _WORDS.get(text, text)


def _mapping(items: list[Any]) -> dict[str, Any]:
    own = {str(key): value for key, value in zip(items[::2], items[1::2], strict=True) if isinstance(key, str | int)}
    merged = own.pop("<<", [])
    for other in {id(each): each for each in (merged if isinstance(merged, list) else [merged])}.values():
        own |= {key: value for key, value in as_mapping(other).items() if key not in own}
    return own


def as_mapping(value: Any) -> dict[str, Any]:
    """A part that is not what the specification asks for counts as absent. So too for lists and text."""
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | Decimal) else ""
