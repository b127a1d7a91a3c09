"""PostgreSQL, through psycopg."""

from __future__ import annotations

import logging
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import TextLoader

from .. import types
from ..messages import Message, _
from . import database
from .database import Database, Refused
from .shapes import Field, Layout, Slot, Table, decimal_slot, integer_bounds, sizes
from .statement import Statement

if TYPE_CHECKING:
    import pyarrow as pa

    from .staged import Staged

# Its warnings about a broken connection name the host and the user.
logging.getLogger("psycopg").setLevel(logging.ERROR)

_SESSION = f"""SET TimeZone = 'UTC'; SET DateStyle = 'ISO, YMD'; SET IntervalStyle = postgres; SET bytea_output = hex;
    SET extra_float_digits = 3; SET standard_conforming_strings = on; SET synchronize_seqscans = off;
    SET lock_timeout = '{database.LOCK_SECONDS}s'"""
_DEFAULTS = {
    "connect_timeout": database.CONNECT_SECONDS,
    "application_name": "Stockpot",
    # So that a server that vanishes is noticed within two minutes.
    "keepalives_idle": 30,
    "keepalives_interval": 10,
}
# libpq gives no code for a failure to connect, only text.
_CONNECT_FAILURES = {
    "timeout|timed out": database.TIMED_OUT,
    'authentication|password|pg_hba|role "|permission denied': database.DENIED,
    'database ".*" does not exist': database.NO_SUCH_DATABASE,
    "SSL|certificate": database.INSECURE,
    "too many|connection slots|the database system is": _("The database server is not taking connections now."),
}
_KINDS = {
    **dict.fromkeys(["smallint", "integer", "bigint"], "integer"),
    **dict.fromkeys(["real", "double precision"], "float"),
    **dict.fromkeys(["text", "character varying", "character", "bpchar", "name", "citext"], "text"),
    **dict.fromkeys(["json", "jsonb"], "json"),
    "numeric": "decimal",
    "boolean": "boolean",
    "date": "date",
    "time without time zone": "time",
    "timestamp without time zone": "datetime",
    "timestamp with time zone": "instant",
    "bytea": "bytes",
}
_BITS = {"smallint": 16, "integer": 32, "bigint": 64}
_LONGEST_NAME = 63
# A domain is followed down to the type that it is made from.
_COLUMNS = """
    WITH RECURSIVE found AS (
        SELECT attnum, attname, atttypid AS type, atttypmod AS modifier, attnotnull AS filled,
               atthasdef OR attidentity <> '' AS defaulted, attgenerated <> '' AS generated
        FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped
        UNION ALL
        SELECT attnum, attname, typbasetype, typtypmod, filled OR typnotnull, defaulted OR typdefault IS NOT NULL,
               generated
        FROM found JOIN pg_type ON oid = type WHERE typtype = 'd')
    SELECT attname, format_type(type, modifier), filled, defaulted, generated
    FROM found JOIN pg_type ON oid = type WHERE typtype <> 'd' ORDER BY attnum"""
_RELATED = """
    SELECT nspname, relname, pg_table_is_visible(c.oid)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE {} ORDER BY 3 DESC, 1, 2"""


