"""Incremental loads: a run reads only the rows beyond the highest value that a successful run has read."""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from decimal import Decimal
from pathlib import Path

from .. import types
from ..context import Context
from ..document import Settings, to_json
from ..messages import Message, _, shortened
from ..planning.parameters import Value, as_text
from ..problems import invalid
from ..types import Column
from .address import Address
from .database import Database
from .shapes import Field
from .statement import Statement

_NUMBERS = ("integer", "decimal", "float")
_RISING = ("integer", "decimal", "date", "datetime", "instant")


class Store(ABC):
    @abstractmethod
    def take(self, key: str, label: str, cancelled: Callable[[], bool]) -> Value:
        """The watermark, or None before the first load."""

    @abstractmethod
    def reach(self, key: str, value: Value) -> None:
        """Where the watermark is to move if the run succeeds."""


class Increment:
    """Made before the database is opened, since the store may have it wait for another run."""

    def __init__(self, context: Context, address: Address, settings: Settings) -> None:
        self._context, self._name, self._is_sqlite = context, settings["watermark"], isinstance(address, Path)
        self._store = context.environment.watermarks if context.purpose == "run" else None
        # Other parameters select other rows, which have a watermark of their own.
        named = re.findall(r"\$(\w+)", settings.get("query", ""))
        used = {name: as_text(value) for name, value in sorted(context.parameters.items()) if name in named}
        origin = [settings.get(each, "") for each in ("connection", "path", "table", "query", "watermark")]
        self._key = hashlib.sha256(to_json([origin, used]).encode()).hexdigest()
        shown = [shortened(" ".join(each.split()), 60) for each in origin if each]
        label = " · ".join([*shown, *(f"{name} = {shortened(value, 30)}" for name, value in used.items())])
        self._since = self._store.take(self._key, label, context.cancelled) if self._store else None

    def notes(self) -> list[Message]:
        if self._since is not None:
            return [_("Only rows with “%(name)s” above %(value)s are read.", name=self._name, value=str(self._since))]
        if self._context.purpose == "run" and not self._store:
            return [_("All rows are read, since only runs on the server keep a watermark.")]
        return []

    def narrowed(self, database: Database, statement: Statement, fields: Sequence[Field]) -> Statement:
        column = f"stockpot_rows.{database.quote(self._field(fields).name)}"
        if not (store := self._store):
            return statement

        def select(items: str, *conditions: tuple[str, Value], end: str = "") -> Statement:
            made = statement.between(f"SELECT {items} FROM (", ") AS stockpot_rows WHERE 1 = 1")
            for operator, value in conditions:
                made = made.with_value(f" AND {column} {operator} ", value)
            return made.between("", end)

        def find_highest() -> Value:
            if self._single_value(database, select("count(*)", end=f"AND {column} IS NULL")):
                message = _(
                    "Some rows have no “%(name)s”, so no load would bring them. Fill it in, or use a query that does.",
                    name=self._name,
                )
                raise invalid(message, "watermark")
            highest = self._single_value(database, select(f"max({column})", *above))
            if highest is not None:
                store.reach(self._key, highest)
            return highest

        # The database finds the upper end itself, so it is in that database's order and spelling. Rows that arrive
        # beyond it meanwhile are left for the next run.
        above = [] if self._since is None else [(">", self._since)]
        highest = self._context.remember(("watermark", self._key), find_highest)
        return select("*", end="AND 1 = 0") if highest is None else select("*", *above, ("<=", highest))

    def _field(self, fields: Sequence[Field]) -> Field:
        columns = [Column(field.name, field.types[0], str(at)) for at, field in enumerate(fields)]
        if len({column.name.casefold() for column in columns}) < len(columns):
            raise invalid(_("With a watermark, each column of the query needs a name of its own."), "watermark")
        column = types.require(columns, self._name, "watermark")
        if column.type.kind not in _RISING and not self._is_sqlite:  # which keeps its dates as text or floats
            message = _(
                "“%(name)s” has the type %(type)s. A watermark needs an exact number, a date or a timestamp.",
                name=column.name,
                type=column.type.label,
            )
            raise invalid(message, "watermark")
        return fields[int(column.id)]

    def _single_value(self, database: Database, statement: Statement) -> Value:
        [field] = fields = database.describe(statement)
        [batch] = database.fetch(statement, fields, None)
        text: str | None = batch.column(0)[0].as_py()
        if text is None:
            return None
        if text.lower().lstrip("-") in ("nan", "inf", "infinity"):
            message = _("“%(name)s” holds %(value)s, which no later row could pass.", name=self._name, value=text)
            raise invalid(message, "watermark")
        if field.types[0].kind not in _NUMBERS:
            return text
        return int(text) if text.lstrip("-").isdecimal() else Decimal(text)  # MySQL would compare text as floats
