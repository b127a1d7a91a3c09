"""One CSV file as a grid. DuckDB reads a regular file where it lies; any other is first rewritten."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from .. import duck
from ..context import GLIMPSE_ROWS, Context
from ..document import Settings
from ..messages import Message, _
from ..problems import Invalid
from ..sql import literal
from . import text_files
from .dialect import BadQuotes, Dialect, announced_delimiter, find_dialect
from .grid import Grid, regularised
from .layout import SAMPLE_ROWS, Layout, Row, filled, find_layout

_HEAD_CHARACTERS = 1 << 20
_TAIL_BYTES = 1 << 16
_GLIMPSE_MEGABYTES = 30


@dataclass
class _Head:
    encoding: str
    lines: list[str]
    dialect: Dialect
    rows: list[Row]
    layout: Layout
    complete: bool
    notes: list[Message]


def read_grid(context: Context, path: Path, settings: Settings) -> Grid:
    """Most files are regular UTF-8. DuckDB throws if one turns out not to be, and the run starts again."""
    grid = None if context.careful else _hoping_for_utf8(context, path, settings)
    if grid is None:
        key, glimpse = (path, repr(settings), context.purpose), context.purpose == "glimpse"
        head = context.remember((key, "head"), lambda: _read_head(path, _encoding(path, settings, glimpse), settings))
        grid = None if glimpse else _in_place(context, path, head)
        if grid is None or (context.careful and not context.remember((key, "regular"), partial(_reads, context, grid))):
            return context.remember((key, "rewritten"), lambda: _rewritten(context, path, head))
    context.guessed |= not context.careful
    return grid


def _hoping_for_utf8(context: Context, path: Path, settings: Settings) -> Grid | None:
    if "encoding" in settings or not text_files.may_be_utf8(path):
        return None
    try:
        return _in_place(context, path, _read_head(path, "utf-8", settings))
    except Invalid:
        return None


def _encoding(path: Path, settings: Settings, glimpse: bool) -> str:
    if "encoding" in settings:
        return text_files.codec(settings["encoding"])
    return text_files.detect_encoding(path, megabytes=_GLIMPSE_MEGABYTES if glimpse else None)


def _reads(context: Context, grid: Grid) -> bool:
    try:
        context.database.execute(f"SELECT count(COLUMNS(*)) FROM {grid.relation()}").fetchall()
    except duck.BadInput:
        return False
    return True


def _rewritten(context: Context, path: Path, head: _Head) -> Grid:
    most = GLIMPSE_ROWS if context.purpose == "glimpse" else None
    with text_files.open_text(path, head.encoding) as file:
        rows = itertools.islice(head.dialect.rows(text_files.lines(file)), head.layout.start, None)
        grid = regularised(context, path.name, head.layout, rows, head.dialect.delimiter, most)
    return replace(grid, notes=grid.notes + head.notes, detected=_detected(head))


def _read_head(path: Path, encoding: str, settings: Settings) -> _Head:
    lines, size = [], 0
    with text_files.open_text(path, encoding) as file:
        for line in text_files.lines(file):
            lines.append(line)
            size += len(line)
            if len(lines) > SAMPLE_ROWS or (size > _HEAD_CHARACTERS and len(lines) > settings.get("header_row", 60)):
                break
        complete = not file.read(1)
    dialect = find_dialect(lines, settings)
    rows = list(dialect.rows(lines, complete=complete))
    if rows and announced_delimiter(lines[0]):
        rows[0] = (1, [])
    assumed = "encoding" not in settings and not encoding.startswith("utf")
    notes = [_("The text was read as %(encoding)s.", encoding=encoding)] * assumed
    return _Head(encoding, lines, dialect, rows, find_layout(rows, settings), complete, notes)


def _looks_regular(head: _Head) -> bool:
    """Whether DuckDB's strict reader would see the first rows as Python's did."""
    start, width, dialect = head.layout.start, len(head.layout.names), head.dialect
    above = "".join(head.lines[:start])
    # A line break inside a cell may be of another kind, as it is in Excel's files.
    last_lines = [head.lines[number - 2] for number, _cells in head.rows[1:]] + head.lines[-1:] * head.complete
    spaced = (cell for _line, cells in head.rows for cell in cells if cell[:1] == " ")
    return (
        not (dialect.padded or dialect.escape or head.layout.footer_rows)
        and (dialect.delimiter + dialect.quote).isascii()
        and not any("\0" in line for line in head.lines[:5])
        and not (dialect.quote and any(cell.lstrip(" ").startswith(dialect.quote) for cell in spaced))
        and len({_line_end(line) for line in [head.lines[0], *last_lines]} - {""}) == 1
        and start < len(head.rows)
        and head.rows[start][0] == start + 1
        and (start <= 1 or not dialect.quote or dialect.quote not in above)
        and all(len(cells) in (0, width) and type(cells) is not BadQuotes for _line, cells in head.rows[start:])
    )


def _line_end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _ends_with_data(file: Path, head: _Head) -> bool:
    with file.open("rb") as stream:
        stream.seek(max(file.stat().st_size - _TAIL_BYTES, 0))
        lines = stream.read().decode(errors="replace").splitlines()
    rows = (
        cells
        for row in _from_the_end(lines, head.dialect.quote)
        for _line, cells in head.dialect.rows([row], complete=False)
    )
    last = next(filter(filled, (cells for _line, cells in reversed(head.rows)) if head.complete else rows), None)
    head.layout.last = last or ()
    return head.layout.footer_rows == 0 or (last is not None and not head.layout.may_be_footnote(last))


def _from_the_end(lines: list[str], quote: str) -> Iterator[str]:
    """The text of each row, the last first. A line with an odd number of quotes ends a cell that began above."""
    row = ""
    for line in reversed(lines):
        row = f"{line}\n{row}"
        if not (quote and row.count(quote) % 2):
            yield row
            row = ""
    yield lines[-1] if lines else ""


def _in_place(context: Context, path: Path, head: _Head) -> Grid | None:
    """The grid that DuckDB reads by itself, unless the file's start or end shows that it cannot."""
    if not _looks_regular(head):
        return None
    file = text_files.in_utf8(context, path, head.encoding)
    if not _ends_with_data(file, head):
        return None
    dialect, layout = head.dialect, head.layout
    line_end = _line_end(head.lines[0]).encode("unicode_escape").decode()
    options = (
        f"delim={literal(dialect.delimiter)}, quote={literal(dialect.quote)}, escape={literal(dialect.quote)}, "
        f"new_line='{line_end}', skip={layout.start}"
    )
    sample = [cells for _line, cells in head.rows[layout.start :] if cells]
    return Grid(path.name, file, options, layout, sample, notes=layout.notes() + head.notes, detected=_detected(head))


def _detected(head: _Head) -> dict[str, str]:
    return {"encoding": head.encoding, "delimiter": head.dialect.delimiter, "quote": head.dialect.quote}
