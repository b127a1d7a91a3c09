"""A run of steps that keep each row in its place, fused into one SELECT.

Rows are not removed inside a stage. Each gets a `fate`: 0 if it passes, or else the number of the first outcome
that applies to it. So one pass gives the result, the rejects and every step's counts.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..batches import Work
from ..messages import Message
from ..rows import Fault
from ..sql import ids_in
from ..types import Column

SOURCE = -1  # the step number of a table's source
ROW_ERROR = "stockpot: a row failed"
_LAYERS_PER_FATE = 4


@dataclass(frozen=True)
class Outcome:
    step: int
    action: Literal["drop", "stop", "reject"]
    condition: str
    fault: Fault | None = None
    row: Sequence[Column] = ()  # the row as it entered the step


@dataclass(frozen=True)
class Counter:
    """Counts the rows that reach a point and meet a condition, without changing their fate."""

    step: int
    name: str
    label: Message
    id: str
    after: int  # how many outcomes come before it


@dataclass(frozen=True)
class Shortcut:
    """A cheaper relation for a stage, which is right unless some row stops the run anyway."""

    relation: str
    offenders: str  # a SELECT that has a row if one does


@dataclass
class Stage:
    relation: str
    definitions: dict[str, str] = field(default_factory=dict)  # id → SQL that never throws, in order of making
    outcomes: list[Outcome] = field(default_factory=list)
    counters: list[Counter] = field(default_factory=list)
    row_number: str | None = None  # the id of the number that errors give a row; by default, its place in the stage
    picks: bool = False  # the rows that `relation` leaves out count as dropped
    streams: bool = False  # `relation` reads all rows, once, and hands them on as they come
    shortcut: Shortcut | None = None
    work: Work | None = None  # if set, it makes the rows, and `relation` only tells what they are made from

    def fates(self, outcomes: int, *, stopping: bool) -> list[str]:
        """A WHEN clause for each of the first `outcomes`. If `stopping`, a row that must stop the run throws."""
        return [
            f"WHEN {outcome.condition} THEN "
            + (f"error('{ROW_ERROR}')" if stopping and outcome.action == "stop" else str(number))
            for number, outcome in enumerate(self.outcomes[:outcomes], 1)
        ]

    def mentioned(self) -> set[str]:
        """Every id that the stage may ask for, whatever its readers want."""
        columns = [*(self.work.inputs if self.work else ())]
        for outcome in self.outcomes:
            columns += outcome.fault.shown if outcome.fault else ()
            columns += outcome.row if outcome.action == "reject" else ()
        pieces = [self.relation, *self.definitions.values(), *(each.condition for each in self.outcomes)]
        pieces += [each.fault.detail for each in self.outcomes if each.fault]
        named = [*(each.id for each in columns), *(each.id for each in self.counters)]
        return {*named, *(id for sql in pieces for id in ids_in(sql))}

    def inputs(self, wanted: Iterable[str]) -> set[str]:
        """The ids of the relation that the wanted ones are computed from."""
        return self._needed(wanted) - self.definitions.keys()

    def select(self, ids: Iterable[str], fates: Sequence[str], relation: str) -> str:
        """SQL for the ids and the fate, in as few nested SELECTs as their dependencies allow."""
        wanted = sorted(set(ids))
        needed = self._needed([*wanted, *ids_in(" ".join(fates))])
        depths: dict[str, int] = {}
        layers: dict[int, dict[str, str]] = {}

        def depth_of(sql: str) -> int:
            return 1 + max((depths.get(used, 0) for used in ids_in(sql)), default=0)

        def define(id: str, sql: str) -> None:
            depths[id] = depth_of(sql)
            layers.setdefault(depths[id], {})[id] = sql

        for id, sql in self.definitions.items():
            if id in needed:
                define(id, sql)

        # A deep stage settles the fate so far on the way. Else every layer would hand on all that the conditions use.
        cases: list[str] = []
        settled = 0
        for number, case in enumerate(fates):
            if cases and (depth := depth_of(case)) > settled + _LAYERS_PER_FATE:
                define(so_far := f"f{number}", _first_of(cases))
                cases, settled = [f"WHEN {so_far} <> 0 THEN {so_far}"], depth
            cases.append(case)

        fate = _first_of(cases)
        live, selects = {*wanted, *ids_in(fate)}, [[*wanted, f"{fate} AS fate"]]
        for _depth, layer in sorted(layers.items(), reverse=True):
            live.difference_update(layer)
            selects.append([*sorted(live), *(f"{sql} AS {id}" for id, sql in layer.items())])
            live.update(used for sql in layer.values() for used in ids_in(sql))
        return "".join(f"SELECT {', '.join(items)} FROM (" for items in selects) + relation + ")" * len(selects)

    def _needed(self, wanted: Iterable[str]) -> set[str]:
        needed = set(wanted)
        for id in reversed(self.definitions):
            if id in needed:
                needed.update(ids_in(self.definitions[id]))
        return needed


def _first_of(cases: Sequence[str]) -> str:
    return f"CAST(CASE {' '.join(cases)} ELSE 0 END AS INTEGER)" if cases else "0"
