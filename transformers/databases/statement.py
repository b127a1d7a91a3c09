"""A user's query, with `$name` parameters turned into bound values."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..messages import _
from ..planning.parameters import Value, no_such_parameter
from ..problems import invalid

_PARAMETER = r"(?<![\w$])\$(?P<parameter>[^\W\d]\w*)"


@dataclass(frozen=True)
class Statement:
    pieces: tuple[str, ...]  # the SQL around the values
    values: tuple[Value, ...] = ()

    def sql(self, placeholder: str) -> str:
        marked = (placeholder.format(number=number) + piece for number, piece in enumerate(self.pieces[1:], 1))
        return self.pieces[0] + "".join(marked)

    def between(self, before: str, after: str) -> Statement:
        pieces = [before + self.pieces[0], *self.pieces[1:]]
        return replace(self, pieces=(*pieces[:-1], f"{pieces[-1]}\n{after}"))  # it may end in a comment

    def with_value(self, before: str, value: Value) -> Statement:
        return Statement((*self.pieces[:-1], self.pieces[-1] + before, ""), (*self.values, value))

    def wrapped(self, items: str, width: int) -> Statement:
        """A SELECT over the result, whose columns it calls `c0`, `c1`…"""
        names = ", ".join(f"c{at}" for at in range(width))
        return self.between(f"WITH stockpot_query ({names}) AS (", f") SELECT {items} FROM stockpot_query")


def parse(query: str, quoted: re.Pattern[str], parameters: Mapping[str, Value]) -> Statement:
    """`quoted` matches what is not code, and has the group `comment`."""
    if "\0" in query:
        raise invalid(_("A query cannot hold a null character."), "query")
    pieces, values, start, end = [], [], 0, None
    for token in re.finditer(rf"{quoted.pattern}|{_PARAMETER}|(?P<end>;)|\S", query, re.DOTALL):
        if token["end"]:
            end = token.start() if end is None else end
        elif end is not None and not token["comment"]:
            raise invalid(_("Only one statement can be run."), "query", span=(token.start(), len(query)))
        elif name := token["parameter"]:
            if name not in parameters:
                raise invalid(no_such_parameter(name, parameters), "query", span=token.span())
            pieces.append(query[start : token.start()])
            values.append(parameters[name])
            start = token.end()
    return Statement((*pieces, query[start:end]), tuple(values))
