"""Rows that fail: finding the first few, and writing all that are set aside."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .. import duck
from ..messages import _, joined
from ..planning.stage import Outcome
from ..problems import RowError
from ..sql import literal, read_parquet
from ..types import INTEGER, JSON, TEXT, Column, as_json_object, as_text
from ..writing.writer import copy_statement

if TYPE_CHECKING:
    from ..planning.plan import TablePlan
    from ..planning.query import Query

REJECT_COLUMNS = [
    Column("step", TEXT, "c0"),
    Column("row", INTEGER, "c1"),
    Column("reason", TEXT, "c2"),
    Column("values", JSON, "c3"),
    Column("data", JSON, "c4"),
]
_CELLS_OF_A_REJECT = 100  # as many as it weighs, with its row as JSON


def _with_action(query: Query, stage: int, actions: Collection[str]) -> dict[int, Outcome]:
    return {fate: each for fate, each in enumerate(query.outcomes(stage), 1) if each.action in actions}


def _by_fate(values: dict[int, str]) -> str:
    """SQL that picks a value by the row's fate."""
    fates: dict[str, list[int]] = {}
    for fate, value in values.items():
        fates.setdefault(value, []).append(fate)
    return "CASE " + " ".join(f"WHEN fate IN {(-1, *each)} THEN {value}" for value, each in fates.items()) + " END"


def _shown(outcome: Outcome) -> tuple[Column, ...]:
    return outcome.fault.shown if outcome.fault else ()


def _details(outcomes: dict[int, Outcome]) -> str:
    details = {fate: each.fault.detail for fate, each in outcomes.items() if each.fault}
    return f"CAST({_by_fate(details)} AS VARCHAR)"


def first_errors(
    connection: duck.Connection, query: Query, stage: int, actions: Collection[str], limit: int, step: int | None = None
) -> list[RowError]:
    """The first rows of a stage that fail, in any step or in the given one."""
    outcomes = {fate: each for fate, each in _with_action(query, stage, actions).items() if step in (None, each.step)}
    if not outcomes:
        return []
    query = query.holding(stage)
    texts = {
        fate: f"CAST([{', '.join(as_text(column.id, column.type) for column in _shown(each))}] AS VARCHAR[])"
        for fate, each in outcomes.items()
    }
    number = query.stages[stage].row_number or "NULL"  # which a row that a step made from nothing has too
    place = f"coalesce({number}, row_number() OVER ())"
    told = f"{_by_fate(texts)}, {_details(outcomes)}"
    numbered = f"SELECT {place} AS position, * FROM {query.all_rows(stage, [number, told])}"
    select = f"SELECT position, fate, {told} FROM ({numbered}) WHERE fate IN {(-1, *outcomes)} LIMIT {limit}"
    errors = []
    for position, fate, values, detail in connection.execute(query.statement(select)).fetchall():
        outcome = outcomes[fate]
        assert outcome.fault
        shown = dict(zip((column.name for column in _shown(outcome)), values, strict=True))
        reason = joined(outcome.fault.reason, _("%(text)s", text=detail)) if detail else outcome.fault.reason
        errors.append(RowError(query.table.place(outcome.step), position, reason, shown))
    return errors


@dataclass
class _Caught:
    outcomes: dict[int, Outcome]
    rows: Path
    fates: Path


class Rejects:
    """Catches a table's rejected rows in the pass that writes its result.

    Numbering rows as they are read would keep that pass to one core. So each stage's fates are written in order,
    and the positions of the rejected ones are looked up afterwards.
    """

    def __init__(self, table: TablePlan) -> None:
        self._table = table
        self._caught: list[_Caught] = []

    def copies(self, query: Query) -> list[str]:
        context, copies = self._table.flow.context, []
        for stage in query.own_stages:
            if outcomes := _with_action(query, stage, ["reject"]):
                caught = _Caught(outcomes, context.scratch_file(".parquet"), context.scratch_file(".parquet"))
                shown = _by_fate({fate: as_json_object(_shown(each)) for fate, each in outcomes.items()})
                data = _by_fate({fate: as_json_object(each.row) for fate, each in outcomes.items()})
                number = query.stages[stage].row_number or "CAST(NULL AS BIGINT)"
                rows = query.all_rows(stage, [number, shown, data, detail := _details(outcomes)])
                items = f"{number} AS known, {detail} AS detail, {shown} AS c3, {data} AS c4"
                select = f"SELECT {items} FROM {rows} WHERE fate IN {(-1, *outcomes)}"
                self._caught.append(caught)
                copies += [
                    copy_statement(select, caught.rows, duck.parquet_options(_CELLS_OF_A_REJECT)),
                    copy_statement(f"SELECT fate FROM {rows}", caught.fates, "FORMAT parquet"),
                ]
        return copies

    def relation(self) -> str:
        """The rejected rows in `REJECT_COLUMNS`, once the copies have run."""
        selects = []
        for caught in self._caught:
            outcomes = caught.outcomes.items()
            steps = _by_fate(
                {fate: literal(self._table.place(each.step).step_name or "source") for fate, each in outcomes}
            )
            reasons = _by_fate({fate: literal(str(each.fault and each.fault.reason)) for fate, each in outcomes})
            positions = (
                f"SELECT * FROM {read_parquet(caught.fates, numbered=True)} WHERE fate IN {(-1, *caught.outcomes)}"
            )
            selects.append(
                f"SELECT {steps} AS c0, coalesce(known, file_row_number + 1) AS c1, "
                f"concat_ws(' ', {reasons}, detail) AS c2, c3, c4 "
                f"FROM ({positions}) POSITIONAL JOIN (SELECT known, detail, c3, c4 FROM {read_parquet(caught.rows)})"
            )
        empty = ", ".join(f"CAST(NULL AS {column.type.sql}) AS {column.id}" for column in REJECT_COLUMNS)
        return "(" + (" UNION ALL ".join(selects) or f"SELECT {empty} LIMIT 0") + ")"
