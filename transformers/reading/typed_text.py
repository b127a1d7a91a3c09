"""Giving types to a table of text, so that no value is changed.

Each column is judged on a sample, and its SQL throws on any value that the judgement does not cover. To be sure
beforehand, such values are searched for and added to the sample, until there are none.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from .. import schema
from ..context import WRONG_GUESS, Context
from ..document import Settings
from ..messages import _, gettext_noop
from ..problems import Invalid, invalid, within
from ..rows import Fault, Reading, Rows
from ..sql import literals
from ..types import LARGEST_SCALE, TEXT, Column, no_such_column
from . import doubts
from .guess import Guess, guess, pinned
from .spellings import Spelling, matches

_FOUND_PER_PASS = 40

_TYPE = schema.type_choice(gettext_noop("Type"), gettext_noop("A value that does not fit it is a row error."))
_PIN = schema.record(
    {
        "type": _TYPE,
        "format": schema.field(
            "string",
            gettext_noop("Format"),
            gettext_noop("How the values are spelled, such as 1.234,56 or dd/MM/yyyy."),
            minLength=1,
            maxLength=100,
        ),
        "scale": schema.field(
            "integer",
            gettext_noop("Decimal places"),
            gettext_noop("By default, as many as the longest value has."),
            minimum=0,
            maximum=LARGEST_SCALE,
        ),
    },
    required=["type"],
)
SETTINGS = {
    "columns": schema.field(
        "object",
        gettext_noop("Pinned types"),
        gettext_noop("The type of each column that is not to be guessed."),
        additionalProperties={"if": {"type": "object"}, "then": _PIN, "else": _TYPE},
        x_widget="pins",
    ),
    "nulls": schema.field(
        "array",
        gettext_noop("Treat as empty"),
        gettext_noop("Texts that stand for no value, such as - or NA."),
        items={"type": "string"},
        maxItems=100,
    ),
}


@dataclass
class TextTable:
    relation: str  # a SELECT of text columns `r0`, `r1`…, null where a cell is empty, and of any ids in `passed`
    names: list[str]
    sample: Sequence[Sequence[str | None]]  # the first rows
    passed: list[str] = field(default_factory=list)
    unnamed: frozenset[int] = frozenset()  # columns without a header, which are left out if they are empty too
    semicolons: bool = False  # such files come from places where 1.234 may mean a thousand


@dataclass
class _Judged:
    name: str
    position: int
    pin: Settings | None
    values: dict[str, None]  # a set that keeps its order, so that messages do not vary
    ruled_out: list[Spelling] = field(default_factory=list)
    guess: Guess = field(default=Guess(TEXT))

    def judge(self, comma_land: bool) -> None:
        if self.pin is None:
            self.guess = guess(self.values, comma_land=comma_land, ruled_out=self.ruled_out)
        else:
            with within("columns", self.name):
                self.guess = pinned(self.pin, self.values, comma_land=comma_land)

    @property
    def raw(self) -> str:
        return f"r{self.position}"

    @property
    def value(self) -> str:
        if spelling := self.guess.spelling:
            return spelling.read(self.raw, self.guess.type, spare_zeros="scale" in (self.pin or {}))
        return "CAST(NULL AS VARCHAR)" if self.guess.type.blank else self.raw

    @property
    def weight(self) -> str:
        """SQL that ranks surprises. The well-spelled one with the most places settles a decimal's scale in one pass."""
        places = f"length(regexp_extract({self.raw}, '[-.,/](\\d+)\\D*$', 1))"
        spelling = self.guess.spelling
        return f"{places} + CASE WHEN {matches(self.raw, spelling.shape)} THEN 1000 ELSE 0 END" if spelling else places

    def surprise(self, value: str) -> str | None:
        """SQL that is true for a value which could change the judgement."""
        if self.guess.spelling or self.guess.type.blank:
            return f"({value} IS NULL AND trim({self.raw}, ' ') <> '')"
        if self.guess.undecided:
            known = [matches(self.raw, f"{each.weak}|") for each in self.guess.undecided]
            return f"NOT ({' AND '.join(dict.fromkeys(known))})"
        return None


def typed(context: Context, table: TextTable, settings: Settings) -> Rows:
    nulls = [text.strip(" ") for text in settings.get("nulls", [])]
    columns = _sampled(table, pins_of(table.names, settings), nulls)
    comma_land = _in_comma_land(columns, table.semicolons)
    relation = table.relation
    if nulls:
        emptied = [
            f"CASE WHEN trim({c.raw}, ' ') NOT IN ({literals(nulls)}) THEN {c.raw} END AS {c.raw}" for c in columns
        ]
        relation = f"SELECT {', '.join(emptied + table.passed)} FROM ({relation})"

    sure = _judge(context, columns, relation, comma_land, table.unnamed)
    context.guessed |= not sure
    columns = [each for each in columns if not (each.position in table.unnamed and each.guess.type.blank)] or columns
    rows = Rows("", [Column(each.name, each.guess.type, f"c{each.position}") for each in columns])
    rows.originals = list(rows.columns)
    selected = list(table.passed)
    for index, (judged, column) in enumerate(zip(columns, rows.columns, strict=True)):
        selected.append(f"{_guarded(judged, sure)} AS {column.id}")
        if judged.pin and judged.guess.spelling:
            rows.originals[index] = raw = Column(judged.name, TEXT, judged.raw)
            selected.append(judged.raw)
            reason = _("The value does not fit the type %(type)s, which is pinned.", type=column.type.label)
            rows.faults.append(Fault(f"({column.id} IS NULL AND trim({raw.id}, ' ') <> '')", reason, (raw,)))
        rows.readings[judged.name] = (
            Reading(judged.guess.spelling.format if judged.guess.spelling else "")
            if judged.pin
            else doubts.explain(judged.name, judged.guess, judged.values, settings, comma_land=comma_land)
        )
    rows.relation = f"SELECT {', '.join(selected)} FROM ({relation})"
    return rows


