"""What every kind of database provides, and the SQL that they have in common."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ..messages import Message, _, shortened
from ..problems import Cancelled, RunFailed
from ..running.watch import watching
from ..sql import identifier
from ..types import Type
from .shapes import Field, Layout, Slot, Table
from .statement import Statement

if TYPE_CHECKING:
    import pyarrow as pa

    from .staged import Staged

CONNECT_SECONDS = 10
LOCK_SECONDS = 60
POSITION = "stockpot_row"  # the row's number, in the temporary table of an upsert

UNREACHABLE = _("The database server cannot be reached. Check the host and the port, and that it is running.")
TIMED_OUT = _("The database server did not answer in time. Check the host, the port and any firewall.")
DENIED = _("The database server refused the login. Check the user, the password and the user's rights.")
NO_SUCH_DATABASE = _("The server has no database of the name in the address.")
INSECURE = _("No encrypted connection could be made. Check the TLS settings and certificates.")
MALFORMED = _("The address is not a valid URL. Write special characters in a password as percent codes.")
LOST = _("The connection to the database was lost.")
LOCKED = _("Another program has kept the table or database locked for too long.")
ONLY_SELECT = _("The query must be one SELECT statement that only reads.")


def not_a_table(table: Table) -> Message:
    return _("“%(name)s” is a view or the like. Only a table can be loaded.", name=table.label)


def at_row(row: int, reason: Message, values: Mapping[str, object]) -> Message:
    shown = ", ".join(f"{name} = {'null' if each is None else shortened(str(each))}" for name, each in values.items())
    if not shown:
        return _("Row %(row)s cannot be written. %(reason)s", row=row, reason=reason)
    return _("Row %(row)s cannot be written (%(values)s). %(reason)s", row=row, values=shown, reason=reason)


class Refused(RunFailed):
    """The database cannot be reached or will not do what was asked. The message is safe to show."""


class Database(ABC):
    errors: tuple[type[Exception], ...]  # the driver's
    secrets: Sequence[str] = ()
    cancelled: Callable[[], bool]
    quoted: re.Pattern[str]  # strings, quoted names and comments, in which `$name` is no parameter
    placeholder = "?"  # may hold {number}
    declarations: dict[str, str]  # how a new table's column is declared, by type
    utc_suffix = "+00:00"
    names_ignore_case = False
    insert_into = "INSERT INTO {table} ({columns})"
    update = "UPDATE"
    drop_temporary = "DROP TABLE"

    # The connection

    @abstractmethod
    def run(self, sql: str, *values: Any) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def interrupt(self) -> None:
        """Stop the running statement, from another thread."""

    @abstractmethod
    def close(self) -> None:
        """Whatever is not committed is undone."""

    @abstractmethod
    def explain(self, error: Exception) -> Message:
        """One of `errors`, without the secrets."""

    def says(self, text: str) -> Message:
        for secret in sorted(filter(None, self.secrets), key=len, reverse=True):
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "…", text)
        return _("The database says: %(cause)s", cause=shortened(" ".join(text.split()), 600))

    @contextmanager
    def working(self, cancelled: Callable[[], bool]) -> Iterator[None]:
        """The driver's errors become `Refused`, and `cancelled` stops a statement."""
        self.cancelled = cancelled
        try:
            with watching(self, cancelled):
                yield
        except self.errors as error:
            self.stop_if_cancelled()
            raise Refused(self.explain(error)) from None
        except Refused:
            self.stop_if_cancelled()
            raise

    def stop_if_cancelled(self) -> None:
        """For long work in many statements, between which an interruption has no effect."""
        if self.cancelled():
            raise Cancelled from None

    # Names

    def quote(self, name: str) -> str:
        return identifier(name)

    def listed(self, names: Iterable[str], prefix: str = "") -> str:
        return ", ".join(prefix + self.quote(name) for name in names)

    def qualified(self, table: Table) -> str:
        return f"{self.quote(table.schema)}.{self.quote(table.name)}"

    def name_problem(self, name: str) -> Message | None:
        """Why a new table or column cannot have this name."""
        return _("A name in a database cannot hold a null character.") if "\0" in name else None

    @abstractmethod
    def tables(self) -> list[Table]: ...

    @abstractmethod
    def new_table(self, label: str) -> Table:
        """Where a table of this name would be made."""

    @abstractmethod
    def identity(self) -> tuple[str, str]:
        """What one transaction can span, however the address spells it, and who we are there."""

    # Reading

    @abstractmethod
    def describe(self, statement: Statement) -> list[Field]:
        """The columns of the result. Anything but a SELECT is refused."""

    @abstractmethod
    def fetch(self, statement: Statement, fields: list[Field], limit: int | None) -> Generator[pa.Table]:
        """The rows as text, in the columns `r0`, `r1`…"""

    def witnesses(self, statement: Statement, fields: list[Field]) -> Generator[pa.Table]:
        """As few rows as give the open fields the types that all rows would."""
        from .batches import text_table

        asked = {at: field.witnesses for at, field in enumerate(fields) if field.is_open}
        items = ", ".join(each.format(f"c{at}") for at, witnesses in asked.items() for each in witnesses)
        found = iter(self.text_row(statement.wrapped(items, len(fields))))
        columns = [[next(found) for _each in asked.get(at, ())] for at in range(len(fields))]
        height = max(map(len, columns))
        yield text_table([values + [None] * (height - len(values)) for values in columns])

    def text_row(self, statement: Statement) -> list[str | None]:
        [batch] = self.fetch(statement, self.describe(statement), None)
        return [column[0].as_py() for column in batch.columns]

    # Writing

    @abstractmethod
    def layout(self, table: Table) -> Layout: ...

    @abstractmethod
    def slot(self, name: str, declared: str) -> Slot:
        """What a column declared like this can hold."""

    def declaration(self, type: Type, key_count: int) -> str:
        """`key_count` is the width of the primary key for a column in it, and otherwise 0."""
        return self.declarations[type.kind].format(scale=type.scale)

    def definition(self, slots: Sequence[Slot], keys: Sequence[str]) -> str:
        parts = [f"{self.quote(slot.name)} {slot.declared}{' NOT NULL' * (slot.name in keys)}" for slot in slots]
        return "(" + ", ".join(parts + [f"PRIMARY KEY ({self.listed(keys)})"] * bool(keys)) + ")"

    def begin(self, new_tables: dict[Table, str]) -> None:
        """Start the transaction, in which these tables exist with the given definitions."""
        for table, definition in new_tables.items():
            self.run(f"CREATE TABLE {self.qualified(table)} {definition}")

    def empty(self, table: str) -> None:
        self.run(f"DELETE FROM {table}")

    def first_changed(self, slot: Slot, values: list[str]) -> str | None:
        """The first value that fails the slot's `probe`."""
        raise NotImplementedError

    @abstractmethod
    def insert(self, table: str, rows: Staged) -> None: ...

    def make_temporary(self, name: str, table: str, slots: Sequence[Slot], keys: Sequence[str]) -> None:
        columns = self.listed(slot.name for slot in slots)
        self.run(f"CREATE TEMPORARY TABLE {name} AS SELECT {columns}, 0 AS {POSITION} FROM {table} LIMIT 0")

    def same_key(self, keys: Sequence[str]) -> str:
        return " AND ".join(f"kept.{key} = given.{key}" for key in map(self.quote, keys))

    def merge(self, table: str, given: str, names: Sequence[str], keys: Sequence[str], updated: Sequence[str]) -> None:
        """Update the rows that have a given row's key, and add the others."""
        if updated:
            changes = ", ".join(f"{name} = given.{name}" for name in map(self.quote, updated))
            self.run(f"{self.update} {table} AS kept SET {changes} FROM {given} AS given WHERE {self.same_key(keys)}")
        self.run(
            f"{self.insert_into.format(table=table, columns=self.listed(names))} SELECT {self.listed(names, 'given.')} "
            f"FROM {given} AS given LEFT JOIN {table} AS kept ON {self.same_key(keys)} "
            f"WHERE kept.{self.quote(keys[0])} IS NULL ORDER BY given.{POSITION}"
        )

    def prepare_commit(self) -> None:  # noqa: B027
        """Make now the checks that would otherwise fail the commit."""

    def transaction(self) -> tuple[str, str]:
        """The arguments of `has_committed` for the open transaction, or blanks if the server keeps no such record."""
        return "", ""

    def has_committed(self, server: str, transaction: str) -> bool | None:
        """For a process that was lost, whose transaction is ended first if it is still open. None if it is unknown."""
        return None

    def commit(self) -> None:
        self.run("COMMIT")