class Postgres(Database):
    errors = (psycopg.Error,)
    quoted = re.compile(
        r"""(?<!\w)[eE]'(?:[^'\\]|\\.|'')*+'?|'[^']*+'?|"[^"]*+"?"""
        r"|(?<![\w$])\$(?P<tag>(?:[^\W\d]\w*)?)\$.*?(?:\$(?P=tag)\$|\Z)|(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))"
    )
    placeholder = "${number}"
    insert_into = "INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE"
    declarations = {
        "text": "text",
        "integer": "bigint",
        "decimal": "numeric(38,{scale})",
        "float": "double precision",
        "boolean": "boolean",
        "date": "date",
        "time": "time without time zone",
        "datetime": "timestamp without time zone",
        "instant": "timestamp with time zone",
        "json": "json",  # jsonb would reorder keys and respell numbers
    }

    def __init__(self, url: str, *, writing: bool) -> None:
        try:
            options: dict[str, Any] = _DEFAULTS | conninfo_to_dict(url) | {"client_encoding": "UTF8"}
            self.connection = psycopg.connect(**options, autocommit=True, cursor_factory=psycopg.RawCursor)
            self.connection.execute(_SESSION)
            self.connection.execute("BEGIN" if writing else "BEGIN READ ONLY")
        except (psycopg.ProgrammingError, ValueError):
            raise Refused(database.MALFORMED) from None
        except psycopg.Error as error:
            known = (message for words, message in _CONNECT_FAILURES.items() if re.search(words, str(error)))
            raise Refused(next(known, database.UNREACHABLE)) from None
        info = self.connection.info
        self.secrets = [info.password, info.user, info.host, info.hostaddr]

    def run(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        cursor = self.connection.execute(sql, values or None)
        return cursor.fetchall() if cursor.description else []

    def interrupt(self) -> None:
        with suppress(psycopg.Error):
            self.connection.cancel_safe(timeout=database.CONNECT_SECONDS)

    def close(self) -> None:
        self.connection.close()

    def explain(self, error: Exception) -> Message:
        assert isinstance(error, psycopg.Error)
        if isinstance(error, psycopg.errors.LockNotAvailable):
            return database.LOCKED
        if error.sqlstate is None:
            return database.LOST if self.connection.closed else self.says(str(error))
        found = error.diag
        cause = self.says(". ".join(filter(None, [found.message_primary, found.message_detail, found.message_hint])))
        if place := re.search(r"^COPY .*?, line (\d+)(?:, column (.*?): \"(.*)\")?", found.context or "", re.M | re.S):
            return database.at_row(int(place[1]), cause, {place[2]: place[3]} if place[2] else {})
        return cause

    def name_problem(self, name: str) -> Message | None:
        if len(name.encode()) > _LONGEST_NAME:
            return _("PostgreSQL would cut the name “%(name)s” to %(limit)s bytes.", name=name, limit=_LONGEST_NAME)
        return super().name_problem(name)

    def _tables(self, condition: str, *values: str) -> list[Table]:
        return [Table(*row) for row in self.run(_RELATED.format(condition), *values)]

    def tables(self) -> list[Table]:
        return self._tables("relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)'")

    def new_table(self, label: str) -> Table:
        schema, dot, name = label.partition(".")
        schema, name = (schema, name) if dot else (self.run("SELECT current_schema()")[0][0] or "", label)
        allowed = self.run("SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = $1", schema)
        if not allowed:
            raise Refused(_("There is no schema to make the table “%(name)s” in.", name=label))
        if not allowed[0][0]:
            raise Refused(_("There is no table “%(name)s”, and the connection has no right to make one.", name=label))
        return Table(schema, name, at_hand=not dot)

    def identity(self) -> tuple[str, str]:
        [(*place, user)] = self.run("SELECT pg_postmaster_start_time()::text, current_database(), current_user")
        return str(place), user

    # Reading

    def _declare(self, statement: Statement) -> psycopg.RawServerCursor[Any]:
        """The server takes only a single SELECT for a cursor, and runs nothing until rows are fetched."""
        cursor = psycopg.RawServerCursor(self.connection, "stockpot", scrollable=False)
        self.run("SAVEPOINT declaring")
        try:
            return cursor.execute(statement.sql(self.placeholder), statement.values)
        except BaseException as error:
            cursor.close()
            # Text and null take the type of what stands beside them. In `$name IS NULL`, nothing does.
            if isinstance(error, psycopg.errors.IndeterminateDatatype) and (found := re.search(r"\$(\d+)", str(error))):
                pieces, at = list(statement.pieces), int(found[1])
                if at < len(pieces) and not pieces[at].startswith("::text"):
                    pieces[at] = "::text " + pieces[at]
                    self.run("ROLLBACK TO declaring")
                    return self._declare(replace(statement, pieces=tuple(pieces)))
            refused = isinstance(error, psycopg.errors.FeatureNotSupported | psycopg.errors.InvalidCursorDefinition)
            if refused or re.search(r'(?i)near "(insert|update|delete|merge|drop|create|alter|truncate)"', str(error)):
                raise Refused(database.ONLY_SELECT) from None
            raise

    def describe(self, statement: Statement) -> list[Field]:
        with self._declare(statement) as cursor:
            names, result = [column.name for column in cursor.description or ()], cursor.pgresult
            assert result
            shapes = [(result.ftype(at), result.fmod(at)) for at in range(len(names))]
        declared = {each: self.run("SELECT format_type($1::oid, $2::int)", *each)[0][0] for each in set(shapes)}
        return [_field(self.slot(name, declared[shape])) for name, shape in zip(names, shapes, strict=True)]

    def fetch(self, statement: Statement, fields: list[Field], limit: int | None) -> Generator[pa.Table]:
        from . import batches

        if limit is None and not statement.values:  # COPY is much quicker, but binds no values
            yield from self._copy_out(statement, len(fields))
            return
        with self._declare(statement) as cursor:
            for column in cursor.description or ():
                cursor.adapters.register_loader(column.type_code, TextLoader)
            yield from batches.fetched(cursor.fetchmany, batches.text_table, limit)

    def _copy_out(self, statement: Statement, width: int) -> Generator[pa.Table]:
        import pyarrow as pa
        from pyarrow import csv

        from .batches import beside

        names = [f"r{at}" for at in range(width)]
        parsing = csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)
        converting = csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        )

        def parsed(lines: bytearray) -> pa.Table:
            reading = csv.ReadOptions(column_names=names, block_size=len(lines) + 1, use_threads=False)
            return csv.read_csv(pa.BufferReader(lines), reading, parsing, converting)

        sql = statement.between("COPY (", ") TO STDOUT (FORMAT csv, FORCE_QUOTE *)").sql("")
        with self.connection.cursor().copy(sql) as copy:
            yield from beside(parsed, self._in_blocks(copy))

    def _in_blocks(self, copy: psycopg.Copy) -> Iterator[bytearray]:
        """Lines that have arrived are taken from libpq itself, which is three times as quick as through `copy`."""
        from .batches import BYTES

        libpq, lines = self.connection.pgconn, bytearray()
        while True:
            size, line = libpq.get_copy_data(1)
            if size < 0:  # the end, which `copy` has not seen
                for result in list(iter(libpq.get_result, None)):
                    if result.status != psycopg.pq.ExecStatus.COMMAND_OK:
                        raise psycopg.errors.error_from_result(result)
                break
            if not size and not (line := memoryview(copy.read())):  # waits for more
                break
            lines += line
            if len(lines) > BYTES:
                yield lines
                lines = bytearray()
        if lines:
            yield lines

    # Writing

    def layout(self, table: Table) -> Layout:
        name = self.qualified(table)
        [(is_table, may_insert)] = self.run(
            "SELECT relkind IN ('r', 'p'), has_any_column_privilege(oid, 'INSERT') "
            "FROM pg_class WHERE oid = $1::regclass",
            name,
        )
        if not is_table:
            return Layout([], problem=database.not_a_table(table))
        if not may_insert:
            return Layout([], problem=_("The connection has no right to add rows to “%(name)s”.", name=table.label))
        slots = [
            replace(self.slot(column, declared), nullable=not filled, has_default=defaulted, generated=generated)
            for column, declared, filled, defaulted, generated in self.run(_COLUMNS, name)
        ]
        parents = "c.oid IN (SELECT confrelid FROM pg_constraint WHERE conrelid = $1::regclass)"
        followers = """NOT relispartition AND c.oid IN (
            SELECT conrelid FROM pg_constraint WHERE confrelid = $1::regclass AND confdeltype IN ('c', 'n', 'd')
            UNION SELECT inhrelid FROM pg_inherits WHERE inhparent = $1::regclass)"""
        return Layout(slots, self._tables(parents, name), self._tables(followers, name))

    def slot(self, name: str, declared: str) -> Slot:
        base, size = re.sub(r"\(.*?\)", "", declared), sizes(declared)
        slot = Slot(name, declared, _KINDS.get(base, "other"), takes_nul=False)
        if slot.kind == "integer":
            return replace(slot, places=0, bounds=integer_bounds(_BITS[base]))
        if slot.kind == "decimal":
            return decimal_slot(slot, *size) if size else slot
        if base == "money":  # its places and its decimal mark depend on the server's locale
            spelled = replace(slot, probe="given::money::text = given")
            return replace(slot, kind="decimal", probe="given::money::numeric = given::numeric", for_text=spelled)
        if slot.kind == "text":
            length, longest = size[0] if size else None, _LONGEST_NAME if base == "name" else None
            return replace(slot, characters=length, size=longest, padded=base == "character", shows_padding=True)
        if slot.kind == "other":
            # These types round or cut what they read, so a value has to come back as it was spelled.
            lossy = size or re.match(r'interval .|"char"|(money|name|real|date|time\w* with\w* time zone)\[', declared)
            return replace(slot, probe=f"given::{declared}::text = given" if lossy else "")
        return replace(slot, places=size[0] if size else None, single=base == "real")

    def first_changed(self, slot: Slot, values: list[str]) -> str | None:
        found = self.run(f"SELECT given FROM unnest($1::text[]) AS given WHERE NOT ({slot.probe}) LIMIT 1", values)
        return found[0][0] if found else None

    def insert(self, table: str, rows: Staged) -> None:
        with self.connection.cursor().copy(f"COPY {table} ({self.listed(rows.names)}) FROM STDIN") as copy:
            for lines in rows.tab_separated():
                self.stop_if_cancelled()
                copy.write(lines)

    def _lock(self, table: str) -> None:
        """Against other writers, whose uncommitted rows we would neither replace nor update. Readers go on."""
        self.run(f"LOCK TABLE {table} IN SHARE ROW EXCLUSIVE MODE")

    def empty(self, table: str) -> None:
        self._lock(table)
        super().empty(table)

    def merge(self, table: str, given: str, names: Sequence[str], keys: Sequence[str], updated: Sequence[str]) -> None:
        self.run(f"ANALYZE {given}")
        self._lock(table)
        super().merge(table, given, names, keys, updated)

    def prepare_commit(self) -> None:
        self.run("SET CONSTRAINTS ALL IMMEDIATE")

    def transaction(self) -> tuple[str, str]:
        return self.identity()[0], self.run("SELECT pg_current_xact_id()::text")[0][0]

    def has_committed(self, server: str, transaction: str) -> bool | None:
        if server != self.identity()[0]:  # after a crash or a failover, the id may be another transaction's
            return None
        while (status := self.run("SELECT pg_xact_status($1::xid8)", transaction)[0][0]) == "in progress":
            self.stop_if_cancelled()
            self.run("SELECT pg_stat_clear_snapshot(), pg_sleep(0.02)")
            self.run(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_xid = $1::xid8::xid", transaction
            )
        return None if status is None else bool(status == "committed")


def _field(slot: Slot) -> Field:
    if slot.kind == "decimal" and slot.declared != "money":
        digits, places = sizes(slot.declared) or (types.DIGITS + 1, 0)
        if digits <= types.DIGITS and 0 <= places <= types.LARGEST_SCALE:
            return Field(slot.name, [types.decimal(places)], cast=f"DECIMAL({max(digits, places)},{places})")
        witnesses = ["min({0})", "max({0})", "round(0, max(scale({0})))", "('1e-' || max(min_scale({0})))::numeric"]
        return Field(slot.name, [types.decimal(0), types.TEXT], witnesses)
    if slot.kind == "integer":
        return Field(slot.name, [types.INTEGER], cast=types.INTEGER.sql)
    return Field(slot.name, [types.Type(slot.kind) if slot.kind in set(types.KINDS) - {"decimal"} else types.TEXT])
