"""`+ - * / // %` on numbers, dates and intervals."""

from dataclasses import replace

from ..messages import Message, _
from ..problems import invalid
from ..types import DATETIME, DIGITS, INTEGER, LARGEST_SCALE, TIME, Type, decimal
from .conversions import INTERVAL, WHOLE_DAYS, number_in, unified, widen
from .expression import DIVISION_BY_ZERO, OVERFLOW, UNKNOWN, Expr, Scope, checked, made, null, null_fails

QUOTIENT_PLACES = 12
_MOST_QUOTIENT_PLACES = 18
OUT_OF_CALENDAR = _("The date would lie outside the years 1 to 9999.")


def apply(scope: Scope, operator: str, left: Expr, right: Expr) -> Expr:
    if left is UNKNOWN or right is UNKNOWN:
        return UNKNOWN
    if any(one.type.blank and _type_is_open(operator, other.type) for one, other in ((left, right), (right, left))):
        return null([left, right])
    left, right = _known(scope, left, right), _known(scope, right, left)
    if not (left.type.is_number and right.type.is_number):
        return _calendar(scope, operator, left, right)
    if operator in ("/", "//", "%"):
        left = left.shared(scope)
        right = _divisor(scope, left, right)
    if "float" not in (left.type.kind, right.type.kind):
        if operator == "/":
            return _quotient(scope, left, right)
        if operator == "*" and "decimal" in (left.type.kind, right.type.kind):
            return _product(scope, left, right)
    left, right = unified(scope, [left, right])
    type = left.type
    if operator == "//" and type.kind == "decimal":
        whole = apply(scope, "-", left, apply(scope, "%", left, right))
        return checked(scope, "trunc({0})", decimal(0), [_quotient(scope, whole, right)], OVERFLOW)
    if operator in ("%", "//") and type.kind == "integer" and (right.constant or 0) > 0:  # which cannot overflow
        return made(f"({left.sql} {operator} {right.sql})", type, [left, right])
    template = "trunc({0} / {1})" if operator == "//" and type.kind == "float" else f"{{0}} {operator} {{1}}"
    return checked(scope, f"CAST({template} AS {type.sql})", type, [left, right], OVERFLOW)


def _type_is_open(operator: str, other: Type) -> bool:
    """Whether the result could be a number or a date, had a column of nothing but nulls held values."""
    return operator in "+-" and (other.blank or other.kind not in ("decimal", "float", "text", "json", "boolean"))


def _known(scope: Scope, value: Expr, beside: Expr) -> Expr:
    """A column of nothing but nulls counts as a number, and so does a number in quotes beside a number."""
    if isinstance(value.constant, str) and beside.type.is_number:
        return number_in(value)
    return widen(scope, value, INTEGER) if value.type.blank else value


def _divisor(scope: Scope, dividend: Expr, divisor: Expr) -> Expr:
    """Null in place of zero, which spares DuckDB an exception for each such row. Null divided by zero is null."""
    if divisor.constant:
        return divisor
    divisor = divisor.shared(scope)
    safe = made(f"nullif({divisor.sql}, 0)", divisor.type, [dividend, divisor])
    return safe.failing(f"({divisor.sql} = 0 AND {dividend.sql} IS NOT NULL)", DIVISION_BY_ZERO)


def _product(scope: Scope, left: Expr, right: Expr) -> Expr:
    for one, other in ((left, right), (right, left)):
        # Multiplying first rounds only once, so that 2 / 3 * 3 is 2.
        if one.quotient_of and not other.type.rounded:
            dividend, divisor = one.quotient_of
            if dividend.type.scale + other.type.scale <= QUOTIENT_PLACES:
                return _quotient(scope, _product(scope, dividend, other), divisor)
    scale = left.type.scale + right.type.scale
    if scale > LARGEST_SCALE:
        raise invalid(_("The product would have %(places)s decimal places. Round a factor first.", places=scale))
    template = f"CAST({{0}} AS {decimal(left.type.scale).sql}) * CAST({{1}} AS {decimal(right.type.scale).sql})"
    rounded = left.type.rounded or right.type.rounded
    # A quotient is rounded already, so its products need not keep every digit.
    kept = max(left.type.scale, right.type.scale)
    if rounded and scale > max(kept, _MOST_QUOTIENT_PLACES):
        template, scale = f"round({template}, {kept})", kept
    return checked(scope, template, decimal(scale, rounded=rounded), [left, right], OVERFLOW)


