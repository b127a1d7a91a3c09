"""The records of one JSON or NDJSON file, and how much of it must be looked at in Python."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from .. import duck
from ..context import GLIMPSE_ROWS, Context
from ..document import Settings
from ..messages import Message, gettext_noop
from ..types import Type
from . import text_files
from .json_cells import Record, depth, write_cells
from .json_in_place import InPlace

ENCODING = text_files.ENCODING | {
    "description": gettext_noop("UTF-8, UTF-16 and UTF-32 are detected. Any other must be named."),
    "x-advanced": True,
}
SAMPLE_RECORDS = 4_000
_SAMPLE_BYTES = 2_000_000
GLIMPSE_BYTES = 8_000_000
_STRAYS_PER_PASS, _MOST_PASSES = 2_000, 6
_SLOW_SHARE = 0.2


@dataclass
class Records:
    read: Callable[[], Iterator[Record]]
    as_lines: Callable[[], Path] | None = None  # gives a plain UTF-8 file with one record on each line
    origin: str = ""  # the name of the user's file
    unit: str = "record"  # what a record's number counts
    partial: bool = False
    notes: list[Message] = field(default_factory=list)
    detected: Settings = field(default_factory=dict)
    options: dict[str, list[str]] = field(default_factory=dict)


def encoding_of(path: Path, settings: Settings) -> str:
    if "encoding" in settings:
        return text_files.codec(settings["encoding"])
    with text_files.open_bytes(path) as file:
        return json.detect_encoding(file.read(4)).removesuffix("-sig")


def line_records(context: Context, path: Path, encoding: str) -> Records:
    def read() -> Iterator[Record]:
        with text_files.open_text(path, encoding) as file:
            for number, line in enumerate(text_files.lines(file), 1):
                if not line.isspace():
                    yield number, line.encode()

    def as_lines() -> Path:
        return text_files.in_utf8(context, path, encoding)

    return Records(read, as_lines, path.name, "line", detected={"encoding": encoding})


class Survey:
    """`cells` holds all of a file's records or, while DuckDB can read the rest in place, those that set its types."""

    def __init__(self, context: Context, records: Records) -> None:
        self.context, self.records = context, records
        self.in_place: InPlace | None = None
        self._passes, self._searched = 0, False
        glimpse, reader = context.purpose == "glimpse", records.read()
        most, room = (GLIMPSE_ROWS, GLIMPSE_BYTES) if glimpse else (SAMPLE_RECORDS, _SAMPLE_BYTES)
        self._sample: list[Record] = []
        for record in islice(reader, most):
            self._sample.append(record)
            if (room := room - len(record[1])) < 0:
                break
        more = next(reader, None) is not None
        self.partial = records.partial or (glimpse and more)
        needs_more = more and not glimpse
        self._is_sample = needs_more and records.as_lines is not None
        self.cells = write_cells(context, records.read() if needs_more and not self._is_sample else self._sample)

    def settle(self, types: Mapping[str, Type]) -> bool:
        """Whether the file can be read with these types for its keys. If not, `cells` now holds more to judge by."""
        if not self._is_sample:
            return True
        strays = self._strays(types)
        if strays == []:
            self.context.guessed |= not self.context.careful
            return True
        self.in_place = None
        self._passes += 1
        self._sample += strays or []
        self._is_sample = strays is not None
        self.cells = write_cells(self.context, self._sample if self._is_sample else self.records.read())
        return False

    def _strays(self, types: Mapping[str, Type]) -> list[Record] | None:
        """Lines that the types do not cover, or None if the file is not to be read in place."""
        if not self.records.as_lines or self.cells.faulty or self._passes >= _MOST_PASSES:
            return None
        nested = any(type.kind == "json" for type in types.values())
        levels = max(depth(text) for _number, text in self._sample) if nested else 0
        in_place = InPlace(self.records.as_lines(), types, levels)
        if not in_place.possible:
            return None
        if in_place == self.in_place:
            return []
        self.in_place, database = in_place, self.context.database
        try:
            share = database.execute(in_place.slow_share(min(len(self._sample), 200))).fetchall()[0][0]
            if share > _SLOW_SHARE:
                return None
            if not self.context.careful and (self._searched or not self.context.searching):
                return []
            found = database.execute(in_place.strays(_STRAYS_PER_PASS, thorough=self.context.careful)).fetchall()
        except duck.BadInput:  # mixed line ends, a long line, or bytes that are not UTF-8
            return None
        self._searched = len(found) < _STRAYS_PER_PASS  # so the pass went through the whole file
        strays = [(0, line.encode()) for (line,) in found]
        return None if set(strays) & set(self._sample) else strays
