"""SQLite, whose columns only hint at a type: any of them can hold any value."""

from __future__ import annotations

import os
import re
import sqlite3
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import types
from ..messages import Message, _
from ..planning.parameters import Value
from ..problems import Cancelled
from ..types import Type
from . import database
from .database import Database, Refused
from .shapes import Field, Layout, Slot, Table, integer_bounds, sizes
from .statement import Statement

if TYPE_CHECKING:
    import pyarrow as pa

    from .staged import Staged

# By the first word of a declaration. SQLite's own rules, in `_affinity`, decide the rest.
_KINDS = {
    "boolean": "boolean",
    "bool": "boolean",
    "date": "date",
    "time": "time",
    "datetime": "datetime",
    "timestamp": "datetime",
    "timestamptz": "instant",
    "json": "json",
    "decimal": "decimal",
    "numeric": "decimal",
    "number": "decimal",
    "money": "decimal",
}
_AFFINITIES = {
    "int": "integer",
    "char|clob|text": "text",
    "blob": "bytes",
    "^(any)?$": "any",
    "real|floa|doub": "float",
}
_CLASSES = {type(None): 0, str: 1, int: 2, float: 3, bytes: 4}
_STORED_AS: dict[str, set[type]] = {  # any other type is stored as text
    "boolean": {int},
    "integer": {int},
    "float": {float},
    "decimal": {int, float, str},
    "json": {int, str},
}
_NUMBER = r"^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$"
_BECOMES_NUMBER = (_NUMBER, _("SQLite would turn this text into a number."))
_RESPELLED = (r"^(-?\d+[.eE].*|-?\d{19,}|-0)$", _("SQLite would turn this JSON into a number of its own spelling."))
_NAN = ("nan", _("SQLite would store null in place of NaN."))


