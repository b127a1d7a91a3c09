"""Making a value what its target column asks for, or failing the row. Nothing is cut or rounded."""

from ..document import Settings
from ..flow import Flow
from ..formulas import conversions, logic
from ..formulas.expression import Expr, constant, made
from ..messages import _
from ..problems import invalid, within
from ..shaping.columns import chosen_type
from ..shaping.lookups import text_of
from ..types import TEXT, Type
from .values import call

TRIMS = {"both": "trim", "left": "ltrim", "right": "rtrim"}


def typed_constant(flow: Flow, given: object, type: Type) -> Expr:
    """A value from the settings in that type. A decimal of no fixed scale keeps the places that it is written with."""
    text = constant(text_of(given))
    if type.kind == "text":
        return text
    if type.rounded:
        number = conversions.number_in(text)
        return conversions.cast(flow, number, chosen_type("decimal", {}, number.type))
    return conversions.read_constant(text, type)


def or_default(flow: Flow, value: Expr, default: object, *, fixed_scale: bool = False) -> Expr:
    """The default in place of null and of empty text. A decimal gains places for it unless its scale is fixed."""
    if value.type.blank:
        return made((fixed := constant(default)).sql, fixed.type, [value])
    if value.type.kind == "decimal" and not fixed_scale:
        return logic.coalesce(flow, [value, constant(text_of(default))])
    if value.type.kind == "text":
        value = made(f"nullif({value.sql}, '')", TEXT, [value])
    return logic.coalesce(flow, [value, typed_constant(flow, default, value.type)])


def converted(flow: Flow, value: Expr, column: Settings) -> Expr:
    if "type" not in column:
        return value
    type = chosen_type(column["type"], column, value.type)
    if value.type.kind in ("datetime", "instant") and type.kind in ("date", "time"):
        value = value.shared(flow)
        if type.kind == "time":
            raise invalid(_("A time of day cannot hold the date. Take the time with a transformer."))
        reason = _("The date would lose its time of day. Take the date with a transformer.")
        value = value.failing(f"CAST({value.sql} AS TIME) <> TIME '00:00'", reason)
    return conversions.cast(flow, value, type)


def completed(flow: Flow, value: Expr, column: Settings) -> Expr:
    """A `converted` value after the column's remaining rules."""
    name = column["name"]
    if "trim" in column and value.type.kind == "text":
        value = call(flow, TRIMS[column["trim"]], value)
    if "default" in column:
        with within("default"):
            value = or_default(flow, value, column["default"], fixed_scale="scale" in column)
    if value.type.kind == "text" and ("min_length" in column or "max_length" in column):
        value = value.shared(flow)
        if least := column.get("min_length"):
            reason = _("“%(name)s” needs at least %(limit)s characters.", name=name, limit=least)
            value = value.failing(f"length({value.sql}) < {least}", reason)
        if (most := column.get("max_length")) is not None:
            reason = _("“%(name)s” holds at most %(limit)s characters.", name=name, limit=most)
            value = value.failing(f"length({value.sql}) > {most}", reason)
    if column.get("required"):
        value = value.shared(flow)
        missing = f"coalesce({value.sql}, '') = ''" if value.type.kind == "text" else f"{value.sql} IS NULL"
        value = value.failing(missing, _("“%(name)s” is required, and the row has no value for it.", name=name))
    return value
