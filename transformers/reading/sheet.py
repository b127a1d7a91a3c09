"""One sheet's table, stored as Parquet: each column's text cells as `r0`, `r1`…, and its other cells as `n0`, `n1`…"""

import itertools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ..context import Context
from ..document import Settings
from .cells import CellColumn, spelled
from .layout import SAMPLE_ROWS, Layout, Row, check_width, find_layout
from .workbook import Loaded

_CELLS_PER_CHUNK = 100_000


@dataclass
class Sheet:
    origin: str  # the name of the user's file
    name: str
    choices: list[str]  # the names of all the workbook's sheets
    file: Path
    layout: Layout


def read_sheet(context: Context, loaded: Loaded, settings: Settings, columns: dict[str, CellColumn]) -> Sheet:
    """`columns` gathers what is learnt about each column, by its name in small letters."""
    sheet = loaded.sheet
    check_width(sheet.width)
    # Empty rows at the top are included, so rows have the numbers that the user sees.
    skipped = 0 if "header_row" in settings or not sheet.start else sheet.start[0]
    rows = itertools.islice(sheet.iter_rows(preserve_errors=True, empty_as_none=True), skipped, None)
    head = list(itertools.islice(rows, SAMPLE_ROWS + 1))
    layout = find_layout([_as_text(*row) for row in enumerate(head, skipped + 1)], settings, sheet.width)
    own = [columns.setdefault(name.casefold(), CellColumn()) for name in layout.names]
    nulls = [text.strip(" ") for text in settings.get("nulls", [])]

    file = context.scratch_file(".parquet")
    schema = pa.schema((f"{letter}{at}", pa.string()) for at in range(len(own)) for letter in "rn")
    with (
        pq.ParquetWriter(file, schema, compression="none", use_dictionary=False, write_statistics=False) as writer,
        ThreadPoolExecutor(1) as pool,  # writes one chunk while the next is made
    ):
        writing = pool.submit(lambda: None)
        for cells in _body(itertools.chain(head[layout.start :], rows), skipped + layout.start + 1, layout):
            pairs = (column.split(each, nulls) for column, each in zip(own, cells, strict=True))
            batch = pa.record_batch([array for pair in pairs for array in pair], schema=schema)
            writing.result()
            writing = pool.submit(writer.write_batch, batch)
        writing.result()
    return Sheet(loaded.origin, sheet.name, loaded.choices, file, layout)


def _as_text(number: int, cells: list[Any]) -> Row:
    return number, [spelled(cell) for cell in cells]


def _blank_rows(cells: list[Any], width: int) -> set[int]:
    """Their positions. Most rows are ruled out by their first cell."""
    starts: Sequence[int] = range(0, len(cells), width)
    for at in range(width):
        starts = [
            start for start in starts if (cell := cells[start + at]) is None or (type(cell) is str and not cell.strip())
        ]
    return {start // width for start in starts}


def _filled(rows: Iterator[list[Any]], number: int, width: int) -> Iterator[tuple[Sequence[int], list[Any]]]:
    """Chunks of the rows that have content: their numbers, and their cells end to end.

    A list kept for each row would keep the garbage collector busy, and is slower to turn into columns.
    """
    while cells := list(itertools.chain.from_iterable(itertools.islice(rows, max(_CELLS_PER_CHUNK // width, 1)))):
        count = len(cells) // width
        if blank := _blank_rows(cells, width):
            kept = [at for at in range(count) if at not in blank]
            filled = itertools.chain.from_iterable(cells[at * width : (at + 1) * width] for at in kept)
            yield [number + at for at in kept], list(filled)
        else:
            yield range(number, number + count), cells
        number += count


def _body(rows: Iterator[list[Any]], first_number: int, layout: Layout) -> Iterator[Iterator[list[Any]]]:
    """The data in chunks of columns. Only the last rows can be a footer, so only they are spelled for the layout."""
    width = len(layout.names)
    numbers: list[int] = []
    pending: list[Any] = []

    def columns(count: int) -> Iterator[list[Any]]:
        return (pending[at : count * width : width] for at in range(width))

    for more_numbers, more in _filled(rows, first_number, width):
        numbers += more_numbers
        pending += more
        if (count := len(numbers) - layout.rows_in_question) > 0:
            yield columns(count)
            del numbers[:count], pending[: count * width]
    last: list[Row] = []
    for at, number in enumerate(numbers):
        if last and last[-1][0] < number - 1:
            last.append((number - 1, []))
        last.append(_as_text(number, pending[at * width : (at + 1) * width]))
    if count := len(list(layout.body(last))):
        yield columns(count)
