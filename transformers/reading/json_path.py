"""JSONPath (RFC 9535). What it finds are slices of the document's text, so numbers keep their digits."""

import json
from typing import Any

import jsonpath
from jsonpath.function_extensions import Match
from jsonpath.segments import JSONPathChildSegment
from jsonpath.selectors import IndexSelector, NameSelector, WildcardSelector

from .. import regex_limits
from ..messages import Message, _
from ..problems import Invalid
from .json_nodes import Node


class Unfollowable(Exception):
    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message


class _Limited(Match):
    """`match` or `search`, whose pattern may come from the document itself."""

    def __init__(self, method: str) -> None:
        super().__init__(thread_safe=True)
        self._method = method

    def __call__(self, value: object, pattern: object) -> bool:
        if not (isinstance(value, str) and isinstance(pattern, str)):
            return False
        try:
            if pattern not in self.cache:
                regex_limits.check_repeats(pattern)
            compiled = self.check_cache(pattern)
            return bool(compiled and getattr(compiled, self._method)(value, timeout=regex_limits.SECONDS))
        except Invalid as error:
            raise Unfollowable(error.problems[0].message) from None
        except TimeoutError:
            raise Unfollowable(regex_limits.too_slow()) from None


_ENVIRONMENT = jsonpath.JSONPathEnvironment(strict=True)
_ENVIRONMENT.function_extensions |= {"match": _Limited("fullmatch"), "search": _Limited("search")}


class JsonPath:
    """Raises `ValueError` if the text is none."""

    def __init__(self, text: str) -> None:
        self.text = text
        try:
            query = _ENVIRONMENT.compile(text)
        except (jsonpath.JSONPathError, RecursionError, ValueError, ArithmeticError) as error:
            raise ValueError(_first_line(error)) from None
        assert isinstance(query, jsonpath.JSONPath)  # unions of paths are not part of the standard
        self._query = query
        self.is_singular = query.singular_query()
        steps = [
            each.selectors[0] if isinstance(each, JSONPathChildSegment) and len(each.selectors) == 1 else None
            for each in query.segments
        ]
        self.spreads = bool(steps) and isinstance(steps[-1], WildcardSelector)
        way = steps[: len(steps) - self.spreads]
        keys = [
            each.name if isinstance(each, NameSelector) else each.index
            for each in way
            if isinstance(each, NameSelector | IndexSelector)
        ]
        # The way to one value, or to the one that is spread. Nothing beside it needs to be parsed.
        self.keys = keys if len(keys) == len(way) else None

    def search(self, root: Node) -> list[Node]:
        """For a path without `keys`."""
        if root.opening not in "[{":  # the library would parse a bare string once more
            return []
        try:
            parsed = json.loads(bytes(root.text), parse_int=_integer)
            return [root.reach(match.parts) for match in self._query.finditer(parsed)]
        except (jsonpath.JSONPathError, RecursionError) as error:
            raise Unfollowable(_("The path cannot be followed: %(cause)s.", cause=_first_line(error))) from None


def _integer(digits: str) -> Any:
    return int(digits) if len(digits) < 400 else float(digits)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
