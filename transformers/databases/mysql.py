"""Reading and loading MySQL and MariaDB."""

from __future__ import annotations

import os
import re
from bisect import bisect
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import pymysql
from pymysql.constants import ER, FIELD_TYPE

from ..messages import _
from ..types import Type
from . import database, mysql_types
from .database import POSITION, Database, Refused
from .mysql_session import ASKED_FOR_FILE, UNFINISHED, MysqlSession
from .shapes import Field, Layout, Slot, Table
from .statement import Statement

if TYPE_CHECKING:
    import pyarrow as pa

    from .staged import Staged

_STATEMENT_CHARACTERS = 250_000
_KEY_CHARACTERS = 760  # InnoDB indexes 3072 bytes, and a character takes four


class Mysql(MysqlSession):
    # Reading

    def _prepare(self, statement: Statement) -> None:
        self.run("PREPARE stockpot FROM %s", statement.sql(self.placeholder))

    def _execute(self, statement: Statement, limit: int | None) -> Any:
        """A streaming cursor. The driver only pastes values into SQL, so they are bound through variables."""
        self._prepare(statement)
        for number, value in enumerate(statement.values):
            self.run(f"SET @p{number} = %s", value)
        self.run(f"SET sql_select_limit = {2**64 - 1 if limit is None else limit}")
        cursor = self.connection.cursor(pymysql.cursors.SSCursor)
        variables = ", ".join(f"@p{number}" for number in range(len(statement.values)))
        try:
            cursor.execute(f"EXECUTE stockpot USING {variables}" if variables else "EXECUTE stockpot")
        except RuntimeError:
            raise Refused(ASKED_FOR_FILE) from None
        return cursor

    def describe(self, statement: Statement) -> list[Field]:
        try:
            self._prepare(statement)
        except pymysql.Error as error:
            if error.args[0] not in (ER.UNSUPPORTED_PS, 1792):  # the latter: not in a read-only transaction
                raise
            raise Refused(database.ONLY_SELECT) from None
        try:  # only a SELECT without INTO can also stand inside another
            self._prepare(statement.between("SELECT EXISTS (", ")"))
        except pymysql.Error:
            raise Refused(database.ONLY_SELECT) from None
        with self._execute(self._unlimited(statement), 0) as cursor:
            self._described = cursor._result.fields
        self.run(f"SET sql_select_limit = {2**64 - 1}")
        origins = [Table(each.db.decode(), each.org_table) for each in self._described]
        marks = {table: self._marks(table) for table in set(origins) if table.name}
        return [
            mysql_types.field(each, marks.get(table, {}).get(each.org_name, ""))
            for each, table in zip(self._described, origins, strict=True)
        ]

    def _unlimited(self, statement: Statement) -> Statement:
        """Without a final LIMIT of its own, which would outrank `sql_select_limit`."""
        sql = statement.sql("\0")
        code = self.quoted.sub(lambda found: (" " if found["comment"] else "'") * len(found[0]), sql)
        limit = re.search(r"(?i)\blimit\s+[\d\0]+(\s*(,|offset)\s*[\d\0]+)?\s*$", code)
        pieces = (sql[: limit.start()] if limit else sql).split("\0")
        return Statement(tuple(pieces), statement.values[: len(pieces) - 1])

    def _with_whole_floats(self, statement: Statement) -> Statement:
        """The server spells a FLOAT with only six digits, so those are fetched as DOUBLE."""
        codes = [each.type_code for each in self._described]
        if FIELD_TYPE.FLOAT not in codes:
            return statement
        # An inner ORDER BY counts only beside a LIMIT. Adding one fails if there is one already.
        with suppress(pymysql.ProgrammingError):
            self._prepare(limited := statement.between("", f"LIMIT {2**64 - 1}"))
            statement = limited
        items = [f"c{at} + 0e0" if code == FIELD_TYPE.FLOAT else f"c{at}" for at, code in enumerate(codes)]
        return statement.wrapped(", ".join(items), len(codes))

    def fetch(self, statement: Statement, fields: list[Field], limit: int | None) -> Generator[pa.Table]:
        import pyarrow as pa

        from . import batches, mysql_rows

        def text(described: Any, cells: pa.Array) -> Any:
            if described.type_code == FIELD_TYPE.FLOAT:
                return cells.cast(pa.string()).cast(pa.float64()).cast(pa.float32()).cast(pa.large_string())
            if mysql_types.is_bytes(described):
                spell = _number if described.type_code == FIELD_TYPE.BIT else batches.hexadecimal
                return [None if cell is None else spell(cell) for cell in cells.to_pylist()]
            try:
                return cells.cast(pa.large_string())
            except pa.ArrowInvalid:  # the server stores halves of surrogate pairs
                message = _("The column “%(name)s” holds bytes that are not UTF-8 text.", name=described.name)
                raise Refused(message) from None

        def convert(rows: list[bytes]) -> pa.Table:
            columns = mysql_rows.columns(rows, len(self._described))
            return batches.text_table([text(*each) for each in zip(self._described, columns, strict=True)])

        cursor = self._execute(self._with_whole_floats(statement), limit)
        try:
            yield from map(convert, mysql_rows.in_batches(cursor._result, limit))
        finally:
            # Otherwise the driver would read all remaining rows before it lets go of the cursor.
            cursor._result.unbuffered_active = False
            cursor.connection = None

    # Writing

    def layout(self, table: Table) -> Layout:
        where, names = "table_schema = %s AND table_name = %s", (table.schema, table.name)
        engines = "information_schema.tables LEFT JOIN information_schema.engines USING (engine)"
        [(engine, transactions), *_rest] = self.run(f"SELECT engine, transactions FROM {engines} WHERE {where}", *names)
        if engine is None:
            return Layout([], problem=database.not_a_table(table))
        if transactions != "YES":
            message = _(
                "“%(name)s” uses the engine %(engine)s, which cannot undo a failed load. Change it to InnoDB.",
                name=table.label,
                engine=engine,
            )
            return Layout([], problem=message)
        marks = self._marks(table)
        slots = [
            replace(
                mysql_types.slot(name, declared, marks[name]),
                nullable=nullable == "YES",
                has_default=default is not None or "auto_increment" in extra,
                generated=bool(re.search("(VIRTUAL|STORED) GENERATED", extra)),
            )
            for name, declared, nullable, default, extra in self.run(
                "SELECT column_name, column_type, is_nullable, column_default, extra FROM information_schema.columns "
                f"WHERE {where} ORDER BY ordinal_position",
                *names,
            )
        ]
        links = "FROM information_schema.referential_constraints WHERE"
        parent, child = "unique_constraint_schema, referenced_table_name", "constraint_schema, table_name"
        parents = self.run(f"SELECT {parent} {links} ({child}) = (%s, %s)", *names)
        followers = self.run(
            f"SELECT {child} {links} ({parent}) = (%s, %s) AND delete_rule NOT IN ('RESTRICT', 'NO ACTION')", *names
        )
        return Layout(slots, [Table(*each) for each in parents], [Table(*each) for each in followers])

    def slot(self, name: str, declared: str) -> Slot:
        marked = next((kind for comment, kind in mysql_types.MARKS.items() if comment in declared), "")
        return mysql_types.slot(name, declared, marked)

    def declaration(self, type: Type, key_count: int) -> str:
        if type.kind == "text" and key_count:
            return f"varchar({_KEY_CHARACTERS // key_count})"
        return super().declaration(type if self.is_mariadb else replace(type, scale=min(type.scale, 30)), key_count)

    def begin(self, new_tables: dict[Table, str]) -> None:
        """Making a table commits, so a new one is loaded under another name, and renamed after the commit."""
        # Under these collations, text is equal only if it is the same.
        collation = "utf8mb4_nopad_bin" if self.is_mariadb else "utf8mb4_0900_bin"
        for table, definition in new_tables.items():
            self._sweep(table.schema)
            first, second = (Table(table.schema, UNFINISHED + os.urandom(8).hex()) for _name in range(2))
            self.run("DO get_lock(%s, 0), get_lock(%s, 0)", first.name, second.name)
            self._unfinished[table] = first
            self.run(f"CREATE TABLE {self.qualified(first)} {definition} ENGINE=InnoDB COLLATE={collation}")
            # Without the right to rename, the run must fail now and not after the commit.
            self.run(f"RENAME TABLE {self.qualified(first)} TO {self.qualified(second)}")
            self._unfinished[table] = second
        self.run("START TRANSACTION")

    def _sweep(self, schema: str) -> None:
        """Drop what killed runs left. A living run holds a lock of its table's name."""
        for (name,) in self.run(
            "SELECT table_name FROM information_schema.tables "
            "WHERE table_schema = %s AND table_name REGEXP %s AND is_free_lock(left(table_name, 64))",
            schema,
            f"^{UNFINISHED}[0-9a-f]{{16}}$",
        ):
            self.run(f"DROP TABLE IF EXISTS {self.qualified(Table(schema, name))}")

    def insert(self, table: str, rows: Staged) -> None:
        start, done = f"INSERT INTO {table} ({self.listed(rows.names)}) VALUES ", 0
        for group in _statement_groups(rows.as_mysql_values()):
            self.stop_if_cancelled()
            try:
                self.run(start + ",".join(group))
            except pymysql.Error as error:
                if error.args[0] in (ER.LOCK_DEADLOCK, ER.LOCK_WAIT_TIMEOUT, ER.QUERY_INTERRUPTED):
                    raise
                self._find_culprit(start, group, done, rows)
                raise
            done += len(group)

    def _find_culprit(self, start: str, group: list[str], done: int, rows: Staged) -> None:
        """A failed statement is undone as a whole, so its rows can be tried again one by one."""
        self.connection.ping(reconnect=False)
        for number, spelled in enumerate(group, done + 1):
            try:
                self.run(start + spelled)
            except pymysql.Error as error:
                raise Refused(rows.blame(number, self.explain(error))) from None

    def make_temporary(self, name: str, table: str, slots: Sequence[Slot], keys: Sequence[str]) -> None:
        """With an index, since without one on either side a join takes quadratic time."""
        longest = _KEY_CHARACTERS // len(keys)
        parts = [
            self.quote(slot.name) + f"({min(longest, slot.characters or slot.size or longest)})" * is_long
            for slot in slots
            if slot.name in keys
            for is_long in [bool(re.match(r"\w*(char|text|binary|blob)\b", slot.declared))]
        ]
        self.run(
            f"CREATE TEMPORARY TABLE {name} ({POSITION} bigint PRIMARY KEY, INDEX ({', '.join(parts)})) ENGINE=InnoDB "
            f"SELECT {self.listed(slot.name for slot in slots)}, 0 AS {POSITION} FROM {table} LIMIT 0"
        )

    def merge(self, table: str, given: str, names: Sequence[str], keys: Sequence[str], updated: Sequence[str]) -> None:
        """ON DUPLICATE KEY would also overwrite a row that only shares some other unique value."""
        joined = f"{given} AS given JOIN {table} AS kept ON {self.same_key(keys)}"
        if updated:
            changes = ", ".join(f"kept.{name} = given.{name}" for name in map(self.quote, updated))
            self.run(f"UPDATE {joined} SET {changes}")
        self.run(f"UPDATE {joined} SET given.{POSITION} = -abs(given.{POSITION})")
        columns = self.listed(names)
        self.run(
            f"INSERT INTO {table} ({columns}) SELECT {columns} FROM {given} WHERE {POSITION} > 0 ORDER BY {POSITION}"
        )

    def prepare_commit(self) -> None:
        for table in set(self._unfinished) & set(self.tables()):
            raise Refused(_("Another program made the table “%(name)s” during this run.", name=table.label))

    def commit(self) -> None:
        if self._unfinished:
            # RENAME commits first, so once the server has this statement nothing depends on our staying alive.
            moves = [f"{self.qualified(table)} TO {Database.qualified(self, table)}" for table in self._unfinished]
            self.run(f"RENAME TABLE {', '.join(moves)}")
            self._unfinished = {}
        super().commit()


def _number(bits: bytes) -> str:
    return str(int.from_bytes(bits))


def _statement_groups(batches: Iterable[list[str]]) -> Iterator[list[str]]:
    for rows in batches:
        ends, first = [0, *accumulate(map(len, rows))], 0
        while first < len(rows):
            last = bisect(ends, ends[first] + _STATEMENT_CHARACTERS)
            yield rows[first:last]
            first = last
