"""Deciding which columns and parameters a script gets, and under which variables."""

from collections.abc import Sequence
from dataclasses import replace

from .. import types
from ..document import Settings
from ..flow import Flow
from ..formulas.arithmetic import QUOTIENT_PLACES
from ..formulas.expression import constant
from ..planning.parameters import Value
from ..shaping.columns import chosen_type
from ..types import Column, Type
from .interface import GIVEN_NAMES, Input, Output, Usage


def as_input(name: str, type: Type, usage: Usage | None = None) -> Input:
    mentioned = usage is not None and name in usage.variables and name not in GIVEN_NAMES
    return Input(name, type.kind, type.scale, name if mentioned else None)


def used_columns(flow: Flow, usage: Usage, declared: Sequence[Settings]) -> list[Column]:
    """An output starts from the column that it replaces, so that one is needed even if no script mentions it."""
    replaced = {each["name"].casefold() for each in declared if not each.get("result") or usage.adds_rows}
    return [
        flow.column(column.name)
        for column in flow.columns
        if usage.everything
        or column.name in usage.keys
        or column.name.casefold() in replaced
        or as_input(column.name, column.type, usage).variable
    ]


def output_type(flow: Flow, declared: Settings) -> Type:
    old = types.lookup(flow.columns, declared["name"])
    kind = declared.get("type") or (old.type.kind if old else "text")
    if kind == "decimal" and "scale" not in declared and old and old.type.scale > QUOTIENT_PLACES:
        return old.type
    return chosen_type(kind, declared)


def as_output(flow: Flow, declared: Settings, inputs: Sequence[Input], usage: Usage) -> Output:
    old = types.lookup(flow.columns, declared["name"])
    name, type = old.name if old else declared["name"], output_type(flow, declared)
    variable = as_input(declared["name"], type, usage).variable or as_input(name, type, usage).variable
    replaces = next((at for at, each in enumerate(inputs) if each.name == name), None)
    return Output(name, type.kind, type.scale, variable, bool(declared.get("result")), replaces)


def as_parameter(name: str, value: Value, usage: Usage, columns: Sequence[Input]) -> Input:
    """A column hides a parameter's variable. `parameters` still has it."""
    parameter = as_input(name, constant(value).type, usage)
    return replace(parameter, variable=None) if any(each.variable == name for each in columns) else parameter
