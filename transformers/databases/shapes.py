"""Tables and columns, as each kind of database describes them to the rest."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from ..messages import Message
from ..types import DIGITS, Type


@dataclass(frozen=True)
class Table:
    schema: str
    name: str
    at_hand: bool = field(default=True, compare=False)  # its name alone finds it

    @property
    def label(self) -> str:
        return self.name if self.at_hand else f"{self.schema}.{self.name}"


def find_table(tables: Sequence[Table], label: str, *, any_case: bool) -> Table | None:
    for fold in (str, str.casefold) if any_case else (str,):
        found = [table for table in tables if fold(table.label) == fold(label)]
        found = found or [table for table in tables if fold(f"{table.schema}.{table.name}") == fold(label)]
        if len(found) == 1:
            return found[0]
    return None


@dataclass
class Field:
    """A column that is read. With several `types`, it gets the first that holds all of its values."""

    name: str
    types: Sequence[Type]
    witnesses: Sequence[str] = ("min({0})", "max({0})")  # aggregates for the values that decide among `types`
    as_json: str = ""  # DuckDB's SQL for a value as JSON, where its text is not JSON already
    cast: str = ""  # a DuckDB type that holds each of its numbers exactly, so that their spelling needs no test

    @property
    def is_open(self) -> bool:
        return len(self.types) > 1


@dataclass(frozen=True)
class Slot:
    """A column that is written, and what it can hold.

    `kind` is one of the ten types, `bytes`, `other` (the server reads text) or `any` (SQLite keeps what it gets).
    """

    name: str
    declared: str
    kind: str
    nullable: bool = True
    has_default: bool = False
    generated: bool = False
    places: int | None = None  # of a number, or of the seconds
    bounds: tuple[Decimal, Decimal] | None = None
    single: bool = False  # a float of 32 bits
    binary: bool = False  # a decimal that is stored as an integer or a float
    characters: int | None = None
    size: int | None = None  # in bytes
    padded: bool = False  # to its full length
    shows_padding: bool = False  # so text of the full length keeps its trailing spaces
    takes_nul: bool = True
    keeps_offset: bool = False  # a column for datetimes that holds an instant as well
    choices: Sequence[str] = ()
    spelling: str = ""  # a pattern that all text must match
    refusals: Sequence[tuple[str, Message]] = ()  # patterns of text that the database would change, with the reason
    for_text: Slot | None = None  # stands in for text, where some of the column's values are read as text
    probe: str = ""  # the server's SQL for whether it keeps the text `given` unchanged


@dataclass(frozen=True)
class Layout:
    slots: Sequence[Slot]
    parents: Sequence[Table] = ()  # those that its foreign keys refer to
    followers: Sequence[Table] = ()  # those whose rows are deleted or changed when its rows are deleted
    problem: Message | None = None  # why it cannot be loaded


def sizes(declared: str) -> list[int]:
    """The numbers in a declaration such as `decimal(10,2)`."""
    found = re.search(r"\(\s*(\d+)\s*(?:,\s*(-?\d+)\s*)?\)", declared)
    return [int(number) for number in found.groups() if number] if found else []


def decimal_slot(slot: Slot, digits: int, places: int, *, signed: bool = True) -> Slot:
    exact = replace(slot, kind="decimal", places=places, bounds=decimal_bounds(digits, places, signed=signed))
    if digits <= DIGITS or not 0 <= places <= digits:
        return exact
    spelling = rf"{'-?' * signed}(0|\d{{0,{digits - places}}})\b(\.\d{{0,{places}}}0*)?"
    return replace(exact, for_text=replace(slot, kind="other", spelling=spelling))


def integer_bounds(bits: int, *, signed: bool = True) -> tuple[Decimal, Decimal]:
    lowest = -(2 ** (bits - 1)) if signed else 0
    return Decimal(lowest), Decimal(lowest + 2**bits - 1)


def decimal_bounds(digits: int, places: int, *, signed: bool = True) -> tuple[Decimal, Decimal]:
    highest = Decimal((0, (9,) * digits, -places))
    return highest.copy_negate() if signed else Decimal(0), highest
