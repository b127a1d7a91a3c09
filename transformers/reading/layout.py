"""Finding the table among a sheet's rows: titles above it, its header, and footnotes below it."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from .. import limits, schema
from ..document import Settings
from ..messages import Message, _, gettext_noop, shortened
from ..problems import invalid
from ..types import unique_names

Cells = Sequence[str]
Row = tuple[int, Cells]  # the line or row number at which it starts, and its cells

SAMPLE_ROWS = 1_000
_MOST_TITLE_ROWS = 60
_MOST_FOOTNOTES = 300
_VALUE = re.compile(r"[-+($€£]*\d[\d.,:/' T+%)€Z-]*")
_NOTE = re.compile(
    r"[_=*-]{3,}$|[*†#©※]+ ?\w.* |\(?\d\) .|\(\d+ rows?"
    r"|(?:source|note|quelle|hinweis|stand|fuente|nota|出典|注)s?\s*[:：]"
    r"|(?:generated|exported|created|printed|copyright|end of) ",
    re.IGNORECASE,
)

SETTINGS = {
    "header_row": schema.field(
        "integer",
        gettext_noop("Header row"),
        gettext_noop("The line that names the columns, or 0 if there is none. It is detected if left out."),
        minimum=0,
        maximum=SAMPLE_ROWS,
    ),
    "footer_rows": schema.field(
        "integer",
        gettext_noop("Rows to skip at the end"),
        gettext_noop("Such as totals. If left out, only what looks like a footnote is skipped."),
        minimum=0,
        maximum=10_000,
    ),
}


def filled(cells: Cells) -> int:
    return sum(1 for cell in cells if cell.strip())


def reach(cells: Cells) -> int:
    """How many cells there are up to the last filled one."""
    return next((len(cells) - back for back, cell in enumerate(reversed(cells)) if cell.strip()), 0)


def is_value(cell: str) -> bool:
    """Whether it looks like a number, date or time, which a heading seldom does."""
    return _VALUE.fullmatch(cell.strip()) is not None


@dataclass
class Layout:
    names: list[str]
    unnamed: frozenset[int]
    header_row: int  # the number of the first header row, or 0
    start: int  # how many rows come before the data
    titles: list[Row]
    starts_with_values: bool  # the first column holds numbers or dates
    footer_rows: int | None
    footnotes: list[Row] = field(default_factory=list)

    def notes(self) -> list[Message]:
        notes = []
        for rows, note in (
            (self.titles, _("Skipped above the header (rows: %(count)s, from row %(line)s): %(text)s")),
            (self.footnotes, _("Skipped below the table (rows: %(count)s, from row %(line)s): %(text)s")),
        ):
            if rows:
                text = " / ".join(" ".join(" ".join(cells).split()) for _number, cells in rows)
                notes.append(Message(note.template, {"count": len(rows), "line": rows[0][0], "text": shortened(text)}))
        return notes

    def may_be_footnote(self, cells: Cells) -> bool:
        first = cells[0].strip() if cells else ""
        return len(self.names) > 1 and not is_value(first) and (reach(cells) == 1 or bool(_NOTE.match(first)))

    def body(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The data among the rows after the header. Empty rows are left out, and footnotes go to `footnotes`."""
        self.footnotes = []
        if self.footer_rows is not None:
            yield from self._before_footer(rows, self.footer_rows)
            return
        held: list[Row] = []
        for row in rows:
            cells = row[1]
            if len(cells) > 1 and cells[1] and not held and not _NOTE.match(cells[0]) and cells[1].strip():
                yield row
            elif not filled(cells) or (self.may_be_footnote(cells) and len(held) < _MOST_FOOTNOTES):
                held += [row] if filled(cells) or not held or filled(held[-1][1]) else []
            else:
                yield from (each for each in held if filled(each[1]))
                held = []
                yield row
        first = next((at for at in range(len(held)) if self._opens_footnotes(held, at)), len(held))
        yield from (each for each in held[:first] if filled(each[1]))
        self.footnotes = [each for each in held[first:] if filled(each[1])]

    def _before_footer(self, rows: Iterable[Row], count: int) -> Iterator[Row]:
        last: deque[Row] = deque()
        for row in rows:
            if filled(row[1]):
                last.append(row)
                if len(last) > count:
                    yield last.popleft()
        self.footnotes = list(last)

    def _opens_footnotes(self, held: list[Row], at: int) -> bool:
        """A last row with one cell may just be short, so it takes a second sign to call it a footnote."""
        cells = held[at][1]
        if not filled(cells):
            return False
        text, after_gap = cells[0].strip(), at > 0 and not filled(held[at - 1][1])
        if _NOTE.match(text):
            return after_gap or reach(cells) == 1 or len(cells) < len(self.names)
        prose = len(text.split()) > 2
        return (after_gap and (prose or self.starts_with_values)) or (prose and self.starts_with_values)