def _quotient(scope: Scope, left: Expr, right: Expr) -> Expr:
    """With as many places as leave room for large values. `right` must never be zero."""
    above, below = left.type.scale, right.type.scale
    wanted = above if left.type.rounded else max(above, min(above + 6, _MOST_QUOTIENT_PLACES))
    type = decimal(max(QUOTIENT_PLACES, min(wanted, 2 * QUOTIENT_PLACES - below)), rounded=True)
    return replace(_divided(scope, left, right, type), quotient_of=(left, right))


def rounded_quotient(scope: Scope, left: Expr, right: Expr, places: int) -> Expr | None:
    """Rounded once, with halves away from zero. None if that would leave too little room for the whole digits."""
    finer = decimal(max(left.type.scale, right.type.scale + places + 1) + 1)
    if finer.scale > 2 * QUOTIENT_PLACES:
        return None
    # decimal_division takes halves to the even side. A nudge this small tips them outwards, and nothing else.
    nudge = f"CAST('1e-{finer.scale}' AS {finer.sql})"
    template = f"CAST({{0}} AS {finer.sql}) + CASE WHEN {{0}} < 0 THEN -{nudge} ELSE {nudge} END"
    return _divided(scope, checked(scope, template, finer, [left], OVERFLOW), right, decimal(places))


def _divided(scope: Scope, left: Expr, right: Expr, type: Type) -> Expr:
    above, below = left.type.scale, right.type.scale
    # decimal_division wants the dividend's whole digits, the divisor's places and the result's places within 38.
    whole = min(DIGITS - type.scale - below, DIGITS - above)
    if whole < 1:
        raise invalid(_("The divisor has %(places)s decimal places. Round it first.", places=below))
    sides = f"CAST({{0}} AS DECIMAL({whole + above},{above})), CAST({{1}} AS {decimal(below).sql})"
    return checked(scope, f"CAST(decimal_division({sides}, {type.scale}) AS {type.sql})", type, [left, right], OVERFLOW)


def in_calendar(scope: Scope, template: str, type: Type, parts: list[Expr], reason: Message = OUT_OF_CALENDAR) -> Expr:
    parts = [part.shared(scope) for part in parts]
    moment = scope.let(f"TRY(CAST({template.format(*(part.sql for part in parts))} AS {type.sql}))")
    sql = f"CASE WHEN year({moment}) BETWEEN 1 AND 9999 THEN {moment} END"
    return null_fails(scope, sql, type, parts, reason)


def _calendar(scope: Scope, operator: str, left: Expr, right: Expr) -> Expr:
    if operator in "+*" and (right.type.is_moment or right.type.kind == "time" or left.type.is_number):
        left, right = right, left
    kinds = (left.type.kind, right.type.kind)
    if operator in "+-":
        if kinds == ("date", "integer"):
            return in_calendar(scope, f"{{0}} {operator} CAST({{1}} AS INTEGER)", left.type, [left, right])
        if left.type.is_moment and right.type.kind == "interval":
            type = DATETIME if left.type.kind == "date" and right.type != WHOLE_DAYS else left.type
            return in_calendar(scope, f"{{0}} {operator} {{1}}", type, [left, right])
        if kinds == ("time", "interval"):
            return checked(scope, f"{{0}} {operator} {{1}}", TIME, [left, right], OVERFLOW)
        if kinds == ("interval", "interval"):
            type = left.type if left.type == right.type else INTERVAL
            return checked(scope, f"{{0}} {operator} {{1}}", type, [left, right], OVERFLOW)
    if operator == "+" and kinds in (("date", "time"), ("time", "date")):
        return made(f"({left.sql} + {right.sql})", DATETIME, [left, right])
    if operator == "-" and kinds == ("time", "time"):
        return made(f"((DATE 'epoch' + {left.sql}) - (DATE 'epoch' + {right.sql}))", INTERVAL, [left, right])
    if operator == "*" and kinds == ("interval", "integer"):
        return checked(scope, "{0} * {1}", left.type, [left, right], OVERFLOW)
    if operator == "-" and left.type.is_moment and (right.type.is_moment or isinstance(right.constant, str)):
        left, right = unified(scope, [left, right])
        return made(f"({left.sql} - {right.sql})", INTEGER if left.type.kind == "date" else INTERVAL, [left, right])
    if "text" in kinds or "json" in kinds:
        message = _(
            "“%(operator)s” needs numbers, and one side is %(type)s. "
            "Join text with ||, or convert it with CAST(value AS DECIMAL).",
            operator=operator,
            type=(left if left.type.kind in ("text", "json") else right).type.label,
        )
        raise invalid(message)
    message = _(
        "“%(operator)s” does not work on %(left)s and %(right)s.",
        operator=operator,
        left=left.type.label,
        right=right.type.label,
    )
    raise invalid(message)
