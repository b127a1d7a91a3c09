"""Formulas over groups of rows.

What stands inside an aggregate is computed for each row, and what stands around it for each group. Between the two
lies one GROUP BY. So a formula is walked twice: `Grouping.add` before it, and `Grouping.result` after it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .. import types
from ..messages import _
from ..problems import Invalid, invalid
from ..types import Column
from . import conversions, syntax
from .aggregate_functions import FUNCTIONS, Aggregate, Group, find
from .compiler import Compiler
from .expression import Expr
from .syntax import Node

if TYPE_CHECKING:
    from ..flow import Flow

__all__ = ["FUNCTIONS", "Grouping"]
_Results = dict[tuple[Any, str | None], Expr]  # by the aggregate's place in the formula, and the condition on its rows


class Grouping:
    def __init__(self, flow: Flow, keys: Sequence[Column]) -> None:
        self.flow, self.keys, self.given = flow, list(keys), flow.columns
        self.aggregates: dict[str, str] = {}  # SQL → id
        self.definitions: dict[str, str] = {}  # id → SQL over those ids
        self._results: dict[str, _Results] = {}
        self._row_values: dict[Expr, str] = {}

    def add(self, formula: str, *, cells: Sequence[str | None] = (None,)) -> None:
        """Prepare the formula's aggregates. `cells` are ids of conditions, on whose rows it is computed separately."""
        inner = _Inner(self, formula)
        results = self._results.setdefault(formula, {})
        for node in _aggregate_calls(syntax.parse(formula)):
            try:
                function, group = inner.aggregate(node)
                for only in () if inner.problems else cells:
                    results[node.get("query_location"), only] = function.apply(replace(group, only=only))
            except Invalid as error:
                span = syntax.span(formula, node)
                inner.problems += [replace(each, span=each.span or span) for each in error.problems]
        if inner.problems:
            raise Invalid(*dict.fromkeys(inner.problems))

    def row_value(self, expr: Expr) -> str:
        """Like `Flow.value`, but once for all aggregates that use it."""
        if expr not in self._row_values:
            self._row_values[expr] = self.flow.value(expr)
        return self._row_values[expr]

    def let(self, sql: str) -> str:
        """An id for a value of each group, which will exist after `group`."""
        id = self.flow.new_id()
        self.definitions[id] = sql
        return id

    def total(self, sql: str) -> str:
        """The id of an aggregate's value."""
        return self.aggregates.setdefault(sql, self.flow.new_id())

    def group(self) -> None:
        """Leave one row for each group, in order of first appearance, with only the keys as columns."""
        flow, keys = self.flow, list(dict.fromkeys(key.id for key in self.keys))
        items = [*keys, *(f"{sql} AS {id}" for sql, id in self.aggregates.items()), "count(*) AS size"]
        grouped = f" GROUP BY {', '.join(keys)} ORDER BY min({flow.position})" if keys else ""
        flow.reshape(f"SELECT {', '.join(items)} FROM {flow.rows}{grouped}", self.keys)
        flow.stages[-1].definitions.update(self.definitions)

    def result(self, formula: str, *, only: str | None = None) -> Expr:
        expr = _Outer(self, self._results[formula], only).formula(formula)
        # The group is what explains a failure.
        faults = (replace(fault, shown=tuple(dict.fromkeys([*self.keys, *fault.shown]))) for fault in expr.faults)
        return replace(expr, faults=tuple(faults))


def _is_aggregate(node: Node) -> bool:
    return node.get("class") == "FUNCTION" and find(node["function_name"]) is not None


def _aggregate_calls(tree: Node) -> Iterator[Node]:
    """The outermost ones, from left to right."""
    waiting: list[Any] = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict) and _is_aggregate(node):
            yield node
        elif isinstance(node, list) or (isinstance(node, dict) and node.get("class") != "SUBQUERY"):
            waiting += reversed(list(node.values()) if isinstance(node, dict) else node)


class _Inner(Compiler):
    """For the arguments of aggregates."""

    def __init__(self, grouping: Grouping, text: str) -> None:
        super().__init__(grouping.flow)
        self.grouping, self.text = grouping, text

    def aggregate(self, node: Node) -> tuple[Aggregate, Group]:
        flow, name = self.flow, node["function_name"].lower().removesuffix("_star")
        function = find(name)
        assert function
        if any(argument.get("name") for argument in node.get("arguments", [])):
            self._unsupported(node)
        if node.get("distinct") and not function.takes_distinct:
            raise invalid(_("DISTINCT cannot be used in %(name)s().", name=name))

        condition = flow.value(conversions.to_condition(self.compile(node["filter"]))) if "filter" in node else None
        group = Group(flow, name, [], self.grouping, condition, distinct=bool(node.get("distinct")))
        order = []
        for key in node.get("order_bys", {}).get("orders", []):
            direction = "DESC" if key["type"] == "DESCENDING" else "ASC"
            nulls = "FIRST" if key["null_order"] == "NULLS FIRST" else "LAST"
            order.append(f"{group.value(self.compile(key['expression']))} {direction} NULLS {nulls}")
        args = [self.compile(each) for each in syntax.arguments(node)]
        return function, replace(group, args=args, order=tuple(order))

    def _function(self, node: Node) -> Expr:
        if _is_aggregate(node):
            raise invalid(_("An aggregate cannot stand inside another. Use two steps that group rows."))
        return super()._function(node)


class _Outer(Compiler):
    """For what stands around aggregates. It sees the keys, and the columns that the step has made so far."""

    def __init__(self, grouping: Grouping, results: _Results, only: str | None) -> None:
        super().__init__(grouping.flow)
        self.grouping, self.results, self.only = grouping, results, only

    def _function(self, node: Node) -> Expr:
        return self.results[node.get("query_location"), self.only] if _is_aggregate(node) else super()._function(node)

    def _column_ref(self, node: Node) -> Expr:
        name = syntax.column_name(node)
        if types.lookup(self.grouping.given, name) and not types.lookup(self.flow.columns, name):
            message = _(
                "“%(name)s” can differ within a group. Group by it, or use an aggregate such as first(%(spelled)s).",
                name=name,
                spelled=syntax.spell(name),
            )
            raise invalid(message)
        return super()._column_ref(node)
