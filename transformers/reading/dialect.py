"""How a delimited file separates and quotes its cells, and reading its rows that way."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from .. import limits
from ..document import Settings
from ..messages import _
from ..problems import invalid
from .layout import Row, is_value

DELIMITERS = ",;\t|"
_JUDGED_LINES = 120

csv.field_size_limit(limits.LINE_BYTES)


class BadQuotes(list[str]):
    """Stands for the cells of a row with text after a closing quote. Its only entry is the row's text."""


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    quote: str = '"'  # or none
    escape: str = ""  # by default a quote is doubled
    padded: bool = False  # a space follows each delimiter

    def rows(self, lines: Iterable[str], *, complete: bool = True) -> Iterator[Row]:
        """Unless the lines are `complete`, a quote that is still open at their end is no fault."""
        current: list[str] = []

        def remembered() -> Iterator[str]:
            for line in lines:
                current.append(line)
                # Only a backslash before a quote or a backslash escapes; Python's reader would drop any other.
                yield re.sub(r'(\\[\\"\'])|\\', lambda match: match[1] or "\\\\", line) if self.escape else line

        reader = csv.reader(
            remembered(),
            delimiter=self.delimiter,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape or None,
            skipinitialspace=self.padded,
            strict=True,
        )
        number = 1
        while True:
            try:
                for cells in reader:
                    yield number, cells
                    number += len(current)
                    current.clear()
                return
            except csv.Error as error:
                if "field limit" in str(error):
                    message = _(
                        "A cell from line %(line)s on is longer than %(limit)s characters. Is a quote left open?",
                        line=number,
                        limit=limits.LINE_BYTES,
                    )
                    raise invalid(message) from None
                if "expected after" not in str(error):
                    if complete:
                        raise invalid(_("A quote opens in line %(line)s and is never closed.", line=number)) from None
                    return
                yield number, BadQuotes(["".join(current).rstrip("\r\n")])
                number += len(current)
                current.clear()


def announced_delimiter(line: str) -> str | None:
    """Excel understands `sep=;` as a first line."""
    match = re.fullmatch(r'"?sep=(.)"?[,;\t]*\r?\n?', line, re.IGNORECASE)
    return match[1] if match else None


def find_dialect(lines: list[str], settings: Settings) -> Dialect:
    given = settings.get("delimiter") or announced_delimiter(lines[0] if lines else "")
    lines = lines[:_JUDGED_LINES]
    text = "".join(lines)
    delimiters = [given] if given else [each for each in DELIMITERS if each in text] or [","]
    quotes = [settings["quote"]] if "quote" in settings else ['"']
    if delimiters[0] in [*quotes, "\n", "\r"]:
        raise invalid(_("The separator cannot be a quote or a line break."), "delimiter")
    escapes = [settings["escape"]] if "escape" in settings else ["", "\\"] if '\\"' in text else [""]
    candidates = [Dialect(each, quotes[0], escape) for each in delimiters for escape in escapes]
    if "quote" not in settings:
        candidates += [Dialect(each, "'") for each in delimiters if _single_quoted(lines, each)]
        candidates += [Dialect("\t", "")] if "\t" in delimiters else []  # tab-separated files often have no quoting
    candidates = [_with_padding(each, lines) for each in candidates]
    best = max(candidates, key=lambda each: _score(each, lines))
    if given or not _one_column(best, lines):
        return best
    return replace(
        best, delimiter=next((each for each in DELIMITERS if each not in text), best.delimiter), padded=False
    )


def _single_quoted(lines: list[str], delimiter: str) -> bool:
    cell = re.compile(rf"(?:^|{re.escape(delimiter)})'(?:[^']|'')*'(?:{re.escape(delimiter)}|\s*$)")
    return 2 * sum(1 for line in lines if cell.search(line)) > len(lines) and bool(cell.search(lines[0]))


def _with_padding(dialect: Dialect, lines: list[str]) -> Dialect:
    """Padding shows in the header too, so that it is not mistaken for values that start with a space."""
    separated = [line for line in lines[:20] if dialect.delimiter in line]
    unquoted = [re.sub(r'"[^"]*"', '"', line) for line in separated]
    bare = re.compile(rf"{re.escape(dialect.delimiter)}[^ \"\r\n{re.escape(dialect.delimiter)}]")
    padded = any(f"{dialect.delimiter} " in line for line in unquoted[:1]) and not any(map(bare.search, unquoted))
    return replace(dialect, padded=padded and dialect.delimiter != " ")


def _score(dialect: Dialect, lines: list[str]) -> tuple[float, ...]:
    """More is better: the share of rows that have the usual number of cells, and then that the first is among them."""
    rows = [cells for _number, cells in dialect.rows(lines, complete=False) if cells]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return (0,)
    width, count = max(widths.items(), key=lambda item: (item[1], item[0]))
    first = next(cells for cells in rows if len(cells) == width)
    share = count / len(rows) * (0.5 if any(map(is_value, first)) and first is not rows[0] else 1)
    faulty = sum(isinstance(cells, BadQuotes) for cells in rows)
    unread = len(rows) < 2 < len(lines)
    return (round(share, 1) - unread, -faulty, dialect.quote == "'", dialect.quote != "", not dialect.padded, width)


def _one_column(dialect: Dialect, lines: list[str]) -> bool:
    """Whether the separator is rather part of some values. In `Price`, `1,5`, `2,75` the commas are decimal."""
    header, *rest = [line.strip() for line in lines if line.strip()] or [""]
    if dialect.delimiter in header:
        return False
    if dialect.delimiter != ",":
        return (
            not any(dialect.delimiter in one and dialect.delimiter in other for one, other in pairwise(rest))
            and len(rest) > 2
        )
    numbers = all(re.fullmatch(r"-?[\d.]+(?:,\d+)?", line) for line in rest)
    return numbers and 2 * sum("," in line for line in rest) > len(rest)
