"""Matching a table's columns to a database table, which only reads from the database."""

from collections.abc import Sequence
from dataclasses import dataclass

from .. import types
from ..document import Settings
from ..messages import Message, _, with_suggestion
from ..problems import Invalid, Problem, invalid
from ..types import Column
from .database import Database
from .fit import Fit, fit, keyed
from .shapes import Layout, Slot, Table, find_table


@dataclass(frozen=True)
class Destination:
    table: Table
    mode: str
    layout: Layout
    fits: Sequence[Fit]
    keys: Sequence[str]  # as the database spells them
    definition: str = ""  # if the table is new


def match(database: Database, settings: Settings, columns: Sequence[Column]) -> Destination:
    """Raises `Invalid` with every column that does not fit."""
    label, mode = settings["table"], settings["mode"]
    keys = [types.require(columns, name, "keys", at) for at, name in enumerate(settings.get("keys", []))]
    keys = list(dict.fromkeys(keys))
    if any(key.type.kind == "json" for key in keys):
        raise invalid(_("A JSON column cannot be a key."), "keys")
    table = find_table(database.tables(), label, any_case=True)
    if table and not database.names_ignore_case and not find_table([table], label, any_case=False):
        message = _("The database spells this table “%(name)s”. Write it so, or choose another name.", name=table.label)
        raise invalid(message, "table")
    if table and mode == "create":
        message = _("The table “%(name)s” exists already. Choose append, replace or upsert.", name=table.label)
        raise invalid(message, "mode")

    is_new = table is None
    table = table or database.new_table(label)
    layout = _new_layout(database, table, columns, keys) if is_new else database.layout(table)
    if layout.problem:
        raise invalid(layout.problem, "table")
    fits, problems = [], []
    for column in columns:
        try:
            found = fit(column, _slot_for(column, layout.slots, table), database.utc_suffix)
            fits.append(keyed(found) if column in keys and (is_new or mode == "upsert") else found)
        except Invalid as error:
            problems += error.problems
    if mode != "upsert":  # which may only ever update
        problems += [Problem(message, ("table",)) for message in _left_out(layout.slots, columns)]
    if problems:
        raise Invalid(*problems)
    names = [next(each.slot.name for each in fits if each.column == key) for key in keys]
    return Destination(table, mode, layout, fits, names, database.definition(layout.slots, names) if is_new else "")


def _new_layout(database: Database, table: Table, columns: Sequence[Column], keys: Sequence[Column]) -> Layout:
    names = [table.name, *(column.name for column in columns)]
    if problems := [Problem(message, ("table",)) for message in map(database.name_problem, names) if message]:
        raise Invalid(*problems)
    declarations = [database.declaration(column.type, len(keys) * (column in keys)) for column in columns]
    slots = [database.slot(column.name, declared) for column, declared in zip(columns, declarations, strict=True)]
    return Layout(slots)


def _slot_for(column: Column, slots: Sequence[Slot], table: Table) -> Slot:
    alike = [slot for slot in slots if slot.name.casefold() == column.name.casefold()]
    alike = [slot for slot in alike if slot.name == column.name] or alike
    if len(alike) != 1:
        missing = _("The database table “%(table)s” has no column “%(name)s”.", table=table.label, name=column.name)
        raise invalid(with_suggestion(missing, column.name, (slot.name for slot in slots)), "table")
    if alike[0].generated:
        raise invalid(_("The database computes the column “%(name)s” itself. Leave it out.", name=column.name), "table")
    return alike[0]


def _left_out(slots: Sequence[Slot], columns: Sequence[Column]) -> list[Message]:
    return [
        _("The database table needs a value for “%(name)s”, and there is no such column here.", name=slot.name)
        for slot in slots
        if not (slot.nullable or slot.has_default or slot.generated or types.lookup(columns, slot.name))
    ]
