"""Filters built from a column, an operator and a value, written out as formulas that users can read and edit."""

import re
from dataclasses import dataclass
from decimal import Decimal

from ..formulas import conversions
from ..formulas.expression import constant
from ..formulas.syntax import spell
from ..messages import Message, _, shortened, with_suggestion
from ..problems import Invalid, invalid
from ..sql import literal
from ..types import Column, Type

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d+)?|[.,]\d+)([eE][-+]?\d{1,3})?", re.ASCII)
_COMMA_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Operator:
    name: str
    label: Message
    template: str  # a formula, around the column as {0} and the value as {1}

    @property
    def takes_value(self) -> bool:
        return "{1}" in self.template


_EQUALITY = [Operator("is", _("is"), "{0} = {1}"), Operator("is_not", _("is not"), "{0} IS DISTINCT FROM {1}")]
_AMOUNTS = [
    Operator("greater", _("is greater than"), "{0} > {1}"),
    Operator("less", _("is less than"), "{0} < {1}"),
    Operator("at_least", _("is at least"), "{0} >= {1}"),
    Operator("at_most", _("is at most"), "{0} <= {1}"),
]
_TIMES = [
    Operator("greater", _("is after"), "{0} > {1}"),
    Operator("less", _("is before"), "{0} < {1}"),
    Operator("at_least", _("is at or after"), "{0} >= {1}"),
    Operator("at_most", _("is at or before"), "{0} <= {1}"),
]
_TEXTS = [
    Operator("contains", _("contains"), "contains({0}, {1})"),
    Operator("does_not_contain", _("does not contain"), "NOT contains(coalesce({0}, ''), {1})"),
    Operator("starts_with", _("starts with"), "starts_with({0}, {1})"),
    Operator("ends_with", _("ends with"), "ends_with({0}, {1})"),
    Operator("is_empty", _("is empty"), "coalesce({0}, '') = ''"),
    Operator("is_not_empty", _("is not empty"), "{0} <> ''"),
]
_NULLS = [
    Operator("is_empty", _("is empty"), "{0} IS NULL"),
    Operator("is_not_empty", _("is not empty"), "{0} IS NOT NULL"),
]


def operators(type: Type) -> list[Operator]:
    """Those that suit a column of this type. The negative ones keep nulls."""
    if type.kind == "text":
        return [*_EQUALITY, *_TEXTS]
    ordering = _AMOUNTS if type.is_number else _TIMES if type.is_moment or type.kind == "time" else []
    return [*_EQUALITY, *ordering, *_NULLS]


def condition(column: Column, operator: str, value: str | None) -> str:
    """The formula. With "is" and "is_not", a value of None stands for null."""
    known = {each.name: each for each in operators(column.type)}
    if operator not in known:
        raise invalid(with_suggestion(_("“%(value)s” is not a choice.", value=operator), operator, known), "operator")
    name, chosen = spell(column.name), known[operator]
    if not chosen.takes_value:
        return chosen.template.format(name)
    if value is None:
        if chosen not in _EQUALITY:
            raise invalid(_("This is required."), "value")
        return _NULLS[_EQUALITY.index(chosen)].template.format(name)
    if column.type.kind == "float" and value.lstrip("-") in ("nan", "inf") and chosen in _EQUALITY:
        return chosen.template.format(f"CAST({name} AS TEXT)", literal(value))  # no number spells these
    return chosen.template.format(name, _spelled(value, column.type))


def _spelled(value: str, type: Type) -> str:
    if type.kind == "text":
        return literal(value)
    value = value.strip()
    if type.is_number:
        return _number(value)
    if type.kind == "boolean" and value.lower() in ("true", "false"):
        return value.lower()
    conversions.read_constant(constant(value), type)
    return literal(value)


def ambiguous(value: str, fraction: str) -> Invalid:
    whole = re.sub("[.,]", "", value)
    return invalid(
        _(
            "“%(value)s” could be %(fraction)s or %(whole)s. Write one of those.",
            value=value,
            fraction=fraction,
            whole=whole,
        )
    )


def _number(value: str) -> str:
    if not _NUMBER.fullmatch(value):
        raise invalid(_("“%(value)s” is not a number such as 1234.5.", value=shortened(value)))
    if _COMMA_OR_THOUSANDS.fullmatch(value):
        raise ambiguous(value, value.replace(",", "."))
    number = Decimal(value.replace(",", "."))
    constant(number)  # refuses what no type holds
    return str(number) if "e" in value.lower() else f"{number:f}"