class Sqlite(Database):
    errors = (sqlite3.Error,)
    quoted = re.compile(r"""'[^']*+'?|"[^"]*+"?|`[^`]*+`?|\[[^\]]*+\]?|(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))""")
    names_ignore_case = True
    # A column's own ON CONFLICT clause could otherwise drop or replace rows silently.
    insert_into = "INSERT OR ABORT INTO {table} ({columns})"
    update = "UPDATE OR ABORT"
    # With TEXT in its declaration, a column leaves digits alone that would otherwise become a float.
    declarations = {
        "text": "TEXT",
        "integer": "INTEGER",
        "decimal": "DECIMAL TEXT(38,{scale})",
        "float": "REAL",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "time": "TIME",
        "datetime": "DATETIME",
        "instant": "TIMESTAMPTZ",
        "json": "JSON TEXT",
    }

    def __init__(self, path: Path, *, writing: bool, may_be_new: bool) -> None:
        self.path = path = path.absolute()
        self.staged: Path | None = None  # a new file, until it is committed
        # Reading opens with `rw` too: `ro` cannot recover from a writer that was killed, and leaves WAL files behind.
        uri = f"{path.as_uri()}?mode=rw" if path.exists() else ":memory:"
        if not (writing or may_be_new or path.is_file()):
            raise Refused(_("There is no such file."))
        if writing and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            self.staged = path.with_name(f".{path.name[:50]}.{os.urandom(6).hex()}.part")
            uri = self.staged.as_uri()
        try:
            self.connection = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=database.CONNECT_SECONDS)
            self.connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            self.connection.set_authorizer(_authorize)
            # Python handles Ctrl-C only while its own code runs.
            self.connection.set_progress_handler(lambda: 0, 1_000_000)
            self.run("PRAGMA foreign_keys = on")
            # With the exclusive lock taken now, no reader can make the commit fail.
            self.run("BEGIN EXCLUSIVE" if writing else "BEGIN")
            self.run("SELECT count(*) FROM sqlite_master")
        except sqlite3.Error as error:
            raise Refused(self.explain(error)) from None

    def run(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql, values).fetchall()

    def interrupt(self) -> None:
        self.connection.interrupt()

    def close(self) -> None:
        self.connection.close()
        if self.staged:
            self.staged.unlink(missing_ok=True)

    def commit(self) -> None:
        super().commit()
        if self.staged:
            if self.path.exists():
                raise Refused(_("Another program made the database file while this run was loading."))
            self.staged.replace(self.path)

    def explain(self, error: Exception) -> Message:
        code = getattr(error, "sqlite_errorname", "")
        if code == "SQLITE_INTERRUPT":
            raise Cancelled from None
        known = {
            "SQLITE_BUSY": database.LOCKED,
            "SQLITE_NOTADB": _("The file is not a SQLite database, or it is encrypted."),
        }
        return known.get(code) or self.says(str(error))

    def tables(self) -> list[Table]:
        found = self.run("SELECT name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY name")
        return [Table("main", name) for (name,) in found if not name.startswith("sqlite_")]

    def new_table(self, label: str) -> Table:
        return Table("main", label)

    def identity(self) -> tuple[str, str]:
        return str(self.path), ""

    # Reading

    def describe(self, statement: Statement) -> list[Field]:
        code = self.quoted.sub(" ", statement.sql(" "))
        if not re.match(r"(?i)\s*(select|with|values)\b", code):
            raise Refused(database.ONLY_SELECT)
        # Python's driver does not tell declared types, but a view does. It also takes nothing but a SELECT.
        self.run("PRAGMA query_only = off")  # which an earlier fetch has set
        self.run(f"CREATE TEMPORARY VIEW stockpot_query AS {statement.sql('NULL')}")
        columns = self.run("SELECT name, type FROM pragma_table_info('stockpot_query', 'temp')")
        self.run("DROP VIEW temp.stockpot_query")
        return [Field(name, [*_hinted(declared), types.TEXT]) for name, declared in columns]

    def fetch(self, statement: Statement, fields: list[Field], limit: int | None) -> Generator[pa.Table]:
        """Adds each value's storage class in `k0`, `k1`…, and narrows the fields' types by them."""
        import pyarrow as pa

        from . import batches

        seen: list[set[type]] = [set() for _field in fields]

        def convert(columns: list[Any]) -> pa.Table:
            texts, classes = [], []
            for values, known in zip(columns, seen, strict=True):
                found = set(map(type, values)) - {type(None)}
                known |= found
                texts.append(_texts(values, found))
                if len(found) == 1:
                    classes.append(pa.repeat(pa.scalar(_CLASSES[found.pop()], pa.int8()), len(values)))
                else:
                    classes.append(pa.array([_CLASSES[type(value)] for value in values], pa.int8()))
            table = batches.text_table(texts)
            return pa.table([*table.columns, *classes], [*table.column_names, *(f"k{at}" for at in range(len(seen)))])

        self.run("PRAGMA query_only = on")
        cursor = self.connection.execute(statement.sql(self.placeholder), [_bound(each) for each in statement.values])
        yield from batches.fetched(cursor.fetchmany, convert, limit)
        for at, (field, column) in enumerate(zip(fields, cursor.description, strict=True)):
            field.name = column[0]
            _narrow(field, at, seen[at])

    def witnesses(self, statement: Statement, fields: list[Field]) -> Generator[pa.Table]:
        return self.fetch(statement, fields, None)  # any row can change any column's type

    # Writing

    def layout(self, table: Table) -> Layout:
        if self.run("SELECT 1 FROM sqlite_master WHERE type = 'view' AND name = ?", table.name):
            return Layout([], problem=database.not_a_table(table))
        columns = self.run(
            'SELECT name, type, "notnull", dflt_value, pk, hidden FROM pragma_table_xinfo(?)', table.name
        )
        keys = [declared.upper() for _name, declared, _filled, _default, key, _hidden in columns if key]
        slots = []
        for name, declared, filled, default, key, hidden in columns:
            counted = bool(key) and keys == ["INTEGER"]  # SQLite makes up a number in place of null
            slot = replace(self.slot(name, declared), nullable=not (filled or counted), generated=bool(hidden))
            slots.append(replace(slot, has_default=counted or default is not None))
        links = self.run(
            "SELECT child.name, parent.name, on_delete "
            "FROM sqlite_master AS child, pragma_foreign_key_list(child.name) AS link, sqlite_master AS parent "
            """WHERE child.type = 'table' AND parent.type = 'table' AND parent.name = link."table" COLLATE NOCASE"""
        )
        parents = [Table("main", parent) for child, parent, _action in links if child == table.name]
        followers = [
            Table("main", child)
            for child, parent, action in links
            if parent == table.name and action not in ("NO ACTION", "RESTRICT")
        ]
        return Layout(slots, parents, followers)

    def slot(self, name: str, declared: str) -> Slot:
        affinity = _affinity(declared)
        slot = Slot(name, declared, _kind(declared))
        if slot.kind == "integer":
            return replace(slot, places=0, bounds=integer_bounds(64))
        if slot.kind in ("float", "any"):
            return replace(slot, refusals=[_NAN])
        if slot.kind == "datetime":
            return replace(slot, keeps_offset=True)
        if slot.kind == "decimal":
            return replace(slot, binary=affinity != "text")
        if slot.kind == "json" and affinity != "text":
            return replace(slot, refusals=[_RESPELLED])
        return replace(slot, refusals=[_BECOMES_NUMBER]) if slot.kind == "other" else slot

    def insert(self, table: str, rows: Staged) -> None:
        taken = 0

        def followed() -> Iterator[Sequence[Any]]:
            nonlocal taken
            for batch in rows.batches():
                self.stop_if_cancelled()
                for row in batch:
                    taken += 1
                    yield row

        start = self.insert_into.format(table=table, columns=self.listed(rows.names))
        try:
            self.connection.executemany(f"{start} VALUES ({', '.join('?' * len(rows.names))})", followed())
        except (sqlite3.IntegrityError, sqlite3.DataError) as error:
            raise Refused(rows.blame(taken, self.explain(error))) from None


