"""Changing a value's type: the lossless changes that happen by themselves, and CAST, which never rounds."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import reduce

from .. import duck, json_sql
from ..messages import Message, _, shortened
from ..problems import Invalid, invalid
from ..reading import spellings
from ..reading.spellings import Spelling
from ..sql import trimmed
from ..types import BOOLEAN, DATETIME, DIGITS, FLOAT, INSTANT, JSON, TEXT, Type, as_json, as_text, decimal
from .expression import OVERFLOW, Expr, Scope, checked, constant, made, null_fails

INTERVAL, LIST = Type("interval"), Type("list")
WHOLE_DAYS = Type("interval", scale=-1)  # an interval that leaves a date a date
_INTEGER_DIGITS = 19


def common_type(exprs: Sequence[Expr]) -> Type:
    """The type that holds all of these values. Text in quotes takes the type of what stands beside it."""
    known = [expr for expr in exprs if not expr.type.blank] or exprs
    firm = [expr for expr in known if not isinstance(expr.constant, str)] or known
    return reduce(wider, (expr.type for expr in firm))


def wider(left: Type, right: Type) -> Type:
    kinds = {left.kind, right.kind}
    if left.blank or right.blank:
        return right if left.blank else left
    if left.is_number and right.is_number:
        if "float" in kinds:
            return FLOAT
        if "decimal" in kinds:
            return decimal(max(left.scale, right.scale), rounded=left.rounded or right.rounded)
    if len(kinds) == 1:
        return left if left == right else Type(left.kind)
    if kinds in ({"date", "datetime"}, {"date", "instant"}):
        return INSTANT if "instant" in kinds else DATETIME
    raise mismatch(left, right)


def mismatch(left: Type, right: Type) -> Invalid:
    message = _(
        "A value of type %(left)s and one of type %(right)s do not go together. "
        "Convert one, as in CAST(value AS %(kind)s).",
        left=left.label,
        right=right.label,
        kind=(right if left.kind in ("text", "json") else left).kind.upper(),
    )
    return invalid(message)


def unified(scope: Scope, exprs: Sequence[Expr]) -> list[Expr]:
    type = common_type(exprs)
    if type.is_number and any(isinstance(expr.constant, str) for expr in exprs):
        exprs = [number_in(expr) if isinstance(expr.constant, str) else expr for expr in exprs]
        type = common_type(exprs)
    if type.kind == "date" and any(isinstance(expr.constant, str) and ":" in expr.constant for expr in exprs):
        type = DATETIME
    return [widen(scope, expr, type) for expr in exprs]


def number_in(text: Expr) -> Expr:
    if not spellings.standard("decimal").fits(text.constant):
        raise invalid(_("“%(value)s” is text, and a number is needed here.", value=shortened(text.constant)))
    return constant(Decimal(text.constant) if "." in text.constant else int(Decimal(text.constant)))


def widen(scope: Scope, expr: Expr, type: Type) -> Expr:
    """The same value in a type that holds it."""
    have = expr.type
    if have.blank:
        return made(f"CAST({expr.sql} AS {type.sql})", type, [expr])
    if have.kind == type.kind and have.sql == type.sql:
        return replace(expr, type=type)
    if isinstance(expr.constant, str):
        return read_constant(expr, type)
    if wider(have, type).kind != type.kind:
        raise mismatch(have, type)
    template = f"CAST({{0}} AS {type.sql})"
    if type.kind == "float" and have.kind == "decimal":  # through text, which gives the nearest float
        template = "CAST(CAST({0} AS VARCHAR) AS DOUBLE)"
    if expr.constant is not None and (type.kind != "decimal" or abs(expr.constant) < 10 ** (DIGITS - type.scale)):
        return Expr(template.format(expr.sql), type, constant=expr.constant)
    if type.kind == "decimal" and (have.kind == "decimal" or type.scale > _INTEGER_DIGITS):
        return checked(scope, template, type, [expr], OVERFLOW)
    return made(template.format(expr.sql), type, [expr])


def read_constant(text: Expr, type: Type) -> Expr:
    if type.kind == "interval":
        sql = f"TRY_CAST({text.sql} AS INTERVAL)"
        type = WHOLE_DAYS if duck.evaluate(f"TIME '00:00' + {sql} = TIME '00:00'") else INTERVAL
    elif type.kind == "list":
        raise mismatch(text.type, type)
    else:
        sql = spellings.standard(type.kind, asked=True).read(text.sql, type, spare_zeros=True)
    if type.kind == "instant":  # 2024-01-31 is its first moment in UTC
        sql = f"coalesce({sql}, {spellings.standard('datetime', asked=True).read(text.sql, type)})"
    if duck.evaluate(f"{sql} IS NULL"):
        example = {"date": "2024-01-31", "time": "13:45:00", "datetime": "2024-01-31 13:45:00", "interval": "3 days"}
        if type.kind in example:
            message = _(
                "“%(value)s” is not a valid %(type)s. Write it like '%(example)s'.",
                value=text.constant,
                type=type.label,
                example=example[type.kind],
            )
            raise invalid(message)
        raise invalid(_("“%(value)s” is not a valid %(type)s.", value=text.constant, type=type.label))
    return Expr(sql, type)


def to_text(scope: Scope, expr: Expr) -> Expr:
    if expr.type.kind == "text":
        return replace(expr, type=TEXT)
    if expr.type.kind == "json":
        return made(json_sql.scalar_text(expr.shared(scope).sql), TEXT, [expr])
    return made(as_text(expr.sql, expr.type), TEXT, [expr])


def to_condition(expr: Expr) -> Expr:
    if expr.type.blank:
        return made(f"CAST({expr.sql} AS BOOLEAN)", BOOLEAN, [expr])
    if expr.type.kind != "boolean":
        message = _("A condition is needed, such as amount > 0, but this gives %(type)s.", type=expr.type.label)
        raise invalid(message)
    return expr


def cannot(type: Type) -> Message:
    if type.kind == "decimal":
        return _("The value is not a decimal, or has too many places. The most is %(places)s.", places=type.scale)
    return _("The value cannot be converted to %(type)s without changing it.", type=type.label)


def read(scope: Scope, text: Expr, type: Type, spelling: Spelling) -> Expr:
    """Text as a value. Empty text is null, and any other that is not exactly a value fails."""
    bare = scope.let(trimmed(text.shared(scope).sql))
    filled = made(f"nullif({bare}, '')", TEXT, [text]).shared(scope)
    return null_fails(scope, spelling.read(filled.sql, type, spare_zeros=True), type, [filled], cannot(type))


def cast(scope: Scope, expr: Expr, type: Type) -> Expr:
    have, kinds = expr.type, (expr.type.kind, type.kind)
    if have.blank or (isinstance(expr.constant, str) and type.kind == "interval"):
        return widen(scope, expr, type)
    if type.kind == "text":
        return to_text(scope, expr)
    if type.kind == "json" and have.kind != "text":
        return made(as_json(expr.shared(scope).sql, have), JSON, [expr])
    if have.kind in ("text", "json") and type.kind != "interval":
        return read(scope, to_text(scope, expr), type, spellings.standard(type.kind, asked=True))
    if have.is_number and type.kind in ("integer", "decimal"):
        return _exact_number(scope, expr, type)
    if kinds == ("integer", "boolean"):
        return checked(scope, "CASE {0} WHEN 0 THEN false WHEN 1 THEN true END", type, [expr], cannot(type))
    if (have.is_moment and type.is_moment) or (have.kind == "boolean" and type.is_number):
        return made(f"CAST({expr.sql} AS {type.sql})", type, [expr])
    if kinds in (("datetime", "time"), ("instant", "time")):
        return made(f"CAST({expr.sql} AS TIME)", type, [expr])
    if have.kind == type.kind or (have.is_number and type.kind == "float"):
        return widen(scope, expr, type)
    raise invalid(_("A value of type %(have)s cannot be converted to %(want)s.", have=have.label, want=type.label))


def _exact_number(scope: Scope, expr: Expr, type: Type) -> Expr:
    if expr.type.kind == type.kind == "integer":
        return expr
    expr = expr.shared(scope)
    if expr.type.kind == "float":  # its value is the digits that it shows
        result = scope.let(f"TRY_CAST(CAST({expr.sql} AS VARCHAR) AS {type.sql})")
        back = f"CAST(CAST({result} AS VARCHAR) AS DOUBLE)"
    else:
        result = scope.let(f"TRY_CAST({expr.sql} AS {type.sql})")
        back = f"TRY_CAST({result} AS {expr.type.sql})"
    reason = _("The number does not fit the type %(type)s unchanged. Round it first.", type=type.label)
    return null_fails(scope, f"CASE WHEN {back} = {expr.sql} THEN {result} END", type, [expr], reason)
