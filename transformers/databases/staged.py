"""A table's result in its scratch file: checked against the target's columns, and handed to the driver in batches."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import duck
from ..messages import Message, _, joined
from ..sql import any_of, literal, read_parquet
from ..types import as_text
from ..writing.writer import copy_statement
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

    @property
    def _values(self) -> str:
        return f"SELECT {', '.join(each.value for each in self.fits)} FROM {self._rows}"

    def copy(self, rows: str) -> str:
        """The statement that writes the file, with the bytes of each row's text in `weight`."""
        columns = {each.column.id: each.column for each in self.fits}  # two columns can share an id
        texts = [f"coalesce(strlen({id}), 0)" for id, each in columns.items() if each.type.kind in ("text", "json")]
        select = f"SELECT {', '.join(columns)}, {' + '.join(texts) or 0} AS weight FROM {rows}"
        return copy_statement(select, self.file, duck.scratch_options(len(columns)))

    def probe(self, database: Database) -> None:
        """Raises `Refused` for a value that only the server can tell it would change."""
        for each in (each for each in self.fits if each.slot.probe):
            text = f"CAST({each.value} AS VARCHAR)"
            for batch in self._query(f"SELECT DISTINCT {text} FROM {self._rows}", _PROBED_AT_ONCE):
                if (value := database.first_changed(each.slot, batch.column(0).to_pylist())) is not None:
                    reason = _("The database would round, cut or respell the value.")
                    raise self._refusal([(each, f"{text} = {literal(value)}", reason)])

    def _refusal(self, faults: Sequence[tuple[Fit, str, Message]]) -> Refused:
        """For the first row that meets one of the conditions."""
        items = [f"{condition}, {as_text(each.column.id, each.column.type)}" for each, condition, _reason in faults]
        select = f"SELECT file_row_number + 1, {', '.join(items)} FROM {self._rows} WHERE {_any(faults)} LIMIT 1"
        [(row, *found)] = self.connection.execute(select).fetchall()
        at = found[::2].index(True)
        (each, _condition, reason), value = faults[at], found[2 * at + 1]
        if declared := each.slot.declared:
            reason = joined(reason, _("In the database, “%(name)s” is %(type)s.", name=each.slot.name, type=declared))
        if value is not None and each.column.type.kind == "text":  # so that spaces show
            value = f"“{value}”"
        return Refused(at_row(row, reason, {each.column.name: value}))

    def blame(self, number: int, cause: Message) -> Message:
        """For a row that the database refused: with the values of the columns that it names, or else with all."""
        [row] = self.connection.execute(f"{self._values} WHERE file_row_number = {number - 1}").fetchall()
        values = {each.slot.name: value for each, value in zip(self.fits, row, strict=True)}
        said = str(cause.values.get("cause", ""))
        named = {name: value for name, value in values.items() if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", said)}
        return at_row(number, cause, named or dict(list(values.items())[:10]))

    def _query(self, select: str, size: int) -> Iterator[Any]:
        with self.connection.cursor() as cursor:
            yield from cursor.sql(select).to_arrow_reader(size) or ()

    def _and_position(self, items: Iterable[str]) -> list[str]:
        return [*items, *["file_row_number + 1"] * self.numbered]

    def _checked(self, items: Sequence[str]) -> Iterator[list[Any]]:
        """Batches of Arrow columns. Raises `Refused` in place of one with a value that its column cannot hold."""
        sizes = f"SELECT max(mean) FROM (SELECT avg(weight) AS mean FROM {self._rows} GROUP BY file_row_number // 1024)"
        widest = self.connection.execute(sizes).fetchall()[0][0] or 1
        size = max(1, min(_MOST_CELLS // len(self.fits), int(_BATCH_BYTES / widest)))
        faults = [(each, condition, reason) for each in self.fits for condition, reason in each.faults]
        for batch in self._query(f"SELECT {_any(faults)}, {', '.join(items)} FROM {self._rows}", size):
            faulty, *columns = batch.columns
            if faulty.true_count:
                raise self._refusal(faults)
            yield columns

    def batches(self) -> Iterator[Iterator[tuple[Any, ...]]]:
        for columns in self._checked(self._and_position(each.value for each in self.fits)):
            yield zip(*(column.to_pylist() for column in columns), strict=True)

    def tab_separated(self) -> Iterator[memoryview]:
        """In the text format of PostgreSQL's COPY, made while the server takes in the batch before."""
        items = self._and_position(f"coalesce({_escaped(each)}, '\\N')" for each in self.fits)
        for [lines] in self._checked(["concat(" + ", '\t', ".join(items) + ", '\n')"]):
            _validity, offsets, data = lines.buffers()  # Arrow holds the lines end to end
            ends = memoryview(offsets).cast("B").cast("i")
            yield memoryview(data).cast("B")[ends[lines.offset] : ends[lines.offset + len(lines)]]

    def as_mysql_values(self) -> Iterator[list[str]]:
        """Each row as it stands after VALUES, for a session in utf8mb4 in which a backslash escapes."""
        stored = [type.id for type in self.connection.sql(self._values).types]
        items = self._and_position(f"coalesce({each}, 'NULL')" for each in map(_mysql_literal, self.fits, stored))
        for [rows] in self._checked(["concat('(', " + ", ',', ".join(items) + ", ')')"]):
            yield rows.to_pylist()


def _any(faults: Sequence[tuple[Fit, str, Message]]) -> str:
    return any_of(f"({condition})" for _fit, condition, _reason in faults)


def _escaped(fit: Fit) -> str:
    text = escaped = fit.column.id if fit.slot.kind == "bytes" else f"CAST({fit.value} AS VARCHAR)"
    if fit.plain:
        return text
    for character, escape in {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"}.items():
        escaped = f"replace({escaped}, '{character}', '{escape}')"
    return escaped


def _mysql_literal(fit: Fit, stored: str) -> str:
    text, quote = f"CAST({fit.value} AS VARCHAR)", literal("'")
    if stored == "blob":
        return f"'X' || {quote} || hex({fit.value}) || {quote}"
    if stored == "double":  # without an exponent it would be a decimal
        return f"CASE WHEN contains({text}, 'e') THEN {text} ELSE {text} || 'e0' END"
    if stored in ("bigint", "ubigint") or fit.slot.kind == "decimal":  # which takes only numbers
        return text
    for character in () if fit.plain else "\\'":
        text = f"replace({text}, {literal(character)}, {literal(character * 2)})"
    return f"{quote} || {text} || {quote}"
