"""A query, ready to pick rows."""

from collections.abc import Callable
from typing import Any

from ..paths import Path
from ..patterns import wildcard
from ..records import Names, Records, Rows, names_read, united
from ..values import Record
from .comparisons import Scope, test_of
from .syntax import Clause, Node, parse

Pick = Callable[[Records, Rows], Rows]


class Query:
    """Raises `Invalid` if the text is no query, or does not fit the scope."""

    def __init__(self, text: str, scope: Scope) -> None:
        self.text = text
        self._scope = scope
        self._read: list[Names] = []
        self.pick: Pick
        if text.strip() == "*":
            self.pick = lambda records, rows: rows
        elif not text.strip():
            self.pick = lambda records, rows: []
        else:
            self.pick = self._compiled(parse(text))
        self.names = united(self._read)

    def matches(self, record: Record) -> bool:
        return bool(self.pick(Records([record]), [0]))

    def _compiled(self, node: Node) -> Pick:
        if isinstance(node, Clause):
            return self._clause(node)
        parts = [self._compiled(part) for part in node.parts]

        def passing_all(records: Records, rows: Rows) -> Rows:
            for part in parts:
                rows = rows and part(records, rows)
            return rows

        def passing_none(records: Records, rows: Rows) -> Rows:
            for part in parts:
                rows = rows and _without(rows, part(records, rows))
            return rows

        if node.operator == "or":
            return lambda records, rows: _without(rows, passing_none(records, rows))
        return passing_all if node.operator == "and" else passing_none

    def _clause(self, clause: Clause) -> Pick:
        test = test_of(clause, self._scope)
        field = clause.field or "*"
        path = Path(field)
        if "*" not in field and "?" not in field:
            self._read.append(names_read(path))
            return lambda records, rows: records.passing(path, test, rows)
        names = None if "*" in path.root or "?" in path.root else frozenset({path.root})
        self._read.append(names)
        levels = [wildcard(segment) for segment in path.segments]

        def holds(record: Record) -> bool:
            found: list[Any] = [record]
            for fits in levels:
                found = [value for each in found if type(each) is dict for key, value in each.items() if fits(key)]
            return any(value is not None and type(value) is not list and test.passes(value) for value in found)

        return lambda records, rows: [
            row for row, record in zip(rows, records.whole(rows, names), strict=True) if holds(record)
        ]


def _without(rows: Rows, others: Rows) -> Rows:
    left_out = set(others)
    return [row for row in rows if row not in left_out]
