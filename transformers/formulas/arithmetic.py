"""`+ - * / // %` on numbers, dates and intervals."""

from ..messages import _
from ..problems import invalid
from ..types import DATETIME, DIGITS, INTEGER, LARGEST_SCALE, TIME, Type, decimal
from .conversions import INTERVAL, WHOLE_DAYS, unified, widen
from .expression import DIVISION_BY_ZERO, OVERFLOW, Expr, Scope, checked, made, null_fails

QUOTIENT_PLACES = 12
_MOST_QUOTIENT_PLACES = 18
OUT_OF_CALENDAR = _("The date would lie outside the years 1 to 9999.")


def apply(scope: Scope, operator: str, left: Expr, right: Expr) -> Expr:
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
    template = "trunc({0} / {1})" if operator == "//" and type.kind == "float" else f"{{0}} {operator} {{1}}"
    return checked(scope, f"CAST({template} AS {type.sql})", type, [left, right], OVERFLOW)


def _known(scope: Scope, value: Expr, beside: Expr) -> Expr:
    """A column of nothing but nulls counts as a number, or beside an interval as a datetime."""
    if not value.type.blank:
        return value
    return widen(scope, value, DATETIME if beside.type.kind == "interval" else INTEGER)


def _divisor(scope: Scope, dividend: Expr, divisor: Expr) -> Expr:
    """Null in place of zero, which spares DuckDB an exception for each such row. Null divided by zero is null."""
    if divisor.constant:
        return divisor
    divisor = divisor.shared(scope)
    safe = made(f"nullif({divisor.sql}, 0)", divisor.type, [dividend, divisor])
    return safe.failing(f"({divisor.sql} = 0 AND {dividend.sql} IS NOT NULL)", DIVISION_BY_ZERO)


def _product(scope: Scope, left: Expr, right: Expr) -> Expr:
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
    above, below = left.type.scale, right.type.scale
    wanted = above if left.type.rounded else max(above, min(above + 6, _MOST_QUOTIENT_PLACES))
    places = max(QUOTIENT_PLACES, min(wanted, 2 * QUOTIENT_PLACES - below))
    # decimal_division wants the dividend's whole digits, the divisor's places and the result's places within 38.
    whole = min(DIGITS - places - below, DIGITS - above)
    if whole < 1:
        raise invalid(_("The divisor has %(places)s decimal places. Round it first.", places=below))
    type = decimal(places, rounded=True)
    division = f"decimal_division(CAST({{0}} AS DECIMAL({whole + above},{above})), CAST({{1}} AS {decimal(below).sql})"
    return checked(scope, f"CAST({division}, {places}) AS {type.sql})", type, [left, right], OVERFLOW)


def in_calendar(scope: Scope, template: str, type: Type, parts: list[Expr]) -> Expr:
    parts = [part.shared(scope) for part in parts]
    moment = scope.let(f"TRY(CAST({template.format(*(part.sql for part in parts))} AS {type.sql}))")
    sql = f"CASE WHEN year({moment}) BETWEEN 1 AND 9999 THEN {moment} END"
    return null_fails(scope, sql, type, parts, OUT_OF_CALENDAR)


def _calendar(scope: Scope, operator: str, left: Expr, right: Expr) -> Expr:
    if operator in "+*" and (right.type.is_moment or left.type.is_number):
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
