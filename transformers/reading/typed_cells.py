"""Giving types to sheets. A cell says what it is, so nothing is guessed: text stays text unless a type is pinned."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from ..context import Context
from ..document import Settings
from ..rows import Reading, Rows
from ..sql import read_parquet
from ..types import BLANK, LARGEST_SCALE, TEXT, Column, Type, decimal
from . import doubts, spellings
from .advice import advise
from .cells import CellColumn
from .files import notes_by_file, united_names, unnamed_in
from .sheet import Sheet
from .typed_text import TextTable, pins_of, typed


def combined(context: Context, sheets: Sequence[Sheet], seen: dict[str, CellColumn], settings: Settings) -> Rows:
    """The sheets one after the other, with their columns matched by name."""
    layouts = [sheet.layout for sheet in sheets]
    names, positions = united_names(layouts)
    unnamed = unnamed_in(layouts, positions)
    cells = [seen[name.casefold()] for name in names]
    pins = pins_of(names, settings)
    selects = []
    for sheet, own in zip(sheets, positions, strict=True):
        items = [
            f"{'CAST(NULL AS VARCHAR)' if at is None else f'{letter}{at}'} AS {letter}{to}"
            for to, at in enumerate(own)
            for letter in "rn"
        ]
        selects.append(f"SELECT {', '.join(items)} FROM {read_parquet(sheet.file)}")

    # The text cells are read as in a CSV file, and then the others fill the gaps.
    passed = [f"n{position}" for position in range(len(names))]
    table = TextTable(" UNION ALL ".join(selects), names, list(zip_longest(*(each.texts for each in cells))), passed)
    rows = typed(context, table, {"columns": {name: pins.get(name.casefold(), "text") for name in names}})
    selected, columns, originals = [], [], []
    for position, (column, original) in enumerate(zip(rows.columns, rows.originals or [], strict=True)):
        found, value, pin = cells[position], passed[position], pins.get(column.name.casefold())
        if position in unnamed and not (found.texts or found.value_type or pin):
            continue
        type, sql = _pinned(column, value, found, pin) if pin else _unpinned(column, value, found)
        selected.append(f"{sql} AS {column.id}")
        columns.append(replace(column, type=type))
        if original.id != column.id:
            selected.append(f"coalesce({original.id}, {value}) AS {original.id}")
        originals.append(columns[-1] if original.id == column.id else original)
        if not pin:
            rows.readings[column.name] = _reading(column.name, found, type, settings)

    rows.relation = f"SELECT {', '.join(selected)} FROM ({rows.relation})"
    rows.columns, rows.originals = columns, originals
    rows.files = [str(sheet.file) for sheet in sheets]
    rows.notes = notes_by_file([(sheet.origin, sheet.layout.notes()) for sheet in sheets])
    advise(rows, layouts[0])
    return rows


def _unpinned(column: Column, value: str, cells: CellColumn) -> tuple[Type, str]:
    if cells.texts or cells.value_type == TEXT:
        return TEXT, f"coalesce({column.id}, {value})"
    if cells.value_type is None:
        return BLANK, "CAST(NULL AS VARCHAR)"
    if cells.value_type.kind == "decimal" and cells.largest < 10 ** (18 - cells.places):
        value = f"CAST({value} AS DECIMAL(18,{cells.places}))"  # DuckDB parses these several times as fast
    return cells.value_type, f"CAST({value} AS {cells.value_type.sql})"


def _pinned(column: Column, value: str, cells: CellColumn, pin: Settings) -> tuple[Type, str]:
    """A pinned format describes the text cells, and numbers such as 20240131 that stand for dates."""
    type = column.type
    if type.kind == "text":
        return TEXT, f"coalesce({column.id}, {value})"
    if type.kind == "decimal" and "scale" not in pin:
        type = decimal(max(type.scale, min(cells.places, LARGEST_SCALE)))
    other = spellings.standard(type.kind, asked=True).read(value, type, spare_zeros=True)
    if type.is_moment and "format" in pin:
        other += f", {spellings.named(type.kind, pin['format']).read(value, type)}"
    return type, f"coalesce(TRY_CAST({column.id} AS {type.sql}), {other})"


def _reading(name: str, cells: CellColumn, type: Type, settings: Settings) -> Reading:
    if type != TEXT:
        return Reading()
    return doubts.explain_cells(name, list(cells.texts), cells.value_type, list(cells.values), settings)
