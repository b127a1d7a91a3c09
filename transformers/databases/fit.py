"""Whether a column may go into a table's column, and which of its values would not arrive unchanged."""

from dataclasses import dataclass, field, replace
from decimal import ROUND_DOWN, Decimal, localcontext

from .. import json_sql, types
from ..messages import Message, _, shortened
from ..problems import Invalid, invalid
from ..sql import literal, literals
from ..types import Column, Type, as_json, as_text
from .shapes import Slot, decimal_bounds, integer_bounds

_NUMBERS = ("integer", "decimal", "float")
# What each kind of slot takes. Text, JSON and SQLite's untyped columns take anything.
_TAKES = {
    "integer": (*_NUMBERS, "boolean"),
    "decimal": _NUMBERS,
    "float": _NUMBERS,
    "boolean": ("boolean", "integer"),
    "date": ("date", "datetime"),
    "time": ("time",),
    "datetime": ("date", "datetime"),
    "instant": ("date", "instant"),
    "bytes": ("text",),
    "other": ("text",),
}
_PERIOD = ("0001-01-01", "9999-12-31 23:59:59.999999")
_OUT_OF_RANGE = _("The value is outside the column's range.")
_TOO_PRECISE = _("The number has more digits than the column keeps. Round it first.")


@dataclass
class Fit:
    column: Column
    slot: Slot
    value: str = ""  # SQL for what is sent: text, an integer, a float or bytes
    plain: bool = True  # if it is text, it holds nothing that would need escaping
    faults: list[tuple[str, Message]] = field(default_factory=list)  # conditions that never throw, with their reasons

    def refuse(self, condition: str, reason: Message) -> None:
        self.faults.append((condition, reason))


def fit(column: Column, slot: Slot, utc_suffix: str) -> Fit:
    """Raises `Invalid` if the types do not go together."""
    if slot.for_text and column.type.kind == "text":
        slot = replace(slot.for_text, nullable=slot.nullable)
    found, have = Fit(column, slot), column.type
    kind = have.kind if slot.kind == "any" or (slot.keeps_offset and have.kind == "instant") else slot.kind
    if not slot.nullable:
        found.refuse(f"{column.id} IS NULL", _("The column does not take null."))
    if have.blank:
        found.value = "CAST(NULL AS VARCHAR)"
        return found
    if have.kind not in _TAKES.get(kind, types.KINDS):
        raise _mismatch(column, slot)
    if kind == "boolean" or (have.kind == "boolean" and kind == "integer"):
        found.value = f"CAST({column.id} AS BIGINT)"
        if have.kind == "integer":
            found.refuse(f"{column.id} NOT IN (0, 1)", _OUT_OF_RANGE)
    elif kind == "float":
        _float(found)
    elif kind in _NUMBERS:
        _exact_number(found, kind)
    elif kind in ("date", "time", "datetime", "instant"):
        _temporal(found, kind, utc_suffix)
    elif kind == "bytes":
        _bytes(found)
    else:
        _text(found, kind)
    if slot.kind != "any" or kind == "float":
        for pattern, reason in slot.refusals:
            found.refuse(f"regexp_matches(CAST({found.value} AS VARCHAR), {literal(pattern)})", reason)
    return found


def _mismatch(column: Column, slot: Slot) -> Invalid:
    message = _(
        "The column “%(name)s” is %(type)s here and %(declared)s in the database. Convert it to %(wanted)s first.",
        name=column.name,
        type=column.type.label,
        declared=slot.declared,
        wanted=types.LABELS.get(slot.kind, types.TEXT.label),
    )
    return invalid(message, "table")


def _float_keeps(id: str, have: Type, storage: str) -> tuple[str, str]:
    """The nearest float, and whether its shortest spelling is the number again."""
    nearest = f"TRY_CAST(CAST({id} AS VARCHAR) AS {storage})"
    return nearest, f"TRY_CAST(CAST({nearest} AS VARCHAR) AS {have.sql}) IS NOT DISTINCT FROM {id}"


def _float(found: Fit) -> None:
    id, have, slot = found.column.id, found.column.type, found.slot
    found.value = id
    if have.kind != "float" or slot.single:
        nearest, kept = _float_keeps(id, have, "FLOAT" if slot.single else "DOUBLE")
        if have.kind == "float":  # it may be one of 32 bits already
            kept += f" OR coalesce(CAST(TRY_CAST({id} AS FLOAT) AS DOUBLE) = {id}, false)"
        found.value = f"CAST({nearest} AS DOUBLE)"
        found.refuse(f"NOT ({kept})", _TOO_PRECISE)
    if slot.places is not None:
        found.refuse(f"NOT ({_as_decimal(id, slot.places)[1]})", _TOO_PRECISE)


def _as_decimal(id: str, places: int) -> tuple[str, str]:
    """A number as the decimal that it shows, and whether that is all of it."""
    value = f"TRY_CAST(CAST({id} AS VARCHAR) AS {types.decimal(min(places, types.LARGEST_SCALE)).sql})"
    return value, f"CAST(CAST({value} AS VARCHAR) AS DOUBLE) IS NOT DISTINCT FROM CAST(CAST({id} AS VARCHAR) AS DOUBLE)"


