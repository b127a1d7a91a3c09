"""A table's result in its scratch file: checked against the target's columns, and handed to the driver in batches."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import duck
from ..messages import Message, _, joined
from ..sql import any_of, file_literal, read_parquet
from ..types import as_text
from .database import POSITION, Database, Refused, at_row
from .fit import Fit

_MOST_CELLS = 200_000
_BATCH_BYTES = 4_000_000
_PROBED_AT_ONCE = 5_000


@dataclass
class Staged:
    connection: duck.Connection
    file: Path
    fits: Sequence[Fit]
    numbered: bool = False  # each row ends with its position

    @property
    def names(self) -> list[str]:
        return [each.slot.name for each in self.fits] + [POSITION] * self.numbered

    @property
    def _rows(self) -> str:
        return read_parquet(self.file, numbered=True)

    def check(self, database: Database) -> None:
        """Raises `Refused` for the first value that its column cannot hold."""
        for each, (row, value, reason) in filter(None, [self._first_fault(), *self._probe(database)]):
            column = _("In the database, “%(name)s” is %(type)s.", name=each.slot.name, type=each.slot.declared)
            shown = f"“{value}”" if value is not None and each.column.type.kind == "text" else value
            raise Refused(
                at_row(row, joined(reason, column) if each.slot.declared else reason, {each.column.name: shown})
            )

    def _first(self, condition: str, *values: str) -> int | None:
        found = self.connection.execute(f"SELECT min(file_row_number) FROM {self._rows} WHERE {condition}", values)
        position: int | None = found.fetchall()[0][0]
        return position

    def _first_fault(self) -> tuple[Fit, tuple[int, str | None, Message]] | None:
        faults = [(each, condition, reason) for each in self.fits for condition, reason in each.faults]
        if (
            not faults
            or (position := self._first(any_of(f"({condition})" for _fit, condition, _why in faults))) is None
        ):
            return None
        items = [f"{condition}, {as_text(each.column.id, each.column.type)}" for each, condition, _reason in faults]
        select = f"SELECT {', '.join(items)} FROM {self._rows} WHERE file_row_number = {position}"
        [row] = self.connection.execute(select).fetchall()
        at = row[::2].index(True)
        return faults[at][0], (position + 1, row[2 * at + 1], faults[at][2])

    def _probe(self, database: Database) -> Iterator[tuple[Fit, tuple[int, str | None, Message]]]:
        for each in (each for each in self.fits if each.slot.probe):
            text = f"CAST({each.value} AS VARCHAR)"
            for batch in self._batches(f"SELECT DISTINCT {text} FROM {self._rows}", _PROBED_AT_ONCE):
                if (value := database.first_changed(each.slot, batch.column(0).to_pylist())) is not None:
                    reason = _("The database would round, cut or respell the value.")
                    yield each, ((self._first(f"{text} = ?", value) or 0) + 1, value, reason)
                    return

    def blame(self, number: int, row: Sequence[Any], cause: Message) -> Message:
        """For a row that the database refused: with the values of the columns that it names, or else with all."""
        values = {each.slot.name: value for each, value in zip(self.fits, row, strict=False)}
        said = str(cause.values.get("cause", ""))
        named = {name: value for name, value in values.items() if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", said)}
        return at_row(number, cause, named or dict(list(values.items())[:10]))

    def _batches(self, select: str, size: int | None = None) -> Iterator[Any]:
        with self.connection.cursor() as cursor:
            yield from cursor.execute(select).to_arrow_reader(size or self._batch_rows()) or ()

    def _batch_rows(self) -> int:
        sizes = f"SELECT max(row_group_bytes / row_group_num_rows) FROM parquet_metadata({file_literal(self.file)})"
        widest = self.connection.execute(sizes).fetchall()[0][0] or 1
        return max(1, min(_MOST_CELLS // len(self.fits), int(_BATCH_BYTES / widest)))

    def batches(self) -> Iterator[Iterator[tuple[Any, ...]]]:
        items = [each.value for each in self.fits] + ["file_row_number + 1"] * self.numbered
        for batch in self._batches(f"SELECT {', '.join(items)} FROM {self._rows}"):
            yield zip(*(column.to_pylist() for column in batch.columns), strict=True)

    def tab_separated(self) -> Iterator[memoryview]:
        """In the text format of PostgreSQL's COPY, made while the server takes in the batch before."""
        items = [f"coalesce({_escaped(each)}, '\\N')" for each in self.fits] + ["file_row_number + 1"] * self.numbered
        line = "concat(" + ", '\t', ".join(items) + ", '\n')"
        for batch in self._batches(f"SELECT {line} FROM {self._rows}"):
            lines = batch.column(0)  # Arrow holds them end to end
            _validity, offsets, data = lines.buffers()
            ends = memoryview(offsets).cast("B").cast("i")
            yield memoryview(data).cast("B")[ends[lines.offset] : ends[lines.offset + len(lines)]]


def _escaped(fit: Fit) -> str:
    text = escaped = fit.column.id if fit.slot.kind == "bytes" else f"CAST({fit.value} AS VARCHAR)"
    if fit.plain:
        return text
    for character, escape in {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"}.items():
        escaped = f"replace({escaped}, '{character}', '{escape}')"
    return escaped
