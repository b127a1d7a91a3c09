"""JSON records as a table of cells, each holding its value's JSON text just as it was written."""

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw

from .. import limits
from ..context import Context
from ..messages import _
from ..sql import read_csv
from .by_name import too_many_columns

Record = tuple[int, bytes]  # its line or number, and its text
VALUE = "value"  # the key under which a record that is not an object is kept
FAULTS = {
    "syntax": _("This is not valid JSON."),
    "twice": _("The record has the same key twice, so one of the values would be lost."),
    "deep": _("The record is nested more than %(limit)s levels deep.", limit=limits.JSON_DEPTH),
}
_SEPARATOR = b"\x1f"  # valid JSON cannot hold it unescaped
_STRINGS = re.compile(rb'"[^"]*+"')
_FILLING = bytes(set(range(256)) - set(b'"[]{}'))
_USUAL_LINE = 100_000  # DuckDB's parallel reader gives up on lines that fill much of its buffer
_LAYOUTS_KEPT = 5_000
_decode = msgspec.json.Decoder(dict[str, Raw]).decode


class _Key:
    """Equal only to itself, so that a dict keeps every use of a repeated key."""

    def __init__(self, _type: type, name: str) -> None:
        self.name = name


_decode_with_repeats = msgspec.json.Decoder(dict[_Key, Raw], dec_hook=_Key).decode


def members(text: bytes | Raw) -> list[tuple[str, Raw]]:
    """An object's keys and values, repeated keys included."""
    return [(key.name, value) for key, value in _decode_with_repeats(text).items()]


def depth(text: bytes) -> int:
    # Two quotes in a row change nothing about what lies inside a string, and few strings hold a bracket.
    marks = text.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _FILLING).replace(b'""', b"")
    return max(itertools.accumulate(1 if each in b"[{" else -1 for each in _STRINGS.sub(b"", marks)), default=0)


def is_too_deep(text: bytes) -> bool:
    return text.count(b"[") + text.count(b"{") > limits.JSON_DEPTH and depth(text) > limits.JSON_DEPTH


@dataclass
class Cells:
    file: Path
    keys: dict[str, int] = field(default_factory=dict)  # with their positions, in order of first appearance
    count: int = 0
    faulty: bool = False
    longest: int = 0

    def relation(self) -> str:
        """`r0`, `r1`… are null where the key is null or missing. For a faulty record `x0` is [fault, place, text]."""
        ids, line = ["x0", *(f"r{position}" for position in self.keys.values())], max(self.longest + 16, _USUAL_LINE)
        options = (
            f"delim='{_SEPARATOR.decode()}', quote='', escape='', new_line='\\n', nullstr=['', 'null'], "
            f"null_padding=true, parallel={line == _USUAL_LINE}"
        )
        return read_csv(self.file, ids, options, line_bytes=line)


def write_cells(context: Context, records: Iterable[Record]) -> Cells:
    cells = Cells(context.scratch_file(".cells"))
    layouts: dict[tuple[str, ...], _Layout] = {}
    compact, join = msgspec.json.format, _SEPARATOR.join
    with cells.file.open("wb", buffering=1 << 20) as file:
        for number, given in records:
            fault = row = None
            try:
                text = compact(given, indent=-1)
                record: dict[str, Any] = _decode(text) if text[:1] == b"{" else {} if text == b"null" else {VALUE: text}
            except msgspec.DecodeError:
                fault = "syntax"
            except RecursionError:
                fault = "deep"
            else:
                keys, values = tuple(record), join(record.values())
                layout = layouts.get(keys)
                if is_too_deep(text):
                    fault = "deep"
                elif not (layout and len(text) == len(values) + layout.frame) and _repeats_a_key(text, len(keys)):
                    fault = "twice"
                else:
                    if layout is None:
                        if len(layouts) > _LAYOUTS_KEPT:
                            layouts.clear()
                        layout = layouts[keys] = _layout(keys, cells.keys)
                    values = join(layout.arrange((*record.values(), b""))) if layout.arrange else values
                    row = b"null\x1f%b\n" % values if keys else b"null\n"
            if row is None:
                row = msgspec.json.encode([fault, number, given.decode().rstrip("\r\n")]) + b"\n"
                cells.faulty = True
            file.write(row)
            cells.count += 1
            if len(row) > cells.longest:
                cells.longest = len(row)
    return cells


def _repeats_a_key(text: bytes, distinct: int) -> bool:
    return text[:1] == b"{" and len(_decode_with_repeats(text)) > distinct


@dataclass(frozen=True)
class _Layout:
    """What records with the same keys in the same order have in common."""

    frame: int  # how much longer than its joined values a compact record is, unless it repeats or escapes a key
    arrange: Callable[[Sequence[Any]], Sequence[Any]] | None  # from its values and an empty cell to the row


def _layout(keys: tuple[str, ...], known: dict[str, int]) -> _Layout:
    own = {known.setdefault(key, len(known)): position for position, key in enumerate(keys)}
    if len(known) > limits.COLUMNS:
        raise too_many_columns()
    frame = sum(len(msgspec.json.encode(key)) + 1 for key in keys) + 2
    if list(own) == list(range(len(own))):
        return _Layout(frame, None)
    return _Layout(frame, itemgetter(*(own.get(at, len(own)) for at in range(max(own) + 1))))
