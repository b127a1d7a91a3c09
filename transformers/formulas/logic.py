"""Comparisons and choices. A part that is not reached cannot fail a row, so `b <> 0 AND a / b > 1` is safe."""

from collections.abc import Sequence

from ..sql import any_of
from ..types import BOOLEAN
from .conversions import to_condition, unified
from .expression import Expr, Scope, made


def compare(scope: Scope, template: str, parts: Sequence[Expr]) -> Expr:
    parts = unified(scope, parts)
    return made(f"({template.format(*(part.sql for part in parts))})", BOOLEAN, parts)


def conjunction(scope: Scope, word: str, parts: Sequence[Expr]) -> Expr:
    parts = [to_condition(each) for each in parts]
    parts = _until_decided(scope, parts, "{0}" if word == "OR" else "NOT {0}")
    return made(f"({f' {word} '.join(part.sql for part in parts)})", BOOLEAN, parts)


def _until_decided(scope: Scope, parts: Sequence[Expr], decides: str) -> list[Expr]:
    """The parts, of which those after the first that meets `decides` cannot fail."""
    last = max((number for number, part in enumerate(parts) if part.faults), default=0)
    if not last:
        return list(parts)
    earlier = [part.shared(scope) for part in parts[:last]]
    first = _first_true(scope, [decides.format(part.sql) for part in earlier])
    return [
        part.only_if(f"{first} >= {number}") if number else part
        for number, part in enumerate([*earlier, *parts[last:]])
    ]


def _first_true(scope: Scope, conditions: Sequence[str]) -> str:
    """The id of the first true condition's position, or else of their number."""
    whens = " ".join(f"WHEN {condition} THEN {number}" for number, condition in enumerate(conditions))
    return scope.let(f"CASE {whens} ELSE {len(conditions)} END")


def case(scope: Scope, conditions: Sequence[Expr], results: Sequence[Expr]) -> Expr:
    """`results` has one more entry than `conditions`: the ELSE."""
    conditions = [to_condition(each) for each in conditions]
    results = unified(scope, results)
    parts = [*conditions, *results]
    if any(part.faults for part in parts):
        conditions = [each.shared(scope) for each in conditions]
        taken = _first_true(scope, [each.sql for each in conditions])
        parts = [each.only_if(f"{taken} >= {number}") for number, each in enumerate(conditions)]
        parts += [each.only_if(f"{taken} = {number}") for number, each in enumerate(results)]
    whens = " ".join(f"WHEN {when.sql} THEN {then.sql}" for when, then in zip(conditions, results, strict=False))
    return made(f"CASE {whens} ELSE {results[-1].sql} END", results[0].type, parts)


def coalesce(scope: Scope, parts: Sequence[Expr]) -> Expr:
    parts = _until_decided(scope, unified(scope, parts), "{0} IS NOT NULL")
    return made(f"coalesce({', '.join(part.sql for part in parts)})", parts[0].type, parts)


def null_on_failure(expr: Expr) -> Expr:
    if not expr.faults:
        return expr
    failed = any_of(fault.condition for fault in expr.faults)
    return Expr(f"CASE WHEN {failed} THEN NULL ELSE {expr.sql} END", expr.type, reads=expr.reads)
