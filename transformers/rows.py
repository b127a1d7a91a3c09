"""What a source hands to the steps."""

from dataclasses import dataclass, field
from typing import Any

from .messages import Message
from .types import Column

ROW_NUMBER = "z0"  # an id for each row's place in the source, from 1
NUMBERED = f"file_row_number + 1 AS {ROW_NUMBER}"  # in a SELECT from one Parquet file


@dataclass(frozen=True)
class Fault:
    """One way in which a row can fail."""

    condition: str  # SQL that is true for such a row, and never throws
    reason: Message
    shown: tuple[Column, ...] = ()  # the values that explain it
    detail: str = "NULL"  # the id of a text that goes on from the reason, and differs from row to row


@dataclass(frozen=True)
class Choice:
    """A way to settle a doubt: these settings are merged into the source's."""

    label: Message
    settings: dict[str, Any]


@dataclass(frozen=True)
class Reading:
    """How one column of text was read and, if it stayed text for a reason, what would settle it."""

    format: str = ""
    doubt: Message | None = None
    choices: tuple[Choice, ...] = ()
    expected: bool = False  # text is most likely what the user wants, as for postal codes, so a run does not mention it


@dataclass
class Rows:
    relation: str  # a SELECT whose columns are ids (`c0`, `r0`…), with the rows in order
    columns: list[Column]
    files: list[str] = field(default_factory=list)  # what it reads outside the scratch folder
    faults: list[Fault] = field(default_factory=list)
    originals: list[Column] | None = None  # the row as a reject shows it, where `columns` would lose a bad value
    notes: list[Message] = field(default_factory=list)  # what was skipped, padded or assumed
    detected: dict[str, Any] = field(default_factory=dict)  # the settings that were found, by name
    options: dict[str, list[str]] = field(default_factory=dict)  # what a setting could be, such as the sheets
    readings: dict[str, Reading] = field(default_factory=dict)  # by column name
    count: int | None = None  # where it is known without reading
    is_numbered: bool = False  # `relation` has `ROW_NUMBER`. Numbering rows as they come keeps a query to one core
    partial: bool = False  # only the first rows were fetched
    uncertain: bool = False  # the columns cannot be known without sending a request
    awaits_copy: bool = False  # the types rest on the first rows until the columnar copy is made
    table: str | None = None  # set instead of all the above to start from another table's result