def _guarded(column: _Judged, sure: bool) -> str:
    alarm = f"error('{WRONG_GUESS}')"
    if column.pin and sure:
        return column.value
    if column.guess.spelling or column.guess.type.blank:
        return f"coalesce({column.value}, CASE WHEN trim({column.raw}, ' ') <> '' THEN {alarm} END)"
    surprise = column.surprise(column.raw)
    return f"CASE WHEN {surprise} THEN {alarm} ELSE {column.raw} END" if surprise and not sure else column.raw


def pins_of(names: list[str], settings: Settings) -> dict[str, Settings]:
    """Each pin in its long form, by the column's name in small letters."""
    known = {name.casefold() for name in names}
    pins: Settings = settings.get("columns", {})
    if missing := [name for name in pins if name.casefold() not in known]:
        raise Invalid(*(invalid(no_such_column(name, names), "columns", name).problems[0] for name in missing))
    return {name.casefold(): {"type": pin} if isinstance(pin, str) else pin for name, pin in pins.items()}


def _sampled(table: TextTable, pins: dict[str, Settings], nulls: list[str]) -> list[_Judged]:
    columns = []
    sampled = zip_longest(*table.sample)
    for position, name in enumerate(table.names):
        cells = dict.fromkeys(next(sampled, ()))
        values = dict.fromkeys(value for cell in cells if cell and (value := cell.strip(" ")) not in nulls)
        columns.append(_Judged(name, position, pins.get(name.casefold()), values))
    return columns


def _in_comma_land(columns: list[_Judged], semicolons: bool) -> bool:
    """Whether the sample suggests decimal commas, which makes 1.234 ambiguous."""

    def shows(mark: str) -> bool:
        clear = re.compile(rf"-?\d[\d.,]*[{mark}](?:\d\d?|\d{{4,}})(?<![.,]\d\d[.,]\d{{4}})", re.ASCII)
        return any(clear.fullmatch(value) for column in columns for value in list(column.values)[:20])

    return shows(",") or (semicolons and not shows("."))


def _judge(context: Context, columns: list[_Judged], relation: str, comma_land: bool, unnamed: frozenset[int]) -> bool:
    """Judge every column, and tell whether that is known to hold for all rows."""
    unclear = []
    for column in columns:
        try:
            column.judge(comma_land)
        except Invalid:
            if "format" in (column.pin or {}):
                raise
            unclear.append(column)  # a later row may show which format a pinned type has
    certain = context.careful or unclear or any(columns[position].guess.type.blank for position in unnamed)
    if not (certain or context.searching):
        return False
    for column in unclear:
        column.values.update(_spread(context, column, relation))
        column.judge(comma_land)
    while columns := [column for column in columns if column.surprise(column.value)]:
        columns = _learn(context, columns, relation, comma_land)
        if columns and not certain:
            return False  # the run itself is the next pass
    return True


def _spread(context: Context, column: _Judged, relation: str) -> dict[str, None]:
    """Values from all over the column: one for each length and start, which covers every day and month."""
    query = f"SELECT min(v) FROM (SELECT trim({column.raw}, ' ') v FROM ({relation})) WHERE v <> ''"
    found = context.database.execute(f"{query} GROUP BY length(v), left(v, 5) ORDER BY 1 LIMIT 20000").fetchall()
    return dict.fromkeys(value for (value,) in found)


def _learn(context: Context, columns: list[_Judged], relation: str, comma_land: bool) -> list[_Judged]:
    """One pass over all rows for surprises. Returns the columns whose judgement they changed."""
    found = ", ".join(f"CASE WHEN {each.surprise(each.value)} THEN {each.raw} END AS {each.raw}" for each in columns)
    lists = ", ".join(
        f"coalesce(max_by({each.raw}, {each.weight}, {_FOUND_PER_PASS}) || min({each.raw}, {_FOUND_PER_PASS}), [])"
        for each in columns
    )
    query = f"SELECT {lists} FROM (SELECT {found} FROM ({relation}))"
    surprises = context.remember(query, lambda: context.database.execute(query).fetchall()[0])
    changed = []
    for column, values in zip(columns, surprises, strict=True):
        if not values:
            continue
        before, known = column.guess, len(column.values)
        column.values.update(dict.fromkeys(sorted(value.strip(" ") for value in values)))
        try:
            column.judge(comma_land)
        except Invalid:
            column.values.update(_spread(context, column, relation))
            column.judge(comma_land)
        if column.guess == before and before.spelling and not column.pin:
            # They have the right shape and yet no value: 31 February, or more digits than the type holds.
            column.ruled_out.append(before.spelling)
            column.judge(comma_land)
        if column.guess != before or (before.undecided and len(column.values) > known):
            changed.append(column)
    return changed
