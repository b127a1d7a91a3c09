"""The rows of one table on their way through its steps: what a step's `build` works on."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import limits, types
from .batches import ROWS_PER_BATCH, Process, Work
from .context import Context
from .formulas.compiler import Compiler
from .formulas.expression import Expr
from .messages import Message, _
from .planning.stage import SOURCE, Counter, Outcome, Stage
from .problems import Invalid, invalid, within
from .rows import Fault, Rows
from .sql import any_of, is_id
from .types import BLANK, Column, Type


@dataclass(frozen=True)
class Mark:
    """The point just after a source or step."""

    step: int
    stage: int
    outcomes: int  # how many of the stage's come before it
    columns: Sequence[Column]


@dataclass(frozen=True)
class OtherTable:
    relation: str  # a name to put after FROM
    columns: Sequence[Column]  # with the ids `t0`, `t1`…


@dataclass
class Flow:
    context: Context
    other_table: Callable[[str], OtherTable]
    columns: list[Column] = field(default_factory=list)
    stages: list[Stage] = field(default_factory=list)
    # Set after a step failed in a way that leaves its columns unknown. Names are then taken on trust.
    uncertain: bool = False
    users: dict[str, set[int]] = field(default_factory=dict)  # the steps that ask for each name
    step_name: str = ""

    def __post_init__(self) -> None:
        self._numbers = itertools.count()
        self._kept: str | None = None  # the id of "no filter has dropped this row"
        self._step = SOURCE
        self._on_error: Any = "stop"
        self._entering: Sequence[Column] = ()
        self._emptied: list[str] = []

    # Reading settings

    def column(self, name: str, *setting: str | int) -> Column:
        """The column of that name, in any letter case. `setting` says where the name was given."""
        self.users.setdefault(name.casefold(), set()).add(self._step)
        if self.uncertain and not types.lookup(self.columns, name):
            return Column(name, BLANK, self.new_id())
        return types.require(self.columns, name, *setting)

    def named_columns(self, names: Sequence[str], *setting: str | int) -> list[Column]:
        """The columns of a list of names. Every name that is unknown or repeated is reported."""
        found: dict[str, Column] = {}
        problems = []
        for position, name in enumerate(names):
            try:
                if name.casefold() in found:
                    raise invalid(_("“%(name)s” is listed twice.", name=name), *setting, position)
                found[name.casefold()] = self.column(name, *setting, position)
            except Invalid as error:
                problems += error.problems
        if problems:
            raise Invalid(*problems)
        return list(found.values())

    def formula(self, text: str, *setting: str | int) -> Expr:
        with within(*setting):
            return Compiler(self).formula(text)

    def table(self, name: str, *setting: str | int) -> OtherTable:
        with within(*setting):
            return self.other_table(name)

    # Working on each row

    def new_id(self) -> str:
        return f"v{next(self._numbers)}"

    def let(self, sql: str) -> str:
        """Give an id to a value, so that it is computed once. The SQL must not throw for any row."""
        if is_id(sql):
            return sql
        id = self.new_id()
        self.stages[-1].definitions[id] = f"CASE WHEN {self._kept} THEN {sql} END" if self._kept else sql
        return id

    def value(self, expr: Expr) -> str:
        """The id of an expression's value. Rows for which it fails get the step's `on_error`."""
        self.fail(expr.faults)
        if self._on_error == "empty" and expr.faults:
            failed = any_of(fault.condition for fault in expr.faults)
            return self.let(f"CASE WHEN {failed} THEN NULL ELSE {expr.sql} END")
        return self.let(expr.sql)

    def put(self, name: str, expr: Expr) -> None:
        """Add a column, or replace the one of that name in its place."""
        old = types.lookup(self.columns, name)
        new = Column(old.name if old else name, expr.type, self.value(expr))
        self.columns = [new if column is old else column for column in self.columns] if old else [*self.columns, new]

    def keep(self, condition: str, faults: Sequence[Fault] = ()) -> None:
        """Drop the rows for which the condition is false or null."""
        self.fail(faults)
        if faults and self._on_error == "empty":  # which always keeps a failing row
            condition = any_of([condition, *(fault.condition for fault in faults)])
        self._count_emptied()
        self._kept = self.let(f"coalesce({condition}, false)")
        self.stages[-1].outcomes.append(Outcome(self._step, "drop", f"NOT {self._kept}"))

    def fail(self, faults: Iterable[Fault]) -> None:
        """Stop at, reject or count the rows with these faults, as the step's `on_error` says."""
        for fault in faults:
            if self._on_error == "empty":
                self._emptied.append(fault.condition)
            else:
                outcome = Outcome(self._step, self._on_error, fault.condition, fault, self._entering)
                self.stages[-1].outcomes.append(outcome)

    def count(self, name: str, label: Message, condition: str) -> None:
        """Report how many of the rows that get this far meet the condition."""
        stage = self.stages[-1]
        stage.counters.append(Counter(self._step, name, label, self.let(condition), len(stage.outcomes)))

    # Working on all rows

    @property
    def rows(self) -> str:
        """The name under which `reshape` finds the rows that have passed so far, in order."""
        return kept_rows(len(self.stages) - 1)

    @property
    def position(self) -> str:
        """An id in `rows` that grows from row to row, with gaps. Joins and windows need it to restore the order."""
        return position_in(len(self.stages) - 1)

    def reshape(
        self, select: str, columns: Sequence[Column], *, traceable: bool = False, streams: bool = False
    ) -> None:
        """Go on with the result of a SELECT over `rows`, which may sort, group, join or multiply them.

        Ids from before survive only if the SELECT passes them on, best with `*`, which costs only the ids in use.
        Its own aliases must be new ids, or words that do not look like an id.
        If `traceable`, each row is made from one of `rows` with `*`, and errors go on naming that row's number.
        If it `streams`, it reads all rows once and hands them on as they come, so they need not be held in memory.
        """
        self._count_emptied()
        row_number = self.stages[-1].row_number or self.position if traceable else None
        self.stages.append(Stage(select, row_number=row_number, streams=streams))
        self.columns = list(columns)
        self._entering = columns
        self._kept = None

    def new_column(self, name: str, type: Type) -> Column:
        """A column for `reshape`, whose SELECT must define its id."""
        return Column(name, type, self.new_id())

    def batch(
        self,
        inputs: Sequence[Column],
        outputs: Sequence[Type],
        process: Process,
        *,
        effects: bool = False,
        rows_per_batch: int = ROWS_PER_BATCH,
        is_row_wise: Callable[[], bool] = bool,
        may_stop: bool = False,
        is_harmless: bool = False,
    ) -> list[Column]:
        """Compute values in Python; see `batches`. They are returned as nameless columns, for the step to go on with.

        Work with `effects` starts only when the source's types are certain and the steps before it have succeeded.
        Work that `is_row_wise` answers each row by that row alone and logs nothing, so workers can share it.
        Work that `may_stop` can end the reading of the source, by an answer that says how many rows were `taken`.
        Work that `is_harmless`, such as printing, starts at once if no row can fail before it.
        """
        made = [self.new_column("", type) for type in outputs]
        work = Work(
            self.end(), tuple(inputs), made, process, effects, rows_per_batch, is_row_wise, may_stop, is_harmless
        )
        used = ", ".join(["0", *(column.id for column in inputs)])
        items = ", ".join(["*", *(f"concat({used}) AS {column.id}" for column in made[:1])])
        items += "".join(f", {made[0].id} AS {column.id}" for column in made[1:])
        entering = self._entering
        self.reshape(f"SELECT {items} FROM {self.rows}", self.columns, traceable=True)
        self.stages[-1].work, self._entering = work, entering
        return made

    # For the planner

    def start(self, rows: Rows, on_error: str) -> Mark:
        self.stages.append(Stage(rows.relation))
        self.columns = rows.originals or rows.columns
        self.begin(SOURCE, on_error)
        self.fail(rows.faults)
        self.columns = rows.columns
        return self.end()

    def begin(self, step: int, on_error: str) -> None:
        self._step, self._on_error, self._entering, self._emptied = step, on_error, self.columns, []

    def check_width(self) -> None:
        if len(self.columns) > limits.COLUMNS:
            raise invalid(_("A table can have at most %(limit)s columns.", limit=limits.COLUMNS))

    def end(self) -> Mark:
        self._count_emptied()
        return Mark(self._step, len(self.stages) - 1, len(self.stages[-1].outcomes), tuple(self.columns))

    def _count_emptied(self) -> None:
        if self._emptied:
            self.count("emptied", _("left empty"), any_of(self._emptied))
            self._emptied = []


def kept_rows(stage: int) -> str:
    return f"kept_{stage}"


def position_in(stage: int) -> str:
    return f"z{stage}"
