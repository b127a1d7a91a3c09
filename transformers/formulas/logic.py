"""Comparisons and choices. A part that is not reached cannot fail a row, so `b <> 0 AND a / b > 1` is safe."""

from collections.abc import Sequence
from dataclasses import replace

from ..sql import any_of
from ..types import BOOLEAN
from .conversions import to_condition, unified
from .expression import Expr, Scope, made


def compare(scope: Scope, template: str, parts: Sequence[Expr]) -> Expr:
    parts = unified(scope, parts)
    return made(f"({template.format(*(part.sql for part in parts))})", BOOLEAN, parts)


def conjunction(scope: Scope, word: str, parts: Sequence[Expr]) -> Expr:
    result, *rest = map(to_condition, parts)
    for part in rest:
        if part.faults:
            result = result.shared(scope)
            part = part.only_if(f"{result.sql} IS DISTINCT FROM {word == 'OR'}")
        result = made(f"({result.sql} {word} {part.sql})", BOOLEAN, [result, part])
    return result


def case(scope: Scope, conditions: Sequence[Expr], results: Sequence[Expr]) -> Expr:
    """`results` has one more entry than `conditions`: the ELSE."""
    conditions = [to_condition(each) for each in conditions]
    results = unified(scope, results)
    parts = [*conditions, *results]
    if any(part.faults for part in parts):
        conditions = [each.shared(scope) for each in conditions]
        whens = " ".join(f"WHEN {each.sql} THEN {number}" for number, each in enumerate(conditions))
        taken = scope.let(f"CASE {whens} ELSE {len(conditions)} END")
        parts = [each.only_if(f"{taken} >= {number}") for number, each in enumerate(conditions)]
        parts += [each.only_if(f"{taken} = {number}") for number, each in enumerate(results)]
    whens = " ".join(f"WHEN {when.sql} THEN {then.sql}" for when, then in zip(conditions, results, strict=False))
    return made(f"CASE {whens} ELSE {results[-1].sql} END", results[0].type, parts)


def coalesce(scope: Scope, parts: Sequence[Expr]) -> Expr:
    result, *rest = unified(scope, parts)
    for part in rest:
        if part.faults:
            result = result.shared(scope)
            part = part.only_if(f"{result.sql} IS NULL")
        result = made(f"coalesce({result.sql}, {part.sql})", result.type, [result, part])
    return result


def null_on_failure(expr: Expr) -> Expr:
    if not expr.faults:
        return expr
    failed = any_of(fault.condition for fault in expr.faults)
    return replace(expr, sql=f"CASE WHEN {failed} THEN NULL ELSE {expr.sql} END", faults=(), constant=None)
