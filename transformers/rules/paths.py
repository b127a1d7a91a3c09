"""Dotted paths into records. A write copies the parents that it passes, since other fields may share them."""

from typing import Any

from ..messages import _, shortened
from ..problems import invalid
from .values import MISSING, Record

MOST_SEGMENTS = 100
LARGEST_INDEX = 10_000  # a write fills a list up to its index
_EMPTY: Record = {}


def _index(segment: str) -> int | None:
    return int(segment) if segment.isascii() and segment.isdigit() and len(segment) < 10 else None


def child(parent: Any, segment: str) -> Any:
    if type(parent) is dict:
        return parent.get(segment, MISSING)
    if type(parent) is list and (index := _index(segment)) is not None and index < len(parent):
        return parent[index]
    return MISSING


class Path:
    def __init__(self, text: str) -> None:
        self.text = text
        self.segments = text.split(".")
        self.root = self.segments[0]
        self.nested = len(self.segments) > 1
        self._key = self.segments[1] if len(self.segments) == 2 and _index(self.segments[1]) is None else None
        if len(self.segments) > MOST_SEGMENTS:
            raise invalid(_("A path can have at most %(limit)s parts.", limit=MOST_SEGMENTS))

    @classmethod
    def target(cls, text: str) -> "Path":
        path = cls(text)
        if any((_index(segment) or 0) > LARGEST_INDEX for segment in path.segments[1:]):
            message = _("“%(path)s” has an index above %(limit)s.", path=shortened(text), limit=LARGEST_INDEX)
            raise invalid(message)
        return path

    def get(self, record: Record) -> Any:
        value = record.get(self.text, MISSING)
        if value is MISSING and self.nested:
            value = record
            for segment in self.segments:
                value = value.get(segment, MISSING) if type(value) is dict else child(value, segment)
        return value

    def has(self, record: Record) -> bool:
        return self.get(record) is not MISSING

    def set(self, record: Record, value: Any) -> None:
        if not self.nested or self.text in record:
            record[self.text] = value
        elif self._key and type(parent := record.get(self.root, _EMPTY)) is dict:
            record[self.root] = {**parent, self._key: value}
        else:
            record[self.root] = _with(record.get(self.root), self.segments[1:], value)

    def delete(self, record: Record) -> None:
        if self.text in record:
            del record[self.text]
        elif self.nested and self.has(record):
            record[self.root] = _with(record[self.root], self.segments[1:], MISSING)


def _with(parent: Any, segments: list[str], value: Any) -> Any:
    """A copy of `parent` with the value at the path, or without the path if the value is missing."""
    key = segments[0]
    if len(segments) > 1:
        value = _with(child(parent, key), segments[1:], value)
    if type(parent) is dict:
        changed = parent | {key: value}
        if value is MISSING:
            del changed[key]
        return changed
    if (index := _index(key)) is None:
        return {key: value}
    items = list(parent) if type(parent) is list else []
    items += [None] * (index + 1 - len(items))
    items[index] = None if value is MISSING else value
    return items
