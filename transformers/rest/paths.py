"""Taking values from an answer by their JSONPath."""

from functools import lru_cache

import msgspec
from msgspec import Raw

from .. import limits
from ..messages import _
from ..problems import Invalid, invalid
from ..reading.json_cells import is_too_deep
from ..reading.json_nodes import Node
from ..reading.json_path import JsonPath, Unfollowable

_as_raw = msgspec.json.Decoder(Raw).decode


class Misshapen(Exception):
    """An answer is JSON, but not such that a value could be taken from it."""


def document(body: bytes) -> Node:
    """Raises `ValueError` if it is not JSON in UTF-8."""
    if not body.isascii():
        body = body.decode("utf-8-sig").encode()
    if is_too_deep(body):
        raise Misshapen(_("It is nested more than %(limit)s levels deep.", limit=limits.JSON_DEPTH))
    return Node(_as_raw(body))


def on_one_line(text: Raw) -> bytes:
    return msgspec.json.format(text, indent=-1)


def text_of(node: Node) -> str:
    return on_one_line(node.text).decode()


class Path(JsonPath):
    def __init__(self, text: str) -> None:
        try:
            super().__init__(text)
        except ValueError as error:
            raise invalid(_("This is not a JSONPath such as $.items[0].name: %(cause)s.", cause=str(error))) from None

    def find(self, root: Node) -> list[Node]:
        return list(map(Node, self._texts(root)))

    def _texts(self, root: Node) -> list[Raw]:
        try:
            if self.keys is None:
                return [each.text for each in self.search(root)]
            node = root.reach(self.keys)
            return node.values() if self.spreads else [node.text]
        except LookupError:
            return []
        except Unfollowable as error:
            raise Misshapen(error.message) from None
        except Invalid as error:
            raise Misshapen(error.problems[0].message) from None

    def entries(self, root: Node) -> list[Raw]:
        """The matches or, if the path names one list, what that holds."""
        found = self._texts(root)
        if self.is_singular and found and (only := Node(found[0])).opening in "[n":
            return only.items
        return found


compiled = lru_cache(maxsize=4096)(Path)