def _exact_number(found: Fit, kind: str) -> None:
    value, have, slot = found.column.id, found.column.type, found.slot
    if have.kind == "float":
        found.refuse(f"NOT isfinite({value})", _OUT_OF_RANGE)
        if slot.places is None:
            found.value = value if slot.binary else as_text(value, have)
            return
        have = types.decimal(min(max(slot.places, 0), types.LARGEST_SCALE))
        value, kept = _as_decimal(value, have.scale)
        found.refuse(f"{value} IS NULL AND {found.column.id} IS NOT NULL", _OUT_OF_RANGE)
        found.refuse(f"NOT ({kept})", _TOO_PRECISE)
    text = as_text(value, have)
    if slot.places is not None and slot.places < have.scale:
        surplus = rf"\.\d{{{max(slot.places, 0)}}}0*[1-9]"
        if slot.places < 0:  # such a column of PostgreSQL's rounds to tens or hundreds
            surplus += rf"|[1-9]0{{0,{-slot.places - 1}}}(\.|$)"
        found.refuse(f"regexp_matches({text}, {literal(surplus)})", _TOO_PRECISE)
    if slot.bounds:
        _within(found, value, have, slot.bounds)
    if have.kind == "integer":
        found.value = value
    elif slot.binary and not have.scale:
        _within(found, value, have, integer_bounds(64))
        found.value = f"TRY_CAST({value} AS BIGINT)"
    elif slot.binary:
        found.value, kept = _float_keeps(value, have, "DOUBLE")
        # SQLite turns a whole float into an integer, which past 2⁵³ has other digits than the float showed.
        found.refuse(f"NOT ({kept}) OR abs({found.value}) > {2**53}", _TOO_PRECISE)
    elif kind == "integer":
        unsigned = bool(slot.bounds and slot.bounds[1] >= 2**63)
        found.value = f"TRY_CAST({value} AS {'UBIGINT' if unsigned else 'BIGINT'})"
    else:
        found.value = text


def _within(found: Fit, value: str, have: Type, bounds: tuple[Decimal, Decimal]) -> None:
    """Each bound is compared in the value's own type, so that nothing overflows or passes through a float."""
    own = integer_bounds(64) if have.kind == "integer" else decimal_bounds(types.DIGITS, have.scale)
    for bound, reach, beyond in zip(bounds, own, "<>", strict=True):
        if (bound > reach) if beyond == "<" else (bound < reach):
            with localcontext(prec=2 * types.DIGITS):
                nearest = bound.quantize(Decimal(1).scaleb(-have.scale), ROUND_DOWN)
            found.refuse(f"{value} {beyond} CAST('{nearest:f}' AS {have.sql})", _OUT_OF_RANGE)


def _temporal(found: Fit, kind: str, utc_suffix: str) -> None:
    id, have, slot = found.column.id, found.column.type, found.slot
    if kind != "time":
        first, last = (f"CAST(TIMESTAMP '{each}' AS {have.sql})" for each in _PERIOD)
        found.refuse(f"{id} NOT BETWEEN {first} AND {last}", _OUT_OF_RANGE)
    if kind == "date" and have.kind != "date":
        found.refuse(f"date_trunc('day', {id}) <> {id}", _("The column holds no time of day."))
    if slot.places is not None and slot.places < 6 and have.kind != "date":
        reason = _("The value has a finer fraction of a second than the column keeps.")
        found.refuse(f"microsecond({id}) % {10 ** (6 - slot.places)} <> 0", reason)
    found.value = f"CAST(TRY_CAST({id} AS {Type(kind).sql}) AS VARCHAR)"
    if kind == "instant":
        found.value = f"({found.value} || '{utc_suffix}')"


def _bytes(found: Fit) -> None:
    id, slot = found.column.id, found.slot
    is_hex = rf"regexp_full_match({id}, '\\x([0-9a-fA-F]{{2}})*')"
    found.refuse(f"NOT {is_hex}", _("The column holds bytes, which are written as \\x and pairs of hex digits."))
    found.value, found.plain = f"CASE WHEN {is_hex} THEN unhex({id}[3:]) END", False
    if slot.size is not None:
        reason = _("The column would cut or pad these bytes to %(limit)s.", limit=slot.size)
        found.refuse(f"strlen({id}) {'<>' if slot.padded else '>'} {2 + 2 * slot.size}", reason)


def _text(found: Fit, kind: str) -> None:
    id, have, slot = found.column.id, found.column.type, found.slot
    found.value = text = as_json(id, have) if kind == "json" and have.kind != "text" else as_text(id, have)
    found.plain = have.kind not in ("text", "json")
    if kind == "json" and have.kind == "text":
        found.refuse(f"NOT {json_sql.is_valid(id)}", _("The text is not valid JSON."))
    if slot.characters is not None:
        reason = _("The column holds at most %(limit)s characters.", limit=slot.characters)
        found.refuse(f"strlen({text}) > {slot.characters} AND length({text}) > {slot.characters}", reason)
    if slot.size is not None:
        found.refuse(f"strlen({text}) > {slot.size}", _("The column holds at most %(limit)s bytes.", limit=slot.size))
    if slot.padded:
        lost = f"ends_with({text}, ' ')" + f" AND length({text}) < {slot.characters}" * slot.shows_padding
        found.refuse(lost, _("The column does not keep trailing spaces."))
    if have.kind == "text" and not slot.takes_nul:
        found.refuse(f"contains({id}, chr(0))", _("The database cannot store a null character."))
    if slot.choices:
        reason = _("The column takes only: %(names)s.", names=shortened(", ".join(slot.choices)))
        found.refuse(f"{text} NOT IN ({literals(slot.choices)})", reason)
    if slot.spelling:
        reason = _("The column cannot hold the value as it is written.")
        found.refuse(f"(NOT regexp_full_match({text}, {literal(slot.spelling)}) OR ends_with({text}, ','))", reason)


def keyed(found: Fit) -> Fit:
    """The same for a column that identifies its row."""
    return replace(found, faults=[(f"{found.column.id} IS NULL", _("A key cannot be null.")), *found.faults])
