"""Functions on numbers. Integers and decimals stay exact unless the help says that the result is a float."""

from ...messages import _
from ...problems import invalid
from ...types import DIGITS, FLOAT, INTEGER, TEXT, Type, decimal
from .. import arithmetic, conversions
from ..expression import OVERFLOW, Expr, checked, made
from .call import NO_RESULT, Build, Call, Function, sql

_LARGEST_EXACT_POWER = 12
_QUICK_DIGITS = 18
_FLOAT_PLACES = 400  # more than any float has


def _to_places(name: str) -> Build:
    def build(call: Call) -> Expr:
        value, type = call.args[0], call.args[0].type
        if call.args[1].constant is None:
            return _to_varying_places(call, name)
        places = max(-DIGITS - 1, min(call.args[1].constant, _FLOAT_PLACES))
        divides = value.quotient_of if name == "round" and places >= 0 else None
        if divides and (result := arithmetic.rounded_quotient(call.flow, *divides, places)):
            return result
        if type.kind != "float" and places >= type.scale:
            return value
        type = decimal(max(places, 0)) if type.kind == "decimal" else type
        template = _rounding(name, places, type)
        if type.kind == "decimal" and places >= 0:  # it drops a place, so a carry always fits
            value = value.shared(call.flow)
            return made(_quick_if_small(template, value), type, [value])
        return checked(call.flow, template, type, [value], OVERFLOW)

    return build


def _rounding(name: str, places: int, type: Type) -> str:
    template = f"CAST({name}({{0}}, {places}) AS {type.sql})"
    if type.kind != "float" or not 0 <= places <= 15:
        return template
    # Rounding the digits that the float shows takes 1.005 to 1.01, as it does for a decimal.
    shown = f"{name}(TRY_CAST(CAST({{0}} AS VARCHAR) AS DECIMAL(38,20)), {places})"
    return f"coalesce(CAST(CAST({shown} AS VARCHAR) AS DOUBLE), {template})"


def _to_varying_places(call: Call, name: str) -> Expr:
    """DuckDB rounds a decimal only to a constant number of places. The result keeps the value's type."""
    type = call.args[0].type
    last = 16 if type.kind == "float" else type.scale
    whens = "".join(f" WHEN {{1}} = {places} THEN {_rounding(name, places, type)}" for places in range(-9, last))
    rest = f"{name}({{0}}, CAST({{1}} AS INTEGER))" if type.kind == "float" else "{0}"
    return checked(call.flow, f"CASE{whens} WHEN {{1}} >= {last} THEN {rest} END", type, call.args, NO_RESULT)


def _quick_if_small(template: str, value: Expr) -> str:
    """DuckDB divides a decimal of 64 bits many times quicker than one of 128."""
    scale = value.type.scale
    if scale >= _QUICK_DIGITS - 1:
        return template.format(value.sql)
    bound = 10 ** (_QUICK_DIGITS - 1 - scale)
    narrow = template.format(f"CAST({value.sql} AS DECIMAL({_QUICK_DIGITS},{scale}))")
    return f"CASE WHEN {value.sql} BETWEEN -{bound} AND {bound} THEN {narrow} ELSE {template.format(value.sql)} END"


def _to_whole(name: str) -> Build:
    def build(call: Call) -> Expr:
        [value] = call.args
        type = decimal(0) if value.type.kind == "decimal" else value.type
        return value if type.kind == "integer" else made(f"CAST({name}({value.sql}) AS {type.sql})", type, [value])

    return build


def _power(call: Call) -> Expr:
    base, exponent = call.args
    times = exponent.constant
    exact = base.type.kind != "float" and type(times) is int and 0 < times <= _LARGEST_EXACT_POWER
    if exact and (base.type.rounded or base.type.scale * times <= 24):
        result = base = base.shared(call.flow)
        for _each in range(times - 1):
            result = arithmetic.apply(call.flow, "*", result, base)
        return result
    floats = [conversions.widen(call.flow, each, FLOAT) for each in call.args]
    return checked(call.flow, "pow({0}, {1})", FLOAT, floats, NO_RESULT)