def _authorize(action: int, first: str | None, second: str | None, *_origin: str | None) -> int:
    """Denies what would tell the file's place, or run foreign code."""
    name = {sqlite3.SQLITE_PRAGMA: first, sqlite3.SQLITE_FUNCTION: second}.get(action) or ""
    denied = name.lower() in ("database_list", "load_extension", "fts3_tokenizer")
    return sqlite3.SQLITE_DENY if denied else sqlite3.SQLITE_OK


def _affinity(declared: str) -> str:
    """As in https://sqlite.org/datatype3.html#determination_of_column_affinity; `other` is its NUMERIC."""
    return next((kind for words, kind in _AFFINITIES.items() if re.search(words, declared.lower())), "other")


def _kind(declared: str) -> str:
    affinity = _affinity(declared)
    word = "timestamptz" if "with time zone" in declared.lower() else re.split(r"\W", declared.lower())[0]
    return _KINDS.get(word, affinity) if affinity in ("text", "other") else affinity


def _hinted(declared: str) -> list[Type]:
    kind = _kind(declared)
    if kind == "decimal":
        return [types.decimal(min(max([0, *sizes(declared)[1:]]), types.LARGEST_SCALE))]
    if kind in ("date", "datetime"):
        return [Type(kind), types.DATETIME, types.INSTANT]
    return [Type(kind)] if kind in types.KINDS else [types.BLANK]


def _narrow(field: Field, at: int, seen: set[type]) -> None:
    """Keep the hinted types that suit what is stored, and end with one that holds all of it."""
    if not seen:
        return
    hinted = [each for each in field.types if not each.blank and seen <= _STORED_AS.get(each.kind, {str})]
    if len(seen) == 1:
        stored = {int: types.INTEGER, float: types.FLOAT}.get(next(iter(seen)), types.TEXT)
        field.types = [*takewhile(lambda each: each != stored, hinted), stored]
    elif hinted and hinted[0] == types.JSON:
        field.types = [types.JSON, types.TEXT]
    else:
        field.types = [*hinted, *[types.FLOAT] * (seen == {int, float}), types.JSON]
        field.as_json = (
            f"CASE k{at} WHEN {_CLASSES[str]} THEN CAST(to_json(r{at}) AS VARCHAR) "
            f"""WHEN {_CLASSES[bytes]} THEN '{{"hex":"' || r{at}[3:] || '"}}' """
            f"ELSE replace(r{at}, 'inf', '9e999') END"
        )


def _texts(values: Sequence[Any], found: set[type]) -> Sequence[str | None] | pa.Array:
    import pyarrow as pa

    from .batches import hexadecimal

    if found == {int}:
        return pa.array(values, pa.int64()).cast(pa.large_string())
    if found <= {str}:
        return values
    if bytes in found:
        values = [hexadecimal(value) if isinstance(value, bytes) else value for value in values]
    return [None if value is None else str(value) for value in values]


def _bound(value: Value) -> Any:
    """SQLite has no decimals. Text would keep every digit, but compares as greater than any number."""
    if isinstance(value, Decimal) or (isinstance(value, int) and value.bit_length() > 63):
        return float(value) if Decimal(repr(float(value))) == value else str(value)
    return value
