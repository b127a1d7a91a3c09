"""The pipeline that a job is becoming, and what describes an operation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ... import types
from ...context import Context
from ...document import FORMAT, Document, Settings
from ...messages import Message, _, joined, shortened
from ...planning.plan import Plan
from ...problems import Invalid, invalid
from ...schema import Schema
from ...types import Column
from .files import Files

TEXT: Schema = {"type": "string", "minLength": 1}
TEXTS: Schema = {"type": "array", "items": TEXT, "minItems": 1}
TEXT_OR_TEXTS: Schema = {"type": ["string", "array"], "minLength": 1, "items": TEXT, "minItems": 1}
COUNT: Schema = {"type": "integer", "minimum": 0}
FLAG: Schema = {"type": "boolean", "default": False}
ANYTHING: Schema = {}
SELECTORS = "_selectors"  # the column in which a rules step hands on what Teraslice keeps as metadata
OTHERS = "_others"  # the column for the fields that a script adds


class Blocked(Exception):
    """The columns cannot be known until an earlier operation's problem is solved."""


class Draft:
    def __init__(self, context: Context, name: str) -> None:
        self.context, self.files = context, Files(context)
        self.table: Document = {"name": "records", "source": {}, "steps": []}
        self.document: Document = {"format": FORMAT, "name": name, "tables": [self.table]}
        self.notes: list[Message] = []
        self.broken = False
        self.data_path = ""  # the file that the records come from
        self.sliced = False  # whether Teraslice would see the records in several batches
        self.carries_selectors = False
        self.carries_others = False
        self.to_come: Sequence[Settings] = ()  # the operations after the one at hand
        self.key: Column | None = None  # where the metadata `_key` was taken from
        self.place = _("Job")
        self.common: Settings = {}  # for every step of the operation at hand

    def note(self, message: Message) -> None:
        self.notes.append(_("%(place)s: %(message)s", place=self.place, message=message))

    def note_whole_table(self) -> None:
        if self.sliced:
            self.note(_("It now works on all records at once, not on each slice."))

    def add(self, type: str, **settings: Any) -> None:
        self.table["steps"].append({"type": type, **self.common, **settings})

    def columns(self) -> Sequence[Column]:
        """Records have any fields, but steps are checked against columns. So these come from the data itself."""
        if self.broken:
            raise Blocked
        self.broken = True
        if self.data_path:
            self.files.require(self.data_path)
        plan = Plan(self.context, self.document)
        table = plan.table(len(self.document["tables"]) - 1, targets=False)
        if plan.problems:
            unknown = _("The fields that reach it cannot be worked out.")
            raise invalid(joined(unknown, plan.problems[0].describe()))
        self.broken = False
        return table.flow.columns

    def fields(self) -> list[Column]:
        return [column for column in self.columns() if not (self.carries_selectors and column.name == SELECTORS)]

    def put(self, name: str, formula: str) -> None:
        self.add("calculated_column", column=name, formula=formula)


def field_in(columns: Sequence[Column], name: str) -> Column | None:
    """A field's name must match in letter case too."""
    return next((column for column in columns if column.name == name), None)


def target_in(columns: Sequence[Column], name: str, setting: str) -> Column | None:
    """The column that writing this field replaces."""
    if (column := types.lookup(columns, name)) and column.name != name:
        message = _("“%(name)s” and “%(other)s” would be the same column.", name=name, other=column.name)
        raise invalid(message, setting)
    if not column and "." in name:
        raise invalid(_("A field inside another, such as “%(name)s”, cannot be set.", name=shortened(name)), setting)
    return column


def unsupported(setting: str, value: object = None) -> Invalid:
    if value is None:
        return invalid(_("This setting has no counterpart in Stockpot."), setting)
    return invalid(_("“%(value)s” has no counterpart in Stockpot.", value=shortened(str(value))), setting)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


@dataclass(frozen=True)
class Operation:
    translate: Callable[[Draft, Settings], None]
    settings: Mapping[str, Schema] = field(default_factory=dict)
    required: Sequence[str] = ()
    refused: Sequence[str] = ()  # settings that change the result in a way that no step does