def _absolute(call: Call) -> Expr:
    return sql("abs({0})", call.args[0].type, OVERFLOW)(call)


def _logarithm(call: Call) -> Expr:
    if len(call.args) == 1:  # Flink means base e, and spreadsheets mean 10
        raise invalid(_("Say which logarithm is meant: ln(x), log10(x) or log(base, x)."))
    return sql("log({0}, {1})", FLOAT, NO_RESULT)(call)


def _real(name: str) -> Build:
    return sql(f"{name}({{0}})", FLOAT, NO_RESULT)


# fmt: off
FUNCTIONS = [
    Function("round", "number, places: integer = 0", _to_places("round"),
             _("The number rounded, with halves away from zero."), ("round(1.005, 2)", "1.01")),
    Function("truncate trunc", "number, places: integer = 0", _to_places("trunc"),
             _("The number with further places cut off."), ("truncate(1.99, 1)", "1.9")),
    Function("floor", "number", _to_whole("floor"), _("The next whole number below."), ("floor(-1.5)", "-2")),
    Function("ceil ceiling", "number", _to_whole("ceil"), _("The next whole number above."), ("ceil(1.2)", "2")),
    Function("abs @", "number", _absolute, _("The number without its sign."), ("abs(-2.50)", "2.50")),
    Function("sign", "number", sql("CAST(sign({0}) AS BIGINT)", INTEGER), _("-1, 0 or 1."), ("sign(-7)", "-1")),
    Function("mod", "number, divisor: number", lambda call: arithmetic.apply(call.flow, "%", *call.args),
             _("The remainder, which has the number's sign."), ("mod(7, 3)", "1")),
    Function("power pow ^ **", "number, exponent: number", _power,
             _("The number raised to a power. Exact for a small whole exponent that is written out, else a float."),
             ("power(1.1, 2)", "1.21")),
    Function("sqrt", "float", _real("sqrt"), _("The square root, as a float."), ("sqrt(2.25)", "1.5")),
    Function("exp", "float", _real("exp"), _("e raised to a power, as a float."), ("exp(0)", "1.0")),
    Function("ln", "float", _real("ln"), _("The natural logarithm, as a float."), ("ln(1)", "0.0")),
    Function("log10", "float", _real("log10"), _("The logarithm to base 10, as a float."), ("log10(1000)", "3.0")),
    Function("log", "base: float, number: float?", _logarithm,
             _("The logarithm to a base, as a float."), ("log(2, 8)", "3.0")),
    Function("sin", "radians: float", _real("sin"), _("The sine, as a float."), ("sin(0)", "0.0")),
    Function("cos", "radians: float", _real("cos"), _("The cosine, as a float."), ("cos(0)", "1.0")),
    Function("tan", "radians: float", _real("tan"), _("The tangent, as a float."), ("tan(0)", "0.0")),
    Function("atan2", "y: float, x: float", sql("atan2({0}, {1})", FLOAT),
             _("The angle of a point, in radians."), ("atan2(0, 1)", "0.0")),
    Function("radians", "degrees: float", _real("radians"), _("Degrees as radians."), ("radians(0)", "0.0")),
    Function("degrees", "radians: float", _real("degrees"), _("Radians as degrees."), ("degrees(pi())", "180.0")),
    Function("pi", "", sql("pi()", FLOAT), _("π, as a float."), ("round(pi(), 2)", "3.14")),
    Function("random rand", "", lambda call: Expr(call.flow.let("random()"), FLOAT),
             _("A random float from 0 up to 1, new for each row."), ("random() < 1", "true")),
    Function("e", "", sql("exp(1)", FLOAT)),
    Function("bin", "integer", sql("bin({0})", TEXT)),
    *(Function(name, "float", _real(name))
      for name in ("log2", "cbrt", "cot", "asin", "acos", "atan", "sinh", "cosh", "tanh")),
]
# fmt: on
