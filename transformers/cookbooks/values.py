"""What value transformers are written with.

A transformer gets one row's values as a list of `Expr`. Where their number differs from row to row, as after a split,
one `Several` stands for them. `each` and `as_list` hide that difference.
"""

import re
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from ..catalogue import Step
from ..document import Settings
from ..flow import Flow
from ..formulas import functions
from ..formulas.conversions import to_text
from ..formulas.expression import Expr, constant, made
from ..formulas.functions.call import Call
from ..messages import Message, _
from ..problems import Invalid, invalid
from ..rows import Fault
from ..sql import ids_in
from ..types import TEXT, Column

Values = Sequence[Expr]
Change = Callable[[Flow, Expr, Settings], Expr]


class Several(Expr):
    """Any number of values. Its SQL is a list, never null, and its type is that of each."""


def several(flow: Flow, expr: Expr) -> Several:
    return Several(flow.let(expr.sql), expr.type, expr.faults, expr.reads)


def each(change: Change) -> Callable[[Flow, Values, Settings], list[Expr]]:
    """A transformer that changes every value on its own."""

    def apply(flow: Flow, values: Values, settings: Settings) -> list[Expr]:
        return [changed(flow, value, lambda scope, one: change(scope, one, settings)) for value in values]

    return apply


def changed(flow: Flow, value: Expr, change: Callable[[Flow, Expr], Expr]) -> Expr:
    if not isinstance(value, Several):
        return change(flow, value)
    lists = {value.sql}

    def for_each(sql: str) -> str:
        """Every id that is made on the way is a list too, with an entry for each value."""
        entries = {id: f"{id}[nth]" for id in lists} | {value.sql: "own_value"}
        at_place = re.sub(r"'[^']*'|\b[a-z]\d+\b", lambda id: entries.get(id[0], id[0]), sql)
        return f"list_transform({value.sql}, lambda own_value, nth: {at_place})"

    def let(sql: str) -> str:
        if ids_in(sql) != [sql]:
            lists.add(sql := flow.let(for_each(sql)))
        return sql

    scope: Any = copy(flow)
    scope.let = let
    result = change(scope, Expr(value.sql, value.type, reads=value.reads))
    faults = [replace(fault, condition=f"list_bool_or({for_each(fault.condition)})") for fault in result.faults]
    return Several(flow.let(for_each(result.sql)), result.type, (*value.faults, *faults), value.reads)


def texts(flow: Flow, values: Values) -> list[Expr]:
    return [changed(flow, value, to_text) for value in values]


def as_list(flow: Flow, values: Values) -> Several:
    """All values as one list. They must have one type."""
    parts = [value.sql if isinstance(value, Several) else f"[{value.sql}]" for value in values]
    sql = parts[0] if len(parts) == 1 else f"list_concat({', '.join(parts)})" if parts else "CAST([] AS VARCHAR[])"
    if parts and is_counted(values):
        sql = f"[{', '.join(value.sql for value in values)}]"
    return several(flow, made(sql, values[0].type if values else TEXT, values))


def is_counted(values: Values) -> bool:
    """Whether every row has the same number of values."""
    return not any(isinstance(value, Several) for value in values)


def counted(values: Values) -> Values:
    if not is_counted(values):
        raise invalid(_("The number of values differs from row to row here. Pick or join them first."))
    return values


def at(flow: Flow, values: Values, position: int) -> Expr:
    """The value at a position, counted from 1 or backwards from -1. Null if there is none."""
    if is_counted(values):
        exists = 0 < abs(position) <= len(values)
        return values[position - (position > 0)] if exists else constant(None)
    whole = as_list(flow, values if len({value.type for value in values}) == 1 else texts(flow, values))
    return made(f"{whole.sql}[{position}]", whole.type, [whole])


def joined(flow: Flow, values: Values, separator: str = "", *, skip_nulls: bool = False) -> Expr:
    """The values as one text. Nulls count as empty text or are skipped, in which case only nulls give null."""
    parts, between = texts(flow, values), constant(separator).sql
    if parts and is_counted(parts) and not skip_nulls:
        return made(f"concat({f', {between}, '.join(part.sql for part in parts)})", TEXT, parts)
    whole = as_list(flow, parts)
    if skip_nulls:
        return made(f"list_aggregate({whole.sql}, 'string_agg', {between})", TEXT, [whole])
    filled = f"list_transform({whole.sql}, lambda part: coalesce(part, ''))"
    return made(f"coalesce(list_aggregate({filled}, 'string_agg', {between}), '')", TEXT, [whole])


def call(flow: Flow, function: str, *arguments: object) -> Expr:
    """A function of the formula language, on expressions and plain Python values."""
    given = [each if isinstance(each, Expr) else constant(each) for each in arguments]
    return functions.find(function).apply(Call(flow, function, given))


def _with_columns(flow: Flow, named: dict[str, Expr]) -> Any:
    scope = copy(flow)
    own = [Column(name, value.type, flow.let(value.sql)) for name, value in named.items()]
    scope.columns = [*own, *flow.columns]
    return scope


def _traced(result: Expr, named: dict[str, Expr]) -> Expr:
    """The result with the columns behind the named values shown in its faults."""

    def origins(columns: Sequence[Column]) -> tuple[Column, ...]:
        found = (origin for one in columns for origin in (named[one.name].reads if one.name in named else [one]))
        return tuple(dict.fromkeys(found))

    own = (Fault(fault.condition, fault.reason, origins(fault.shown)) for fault in result.faults)
    return Expr(result.sql, result.type, (*made("", TEXT, named.values()).faults, *own), origins(result.reads))


def formula(flow: Flow, text: str, named: dict[str, Expr], *setting: str | int) -> Expr:
    """A formula that sees these values by name, and the row's columns."""
    return _traced(_with_columns(flow, named).formula(text, *setting), named)


def through_step(flow: Flow, step: Step, value: Expr, settings: Settings) -> Expr:
    """What a row-wise step would make of the value, if that were its `column`."""
    results: list[Expr] = []

    def uncounted(name: str, label: Message, condition: str) -> None:
        """A chain has no counters of its own."""

    scope = _with_columns(flow, {"value": value})
    scope.put, scope.count = lambda name, result: results.append(result), uncounted
    try:
        step.build(scope, {**settings, "column": "value"})
    except Invalid as error:
        placed = (replace(each, setting=()) if each.setting == ("column",) else each for each in error.problems)
        raise Invalid(*placed) from None
    return _traced(results[0], {"value": value})


def settings_of(step: Step, *names: str) -> dict[str, Any]:
    return {name: step.settings["properties"][name] for name in names}
