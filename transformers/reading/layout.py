"""Finding the table among a sheet's rows: titles above it, its header, and footnotes below it."""

import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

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
_LEADING_ROWS = 60
_VALUE = re.compile(r"[-+($€£]*\d[\d.,:/' T+%)€Z-]*")
_NOTE = re.compile(
    r"[_=*`-]{3,}$|[*†#©※]+ ?\w.* |\(?\d\) .|\(\d+ rows?"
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
    "first_row": schema.field(
        "integer",
        gettext_noop("First row of data"),
        gettext_noop("Set it to skip units or other rows below the header."),
        minimum=1,
        maximum=SAMPLE_ROWS,
        x_advanced=True,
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
    labels: list[Row]  # between the header and the data
    leading: list[Row]  # the first rows of data
    footer_rows: int | None
    headless: bool = False  # the first row was found to be data
    footnotes: list[Row] = field(default_factory=list)
    last: Cells = ()  # the last row of data, once it has been seen

    @property
    def rows_in_question(self) -> int:
        """How many of the last filled rows `body` needs to see to find the end of the table."""
        return (self.footer_rows or _MOST_FOOTNOTES) + 1

    @cached_property
    def margin(self) -> int:
        """How many empty columns lie to the left of the table."""
        empty = (
            at in self.unnamed and not any(filled(cells[at : at + 1]) for _number, cells in self.leading)
            for at in range(len(self.names))
        )
        return sum(itertools.takewhile(bool, empty)) if self.leading else 0

    def _indented(self, cells: Cells) -> Cells:
        return cells if filled(cells[: self.margin]) else cells[self.margin :]

    @property
    def starts_with_values(self) -> bool:
        """Whether the first column holds numbers or dates."""
        firsts = [self._indented(cells)[0] for _number, cells in self.leading[:20]]
        return 2 * sum(map(is_value, firsts)) >= len(firsts) > 1

    def notes(self) -> list[Message]:
        notes = [_("The first row looks like data, so the columns are named by position.")] * self.headless
        for rows, note in (
            (self.titles, _("Skipped above the header (rows: %(count)s, from row %(line)s): %(text)s")),
            (self.labels, _("Skipped below the header (rows: %(count)s, from row %(line)s): %(text)s")),
            (self.footnotes, _("Skipped below the table (rows: %(count)s, from row %(line)s): %(text)s")),
        ):
            if rows:
                text = " / ".join(" ".join(" ".join(cells).split()) for _number, cells in rows)
                notes.append(Message(note.template, {"count": len(rows), "line": rows[0][0], "text": shortened(text)}))
        return notes

    def may_be_footnote(self, cells: Cells) -> bool:
        cells = self._indented(cells)
        first = cells[0].strip() if cells else ""
        return (
            len(self.names) - self.margin > 1
            and not is_value(first)
            and (reach(cells) == 1 or bool(_NOTE.match(first)))
        )

    def body(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The data among the rows after the header. Empty rows are left out, and footnotes go to `footnotes`."""
        self.footnotes = []
        row = None
        for row in self._before_footnotes(rows) if self.footer_rows is None else self._before_footer(rows):
            yield row
        self.last = row[1] if row else ()

    def _before_footnotes(self, rows: Iterable[Row]) -> Iterator[Row]:
        held: list[Row] = []
        second = self.margin + 1
        for row in rows:
            cells = row[1]
            if len(cells) > second and not held and cells[second].strip() and not _NOTE.match(cells[second - 1]):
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

    def _before_footer(self, rows: Iterable[Row]) -> Iterator[Row]:
        last: deque[Row] = deque()
        for row in rows:
            if filled(row[1]):
                last.append(row)
                if len(last) > (self.footer_rows or 0):
                    yield last.popleft()
        self.footnotes = list(last)

    def _opens_footnotes(self, held: list[Row], at: int) -> bool:
        """A last row with one cell may just be short, so it takes a second sign to call it a footnote."""
        cells = self._indented(held[at][1])
        if not filled(cells):
            return False
        text, after_gap = cells[0].strip(), at > 0 and not filled(held[at - 1][1])
        if _NOTE.match(text):
            return after_gap or reach(cells) == 1 or len(cells) < len(self.names)
        prose = len(text.split()) > 2
        return (after_gap and (prose or self.starts_with_values)) or (prose and self.starts_with_values)


def find_layout(rows: Sequence[Row], settings: Settings, width: int = 0) -> Layout:
    """`rows` are the first of the sheet, empty ones included. `width` is that of all rows, if it is known."""
    used = [at for at, (_number, cells) in enumerate(rows) if filled(cells)]
    if not used:
        raise invalid(_("The file is empty: it has not even a header."), "path")
    given = settings.get("header_row")
    first = 0 if given == 0 else _header(rows, used) if given is None else _given_header(rows, given)
    headless = given is None and _is_data(rows[first][1], [rows[at][1] for at in used if at > first][:30])
    named = given != 0 and not headless
    below = first if not named else first + 1 if given else _after_header(rows, first)
    start = _given_start(rows, below, settings["first_row"]) if "first_row" in settings else below
    if named:
        headings = _headings([cells for _number, cells in rows[first:below]])
    else:
        last = len(rows[used[-1]][1])
        size = len if given == 0 else reach  # a file that is known to have no header may end in empty columns
        headings = [""] * (width or max((size(rows[at][1]) for at in used if at >= start), default=last))
    check_width(len(headings))
    return Layout(
        names=unique_names(headings),
        unnamed=frozenset(at for at, heading in enumerate(headings) if named and not heading),
        header_row=rows[first][0] if named else 0,
        start=start,
        titles=[rows[at] for at in used if at < first],
        labels=[rows[at] for at in used if below <= at < start],
        leading=[rows[at] for at in used if at >= start][:_LEADING_ROWS],
        footer_rows=settings.get("footer_rows"),
        headless=headless,
    )


def check_width(columns: int) -> None:
    if columns > limits.COLUMNS:
        raise invalid(_("A table can have at most %(limit)s columns.", limit=limits.COLUMNS), "path")


def _given_start(rows: Sequence[Row], below: int, number: int) -> int:
    if below and number <= rows[below - 1][0]:
        raise invalid(
            _("The data must start below the header, which ends in row %(number)s.", number=rows[below - 1][0]),
            "first_row",
        )
    return next((at for at, row in enumerate(rows) if row[0] >= number), len(rows))


def _is_data(cells: Cells, below: list[Cells]) -> bool:
    """Whether the row is like those below it. Years, counted-up numbers and dates over amounts can be headings."""

    def shapes(column: Iterable[str]) -> set[str]:
        return {
            re.sub(r"\d+", "0", cell.strip().lstrip("-")) if is_value(cell) else "" for cell in column if cell.strip()
        }

    values = {at: cell.strip() for at, cell in enumerate(cells) if is_value(cell)}
    if not (values and below):
        return False
    for at, cell in enumerate(cells):
        own, others = shapes([cell]), shapes(each[at] for each in below if at < len(each))
        if own and others and not own <= others and (at in values or "" not in others):
            return False
    whole = [int(value) for value in values.values() if value.isdecimal() and len(value) < 10]
    if len(whole) < len(values):
        return True
    counted = len(whole) > 1 and whole == list(range(whole[0], whole[0] + len(whole)))
    return 0 in values and not counted and not all(1900 <= each <= 2100 for each in whole)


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
