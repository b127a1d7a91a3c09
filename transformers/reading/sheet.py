"""One sheet's table, stored as Parquet: each column's text cells as `r0`, `r1`…, and its other cells as `n0`, `n1`…"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..context import Context
from ..document import Settings
from . import workbook
from .cells import CellColumn, spelled
from .layout import SAMPLE_ROWS, Layout, Row, check_width, find_layout

_CELLS_PER_CHUNK = 100_000
_Numbered = tuple[int, list[Any]]


@dataclass
class Sheet:
    origin: str  # the name of the user's file
    name: str
    choices: list[str]  # the names of all the workbook's sheets
    file: Path
    layout: Layout


def read_sheet(context: Context, path: Path, settings: Settings, columns: dict[str, CellColumn]) -> Sheet:
    """`columns` gathers what is learnt about each column, by its name in small letters."""
    with workbook.opened(path) as book:
        choices = workbook.sheet_names(book)
        sheet = workbook.choose_sheet(book, settings.get("sheet"))
    check_width(sheet.width)
    # Empty rows at the top are included, so these are the numbers that the user sees.
    numbered = enumerate(sheet.iter_rows(preserve_errors=True, empty_as_none=True), 1)
    rows = itertools.islice(numbered, 0 if "header_row" in settings or not sheet.start else sheet.start[0], None)
    head = list(itertools.islice(rows, SAMPLE_ROWS + 1))
    layout = find_layout([_as_text(row) for row in head], settings, sheet.width)
    own = [columns.setdefault(name.casefold(), CellColumn()) for name in layout.names]
    nulls = [text.strip(" ") for text in settings.get("nulls", [])]

    file = context.scratch_file(".parquet")
    schema = pa.schema((f"{letter}{at}", pa.string()) for at in range(len(own)) for letter in "rn")
    with pq.ParquetWriter(file, schema, compression="none", use_dictionary=False, write_statistics=False) as writer:
        for chunk in _body(itertools.chain(head[layout.start :], rows), layout):
            cells = zip(*(cells for _number, cells in chunk), strict=True)
            pairs = (column.split(each, nulls) for column, each in zip(own, cells, strict=True))
            writer.write_batch(pa.record_batch([array for pair in pairs for array in pair], schema=schema))
    return Sheet(path.name, sheet.name, choices, file, layout)


def _as_text(row: _Numbered) -> Row:
    return row[0], [spelled(cell) for cell in row[1]]


def _has_content(row: _Numbered) -> bool:
    for cell in row[1]:  # noqa: SIM110 (a generator costs three times as much, on every row)
        if cell is not None and (type(cell) is not str or cell.strip()):
            return True
    return False


def _body(rows: Iterator[_Numbered], layout: Layout) -> Iterator[list[_Numbered]]:
    """The data in chunks. Only the last rows can be a footer, so only they are spelled out for the layout."""
    filled, held = filter(_has_content, rows), layout.rows_in_question
    pending = list(itertools.islice(filled, held))
    while more := list(itertools.islice(filled, max(_CELLS_PER_CHUNK // len(layout.names), 1))):
        pending += more
        yield pending[:-held]
        del pending[:-held]
    last: list[Row] = []
    for row in pending:
        if last and last[-1][0] < row[0] - 1:
            last.append((row[0] - 1, []))
        last.append(_as_text(row))
    if count := len(list(layout.body(last))):
        yield pending[:count]
