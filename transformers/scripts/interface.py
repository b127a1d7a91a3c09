"""What the script step asks of an engine.

A package adds one by registering an `Engine` as an entry point in the group `stockpot.engines`. Values cross in both
directions as JSON, a whole column at a time; `wire.py` gives their spelling.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal, Protocol

from ..catalogue import Catalogue, Entry
from ..messages import Message, _
from ..problems import Invalid, invalid
from ..schema import Schema

Part = Literal["start", "code", "end"]  # the settings that hold scripts
PARTS: tuple[Part, ...] = ("start", "code", "end")
Scripts = Mapping[Part, str]

STATUSES = {
    "CONTINUE_TRANSFORMATION": 0,
    "SKIP_TRANSFORMATION": 1,
    "ABORT_TRANSFORMATION": -1,
    "ERROR_TRANSFORMATION": -2,
}
ROW_STATUSES = ("CONTINUE_TRANSFORMATION", "SKIP_TRANSFORMATION")  # which leave the other rows alone
# A column of one of these names is reached through `row`.
GIVEN_NAMES = {"row", "lastRow", "rowNumber", "rowMeta", "stepName", "transName", "step", "trans_Status", *STATUSES}

CODE_CHARACTERS = 100_000
MEMORY_BYTES = 512 * 1024**2
REPLY_BYTES = 128 * 1024**2
LOG_LINES = 1_000
LOG_CHARACTERS = 2_000


@dataclass
class Usage:
    """What scripts mention, so that no other column has to enter the engine."""

    variables: set[str] = field(default_factory=set)  # names that are read or assigned, not only called
    keys: set[str] = field(default_factory=set)  # fixed keys of `row`, `lastRow` and of what `putRow` is given
    everything: bool = False  # a row is used whole or by a key that is computed, or `lastRow` is changed
    adds_rows: bool = False
    tables: dict[str, Part] = field(default_factory=dict)  # what `step.table` is given, and where


@dataclass(frozen=True)
class Input:
    name: str
    kind: str
    scale: int
    variable: str | None


@dataclass(frozen=True)
class Output(Input):
    result: bool
    replaces: int | None  # the position of the input whose value it starts from


@dataclass(frozen=True)
class Program:
    scripts: Scripts
    usage: Usage
    inputs: Sequence[Input]
    outputs: Sequence[Output]
    parameters: Sequence[Input]
    constants: Mapping[str, object]  # further variables, with values that JSON can hold
    keeps_failed_rows: bool  # with null outputs, so that such a row is the next one's `lastRow`

    @property
    def renewed(self) -> set[str]:
        """The variables that each row sets afresh."""
        return {"row", "trans_Status", *(each.variable for each in (*self.inputs, *self.outputs) if each.variable)}


@dataclass(frozen=True)
class Table:
    columns: Sequence[Input]
    text: str  # spelled as a batch is


class Session(Protocol):
    """One run of a program. Each call gives the JSON text of a `wire.Reply`, or raises `Halted`."""

    def start(self, parameters: str, tables: Mapping[str, Table]) -> str | bytes:
        """Run the start script. `parameters` is a batch of one row."""

    def rows(self, count: int, batch: str) -> str | bytes:
        """Run the row script on `count` rows. The batch has a line for each input, which is a JSON array."""

    def end(self) -> str | bytes: ...

    def interrupt(self) -> None:
        """Make the call in progress raise `Halted`. Called from another thread."""


class Halted(Exception):
    """The engine cannot go on. `row` counts from 1, and is 0 if unknown, as is `line`."""

    def __init__(
        self, cause: Literal["time", "memory", "crash"], row: int = 0, line: int = 0, detail: str = ""
    ) -> None:
        super().__init__(cause)
        self.cause, self.row, self.line, self.detail = cause, row, line, detail


@dataclass(frozen=True)
class Snippet:
    title: Message
    code: str


@dataclass(frozen=True, kw_only=True)
class Engine(Entry):
    settings: Schema = field(default_factory=dict)
    survey: Callable[[Scripts], Usage]  # raises `Invalid`, placed at the script's setting
    check: Callable[[Program], None]  # likewise, and runs none of the scripts
    # The number is how many seconds one row, or the start or end script, may take.
    open: Callable[[Program, float], AbstractContextManager[Session]]
    # Whether the row script keeps nothing from row to row and logs nothing, so that workers can share its rows.
    is_row_wise: Callable[[Program], bool] = lambda program: False
    snippets: Sequence[Snippet] = ()
    # For the editor's highlighting: the keywords, and a JavaScript pattern for a comment and one for text.
    keywords: Collection[str] = ()
    comment_pattern: str = "#.*"
    text_pattern: str = r""""(?:[^"\\\n]|\\[^])*"?|'(?:[^'\\\n]|\\[^])*'?"""


ENGINES: Catalogue[Engine] = Catalogue("engines")


def lazily(module: str, name: str) -> Callable[..., Any]:
    """A function whose module is imported at the first call, since listing the engines must not load them."""
    return lambda *arguments: getattr(import_module(module), name)(*arguments)


def mistake(scripts: Scripts, part: Part, line: int, reason: str | Message) -> Invalid:
    """A problem in a script, with its line underlined."""
    lines = scripts[part].split("\n")
    line = max(1, min(line, len(lines)))
    start = sum(len(each) + 1 for each in lines[: line - 1])
    message = _("Line %(line)s: %(reason)s", line=line, reason=reason)
    return invalid(message, part, span=(start, start + len(lines[line - 1])))


TABLE_NAME_NEEDED = _("step.table needs a table's name in quotes, so that the table can be run first.")
