"""A typed piece of a formula, as SQL.

SQL made here never throws. An operation that can fail gives null instead, and adds a fault whose condition says
for which rows. That is what lets a row be rejected, with its reason, at no cost to the others.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, Protocol

from ..messages import Message, _
from ..problems import invalid
from ..rows import Fault
from ..sql import literal
from ..types import BLANK, BOOLEAN, DIGITS, FLOAT, INTEGER, LARGEST_SCALE, TEXT, Column, Type, decimal

OVERFLOW = _("The result is too large for its type (overflow).")
DIVISION_BY_ZERO = _("Division by zero.")
_LONGEST_FUSED_SQL = 4_000


class Scope(Protocol):
    def let(self, sql: str) -> str: ...


@dataclass(frozen=True)
class Expr:
    sql: str
    type: Type
    faults: tuple[Fault, ...] = ()
    reads: tuple[Column, ...] = ()
    constant: Any = None  # the value of a literal or parameter
    # How it was computed, so that the next operation can do better than to start from the result.
    unchecked: tuple[str, Sequence[Expr]] | None = field(
        default=None, compare=False
    )  # SQL that may overflow, and its parts
    quotient_of: tuple[Expr, Expr] | None = field(default=None, compare=False)

    @staticmethod
    def of(column: Column) -> Expr:
        return Expr(column.id, column.type, reads=(column,))

    def shared(self, scope: Scope) -> Expr:
        """The same value, cheap to mention more than once."""
        return self if self.constant is not None else replace(self, sql=scope.let(self.sql))

    def failing(self, condition: str, reason: Message) -> Expr:
        return Expr(self.sql, self.type, (*self.faults, Fault(condition, reason, self.reads)), self.reads)

    def only_if(self, condition: str) -> Expr:
        """The same value, whose faults count only where the condition holds, as in a branch of CASE."""
        faults = tuple(replace(fault, condition=f"({condition} AND {fault.condition})") for fault in self.faults)
        return replace(self, faults=faults)


def made(sql: str, type: Type, parts: Iterable[Expr]) -> Expr:
    """A value computed from others, with their faults."""
    parts = list(parts)
    faults = dict.fromkeys(fault for part in parts for fault in part.faults)
    return Expr(sql, type, tuple(faults), tuple(dict.fromkeys(column for part in parts for column in part.reads)))


def checked(scope: Scope, template: str, type: Type, parts: Sequence[Expr], reason: Message) -> Expr:
    """`template`, filled with the parts' SQL, fails where it throws or gives null although no part is null."""
    fusing = reason == OVERFLOW and type.kind != "float"
    texts: list[str] = []
    inputs: list[Expr] = []
    for number, part in enumerate(parts):
        # One check serves a whole sum or product. Each further one would nest the query a level deeper.
        if fusing and part.unchecked and template.count(f"{{{number}}}") == 1:
            texts.append(f"({part.unchecked[0]})")
            inputs += part.unchecked[1]
        else:
            inputs.append(part.shared(scope))
            texts.append(inputs[-1].sql)
    sql = template.format(*texts)
    result = null_fails(scope, f"TRY({sql})", type, inputs, reason)
    return replace(result, unchecked=(sql, inputs)) if fusing and len(sql) < _LONGEST_FUSED_SQL else result


def null_fails(scope: Scope, sql: str, type: Type, parts: Sequence[Expr], reason: Message) -> Expr:
    """`sql` fails where it gives null although no part is null. The parts must be shared."""
    result = scope.let(sql)
    if type.kind == "float":
        result = scope.let(f"CASE WHEN isfinite({result}) THEN {result} END")
    given = "".join(dict.fromkeys(f" AND {part.sql} IS NOT NULL" for part in parts if part.constant is None))
    return made(result, type, parts).failing(f"({result} IS NULL{given})", reason)


def null(parts: Iterable[Expr] = ()) -> Expr:
    """A value that is always null, and so fits any type."""
    return made("CAST(NULL AS VARCHAR)", BLANK, parts)


UNKNOWN = null()  # stands for a part whose problem has been reported


def constant(value: Any) -> Expr:
    if value is None:
        return null()
    if isinstance(value, bool):
        return Expr(str(value).lower(), BOOLEAN, constant=value)
    if isinstance(value, str):
        return Expr(literal(value), TEXT, constant=value)
    if isinstance(value, int) and -(2**63) <= value < 2**63:
        return Expr(f"CAST('{value}' AS BIGINT)", INTEGER, constant=value)
    number = Decimal(str(value))
    scale = max(-int(number.as_tuple().exponent), 0)
    if scale <= LARGEST_SCALE and number.adjusted() + 1 + scale <= DIGITS:
        return Expr(f"CAST('{number:f}' AS {decimal(scale).sql})", decimal(scale), constant=number)
    if "E" in str(number) and 0 < abs(float(number)) < math.inf:
        return Expr(f"CAST('{number}' AS DOUBLE)", FLOAT, constant=number)
    raise invalid(_("A number can have at most %(limit)s digits.", limit=DIGITS))
