"""Pinned types for sources whose values have types already. A pinned value is read from its text, as in a CSV file."""

from dataclasses import replace

from ..context import Context
from ..document import Settings
from ..rows import ROW_NUMBER, Rows
from ..sql import ids_in
from ..types import Type
from . import typed_text
from .spellings import NUMBER_FORMATS

SETTING = typed_text.SETTINGS["columns"]
_SAMPLE_ROWS = 1_000


def is_met(pin: Settings, type: Type) -> bool:
    return not type.blank and pin["type"] == type.kind and pin.get("scale", type.scale) == type.scale


def for_numbers(pin: Settings) -> Settings:
    """The pin of a column that holds text beside true numbers, whose point is never a thousands separator."""
    return {"format": "1234.56"} | pin if Type(pin["type"]).is_number else pin


def number_text(text: str, pin: Settings) -> str:
    """SQL that respells a true number so that the pin can read it."""
    if pin["type"] in ("integer", "decimal"):
        plain = f"rtrim(rtrim(CAST(TRY_CAST({text} AS DECIMAL(38,20)) AS VARCHAR), '0'), '.')"
        digits = "trim(regexp_replace({}, '[eE].*|[^0-9]', '', 'g'), '0')"
        exact = f"regexp_matches({text}, '[eE]') AND {digits.format(plain)} = {digits.format(text)}"
        text = f"CASE WHEN {exact} THEN {plain} ELSE {text} END"
    comma = NUMBER_FORMATS.get(pin.get("format", ""), ".")[0] == ","
    return f"replace({text}, '.', ',')" if comma else text


def with_pins(context: Context, rows: Rows, pins: dict[int, Settings]) -> Rows:
    """Convert the text columns at these positions. No id of `rows` may start with `c` or `r`."""
    pins = {position: pin for position, pin in pins.items() if pin["type"] != "text"}
    if not pins:
        return rows
    pinned = [rows.columns[position] for position in pins]
    originals = list(rows.originals or rows.columns)
    passed = {column.id for column in (*rows.columns, *originals)}
    passed.update([ROW_NUMBER] * rows.is_numbered)
    for fault in rows.faults:
        passed.update(ids_in(fault.condition), (column.id for column in fault.shown))
    texts = ", ".join(f"{column.id} AS r{at}" for at, column in enumerate(pinned))
    sample = context.database.execute(f"SELECT {texts} FROM ({rows.relation}) LIMIT {_SAMPLE_ROWS}").fetchall()
    names = [column.name for column in pinned]
    table = typed_text.TextTable(f"SELECT {texts}, * FROM ({rows.relation})", names, sample, passed=sorted(passed))
    read = typed_text.typed(context, table, {"columns": dict(zip(names, pins.values(), strict=True))})
    converted = dict(zip(pins, read.columns, strict=True))
    return replace(
        rows,
        relation=read.relation,
        columns=[converted.get(position, column) for position, column in enumerate(rows.columns)],
        originals=originals,
        faults=rows.faults + read.faults,
        readings=read.readings,
    )
