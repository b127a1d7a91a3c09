"""Rows of text cells as a relation, whatever file they came from."""

import csv
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..context import Context
from ..document import Settings
from ..messages import Message, _
from ..rows import Fault, Rows
from ..sql import literal, read_csv
from ..types import TEXT, Column
from .advice import advise
from .dialect import BadQuotes
from .files import notes_by_file, united_names, unnamed_in
from .layout import SAMPLE_ROWS, Cells, Layout, Row, reach
from .typed_text import TextTable, typed

_TOO_LONG, _BAD_QUOTES = "long", "quotes"
_FAULTS = {
    _TOO_LONG: _("The row has more cells than the header has columns."),
    _BAD_QUOTES: _("The row has text after a closing quote."),
}
_SEPARATOR, _QUOTE = "\x1f", "\x1e"  # of a rewritten file: hardly any cell holds them
_EXTRAS = ["x0", "x1", "x2"]  # for a faulty row: the fault, its line, and its text


@dataclass
class Grid:
    """One file's table, held in a regular CSV file that DuckDB reads."""

    origin: str  # the name of the user's file
    file: Path
    options: str  # for read_csv
    layout: Layout
    sample: Sequence[Cells]
    extras: bool = False
    notes: list[Message] = field(default_factory=list)
    detected: dict[str, Any] = field(default_factory=dict)
    partial: bool = False

    def relation(self) -> str:
        ids = [f"r{position}" for position in range(len(self.layout.names))]
        return read_csv(self.file, ids + _EXTRAS * self.extras, self.options)


def regularised(
    context: Context, origin: str, layout: Layout, rows: Iterable[Row], delimiter: str, most: int | None
) -> Grid:
    """Write the rows after the header as a regular file: short rows padded, long ones marked, footnotes left out."""
    file, width = context.scratch_file(".csv"), len(layout.names)
    sample: list[Cells] = []
    shorts = first_short = 0
    with file.open("w", encoding="utf-8", newline="") as out:
        write = csv.writer(out, delimiter=_SEPARATOR, quotechar=_QUOTE, lineterminator="\r\n").writerow
        no_fault = _SEPARATOR * len(_EXTRAS) + "\r\n"
        body = layout.body(rows)
        for number, cells in itertools.islice(body, most):
            if len(cells) != width or type(cells) is BadQuotes:
                if type(cells) is BadQuotes or reach(cells) > width:
                    fault = _BAD_QUOTES if type(cells) is BadQuotes else _TOO_LONG
                    write([*[""] * width, fault, number, delimiter.join(cells)])
                    continue
                if len(cells) < width and not layout.unnamed.issuperset(range(len(cells), width)):
                    shorts += 1
                    first_short = first_short or number
                cells = [*cells[:width], *[""] * (width - len(cells))]
            # Joining is four times as quick as the writer, which only a cell that needs quotes calls for.
            line = _SEPARATOR.join(cells)
            if "\n" in line or "\r" in line or _QUOTE in line or line.count(_SEPARATOR) >= width:
                write([*cells, "", "", ""])
            else:
                out.write(line + no_fault)
            if len(sample) < SAMPLE_ROWS:
                sample.append(cells)
    partial = next(body, None) is not None
    notes = layout.notes()
    if shorts:
        note = _("Short rows were filled up with empty cells (rows: %(count)s, the first in line %(line)s).")
        notes.append(Message(note.template, {"count": shorts, "line": first_short}))
    options = f"delim='{_SEPARATOR}', quote='{_QUOTE}', escape='{_QUOTE}', new_line='\\r\\n'"
    return Grid(origin, file, options, layout, sample, True, notes, partial=partial)


def combined(context: Context, grids: Sequence[Grid], settings: Settings) -> Rows:
    """The grids one after the other, with their columns matched by name and given types."""
    layouts = [grid.layout for grid in grids]
    names, all_positions = united_names(layouts)
    extras = _EXTRAS * any(grid.extras for grid in grids)
    selects = []
    sample: list[Cells] = []
    for grid, positions in zip(grids, all_positions, strict=True):
        items = [f"{'CAST(NULL AS VARCHAR)' if at is None else f'r{at}'} AS r{to}" for to, at in enumerate(positions)]
        if grid.extras:
            line = "x1" if len(grids) == 1 else f"x1 || ' (' || {literal(grid.origin)} || ')'"
            selects.append(f"SELECT {', '.join(items)}, x0, {line} AS x1, x2 FROM {grid.relation()}")
        else:
            items += [f"CAST(NULL AS VARCHAR) AS {id}" for id in extras]
            content = _has_content(len(grid.layout.names))
            selects.append(f"SELECT {', '.join(items)} FROM {grid.relation()} WHERE {content}")
        rows = grid.sample[: SAMPLE_ROWS // len(grids) + 1]
        sample += rows if grid is grids[0] else [["" if at is None else row[at] for at in positions] for row in rows]

    first = grids[0]
    table = TextTable(
        " UNION ALL ".join(selects),
        names,
        sample,
        passed=extras,
        unnamed=unnamed_in(layouts, all_positions),
        semicolons=first.detected.get("delimiter") == ";",
    )
    result = typed(context, table, settings)
    shown = (Column("line", TEXT, "x1"), Column("text", TEXT, "x2"))
    result.faults[:0] = [Fault(f"x0 = '{fault}'", reason, shown) for fault, reason in _FAULTS.items() if extras]
    result.files = [str(grid.file) for grid in grids]
    result.detected = first.detected | {"header_row": first.layout.header_row}
    result.partial = any(grid.partial for grid in grids)
    result.notes += notes_by_file([(grid.origin, grid.notes) for grid in grids])
    advise(result, first.layout)
    return result


def _has_content(width: int) -> str:
    """As in `Layout.body`, a row of nothing but white space is empty. The first cell nearly always decides."""
    cells = ", ".join(f"r{position}" for position in range(width))
    return rf"CASE WHEN r0 >= '!' AND r0 < chr(133) THEN true ELSE regexp_matches(concat({cells}), '[^\s\pZ]') END"
