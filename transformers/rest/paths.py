"""JSONPath (RFC 9535) over an answer. What it finds are slices of the answer's text, so numbers keep their digits."""

import json
from functools import lru_cache

import jsonpath
import msgspec
from jsonpath.segments import JSONPathChildSegment
from jsonpath.selectors import IndexSelector, NameSelector, WildcardSelector
from msgspec import Raw

from .. import limits
from ..messages import _
from ..problems import Invalid, invalid
from ..reading.json_cells import depth
from ..reading.json_document import _Node

Node = _Node
_as_raw = msgspec.json.Decoder(Raw).decode


class Misshapen(Exception):
    """An answer is JSON, but not such that a value could be taken from it."""


def document(body: bytes) -> Node:
    """Raises `ValueError` if it is not JSON in UTF-8."""
    if not body.isascii():
        body = body.decode("utf-8-sig").encode()
    if body.count(b"[") + body.count(b"{") > limits.JSON_DEPTH and depth(body) > limits.JSON_DEPTH:
        raise Misshapen(_("It is nested more than %(limit)s levels deep.", limit=limits.JSON_DEPTH))
    return Node(_as_raw(body))


def text_of(node: Node) -> str:
    """On one line."""
    return (msgspec.json.format(node.text, indent=-1) if node.opening in "[{" else bytes(node.text)).decode()


class Path:
    def __init__(self, text: str) -> None:
        self.text = text
        try:
            query = jsonpath.JSONPathEnvironment(strict=True).compile(text)
        except (jsonpath.JSONPathError, RecursionError, ValueError, ArithmeticError) as error:
            cause = str(error).partition("\n")[0]
            raise invalid(_("This is not a JSONPath such as $.items[0].name: %(cause)s.", cause=cause)) from None
        assert isinstance(query, jsonpath.JSONPath)  # unions of paths are not part of the standard
        self._query = query
        self.is_singular = query.singular_query()
        steps = [
            each.selectors[0] if isinstance(each, JSONPathChildSegment) and len(each.selectors) == 1 else None
            for each in query.segments
        ]
        self._spreads = bool(steps) and isinstance(steps[-1], WildcardSelector)
        way = steps[: len(steps) - self._spreads]
        keys = [
            each.name if isinstance(each, NameSelector) else each.index
            for each in way
            if isinstance(each, NameSelector | IndexSelector)
        ]
        self._keys = keys if len(keys) == len(way) else None  # then nothing beside the way needs to be parsed

    def find(self, root: Node) -> list[Node]:
        try:
            if self._keys is None:
                return self._search(root)
            node = root.reach(self._keys)
            return list(map(Node, node.values())) if self._spreads else [node]
        except LookupError:
            return []
        except Invalid as error:
            raise Misshapen(error.problems[0].message) from None

    def entries(self, root: Node) -> list[Node]:
        """The matches or, if the path names one list, what that holds."""
        found = self.find(root)
        if self.is_singular and found and found[0].opening in "[n":
            return list(map(Node, found[0].items))
        return found

    def _search(self, root: Node) -> list[Node]:
        if root.opening not in "[{":
            return []
        parsed = json.loads(bytes(root.text), parse_int=lambda text: int(text) if len(text) < 400 else float(text))
        try:
            return [root.reach(match.parts) for match in self._query.finditer(parsed)]
        except jsonpath.JSONPathError as error:
            raise Misshapen(str(error).partition("\n")[0]) from None


compiled = lru_cache(maxsize=4096)(Path)