def find_layout(rows: Sequence[Row], settings: Settings) -> Layout:
    """`rows` are the first of the sheet, empty ones included."""
    used = [at for at, (_number, cells) in enumerate(rows) if filled(cells)]
    if not used:
        raise invalid(_("The file is empty: it has not even a header."), "path")
    given = settings.get("header_row")
    if given == 0:
        first = start = 0
        headings = [""] * max(reach(rows[at][1]) for at in used)
    else:
        first = _header(rows, used) if given is None else _given_header(rows, given)
        start = first + 1 if given else _after_header(rows, first)
        headings = _headings([cells for _number, cells in rows[first:start]])
    if len(headings) > limits.COLUMNS:
        message = _("A table can have at most %(limit)s columns.", limit=limits.COLUMNS)
        raise invalid(message, "path")
    leading = [rows[at][1][0] for at in used if at >= start][:20]
    return Layout(
        names=unique_names(headings),
        unnamed=frozenset(at for at, heading in enumerate(headings) if not heading and given != 0),
        header_row=0 if given == 0 else rows[first][0],
        start=start,
        titles=[rows[at] for at in used if at < first],
        starts_with_values=2 * sum(map(is_value, leading)) > len(leading),
        footer_rows=settings.get("footer_rows"),
    )


def _headings(rows: list[Cells]) -> list[str]:
    width = max(map(len, rows))
    return [
        " ".join(
            " ".join(cells[at] for cells in rows if at < len(cells)).replace("\ufeff", "").replace("\0", "").split()
        )
        for at in range(width)
    ]


def _given_header(rows: Sequence[Row], number: int) -> int:
    at = next((at for at, row in enumerate(rows) if row[0] == number and filled(row[1])), None)
    if at is None:
        raise invalid(_("Row %(number)s is empty, so it cannot be the header.", number=number), "header_row")
    return at


def _header(rows: Sequence[Row], used: list[int]) -> int:
    """The first row that is not a title. If that holds only values, nothing is skipped."""
    reaches = sorted(reach(rows[at][1]) for at in used[:200])
    width = reaches[min(len(reaches) * 3 // 4, len(reaches) - 1)]
    if len(used) <= _MOST_TITLE_ROWS and reaches.count(reaches[-1]) > 1 and width == 1:
        width = reaches[-1]  # more lines of title and footnotes than of table
    for position, at in enumerate(used[:_MOST_TITLE_ROWS]):
        cells, below = rows[at][1], [rows[each][1] for each in used[position + 1 : position + 30]]
        gap = at + 1 not in used[position : position + 2]
        if not below or not _is_title(cells, gap, below, width):
            if position and all(is_value(cell) for cell in cells if cell.strip()) and filled(rows[at - 1][1]):
                break
            return at
    return used[0]


def _is_title(cells: Cells, gap: bool, below: list[Cells], width: int) -> bool:
    if reach(cells) >= width:
        sparse = filled(cells) < width or width == 1
        return gap and len(below) > 1 and _heads_values(below[0], below[1:]) and (sparse or filled(below[0]) >= width)
    later = next((at for at, each in enumerate(below) if reach(each) >= width), None)
    if later is None:
        return False
    if filled(cells) == 1:
        return True
    # With several cells it may be a header above rows that are too long, so what follows must look like a better one.
    wordy = not any(map(is_value, below[later])) and filled(below[later]) >= width
    return _heads_values(below[later], below[later + 1 :]) or (wordy and (gap or 2 * filled(cells) <= width))


def _heads_values(cells: Cells, below: list[Cells]) -> bool:
    """Whether the row has only words, and one of them stands over a column of values."""
    if any(map(is_value, cells)):
        return False
    for at, cell in enumerate(cells):
        column = [each[at] for each in below if at < len(each) and each[at].strip()]
        if cell.strip() and 2 * sum(map(is_value, column)) > len(column):
            return True
    return False


def _after_header(rows: Sequence[Row], first: int) -> int:
    """A header over unnamed label columns may go on in the next rows, with units for instance."""
    end = first + 1
    while end < min(first + 5, len(rows) - 1) and not rows[first][1][0].strip():
        cells, below = rows[end][1], [each[1] for each in rows[end + 1 : end + 30]]
        if not filled(cells) or cells[0].strip() or not _heads_values(cells, below):
            break
        end += 1
    return end
