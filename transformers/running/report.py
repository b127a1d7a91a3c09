"""Accounting for every row: the counts of a table and its steps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..messages import Message, _
from ..planning.query import Query
from ..planning.stage import ROW_ERROR, SOURCE, Counter


@dataclass
class StepReport:
    name: str
    rows_in: int = 0
    out: int = 0
    dropped: int = 0
    rejected: int = 0  # in a preview, also the rows that would stop the run
    counts: dict[str, tuple[Message, int]] = field(default_factory=dict)  # whatever else the step counts, by name
    reasons: list[tuple[Message, int]] = field(default_factory=list)  # why rows were rejected, and how many

    def count_reason(self, reason: Message, rows: int) -> None:
        earlier = sum(count for each, count in self.reasons if each == reason)
        others = [each for each in self.reasons if each[0] != reason]
        self.reasons = sorted([*others, (reason, earlier + rows)], key=lambda each: (-each[1], str(each[0])))

    def as_json(self) -> dict[str, Any]:
        rows = {"in": self.rows_in, "out": self.out, "dropped": self.dropped, "rejected": self.rejected}
        return {"name": self.name, **rows, **{name: count for name, (_label, count) in self.counts.items()}}


@dataclass
class TableReport:
    name: str
    source: StepReport
    steps: list[StepReport]
    notes: list[Message] = field(default_factory=list)

    @property
    def written(self) -> int:
        return [self.source, *self.steps][-1].out

    @property
    def rejected(self) -> int:
        return sum(each.rejected for each in (self.source, *self.steps))

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "read": self.source.rows_in,
            "written": self.written,
            "rejected": self.rejected,
            "steps": [step.as_json() for step in self.steps],
            "notes": [str(note) for note in self.notes],
        }


def _counters(query: Query, stage: int) -> list[Counter]:
    return [each for each in query.stages[stage].counters if each.step <= query.last.step]


def counter_ids(query: Query, stage: int) -> list[str]:
    return [counter.id for counter in _counters(query, stage)]


def tally_sql(query: Query) -> str:
    """For each of its own stages and fate: the number of rows, and how many of them meet each counter."""
    selects = []
    for stage in query.own_stages:
        if (known := query.known_count(stage)) is not None:
            selects.append(f"SELECT {stage}, 0, {known}, CAST([] AS BIGINT[])")
            continue
        ids = counter_ids(query, stage)
        counts = ", ".join(f"count(*) FILTER ({id})" for id in ids)
        rows = query.all_rows(stage, ids)
        selects.append(f"SELECT {stage}, fate, count(*), CAST([{counts}] AS BIGINT[]) AS met FROM {rows} GROUP BY fate")
        if offenders := query.offenders(stage):
            selects.append(f"SELECT {stage}, error('{ROW_ERROR}'), 0, [] FROM ({offenders})")
    return " UNION ALL ".join(selects)


def from_tally(query: Query, tally: Sequence[tuple[Any, ...]]) -> TableReport:
    table = query.table
    marks = [mark for mark in table.marks if mark.step <= query.last.step]
    reports = {mark.step: StepReport(table.place(mark.step).step_name) for mark in marks}
    fates: dict[int, dict[int, int]] = defaultdict(dict)
    for stage in range(len(query.stages)):
        for counter in _counters(query, stage):
            reports[counter.step].counts[counter.name] = (counter.label, 0)
    for stage, fate, rows, counts in tally:
        fates[stage][fate] = fates[stage].get(fate, 0) + rows
        if fate:
            outcome = query.outcomes(stage)[fate - 1]
            report = reports[outcome.step]
            report.dropped += rows * (outcome.action == "drop")
            report.rejected += rows * (outcome.action != "drop")
            if outcome.fault and outcome.action != "drop":
                report.count_reason(outcome.fault.reason, rows)
        for counter, count in zip(_counters(query, stage), counts, strict=True):
            if not fate or fate > counter.after:
                own = reports[counter.step].counts
                own[counter.name] = (counter.label, own[counter.name][1] + count)

    entering = sum(fates[0].values())
    for mark in marks:
        report = reports[mark.step]
        report.rows_in = entering
        report.out = entering = sum(rows for fate, rows in fates[mark.stage].items() if not 0 < fate <= mark.outcomes)
        if query.stages[mark.stage].picks:
            report.dropped = report.rows_in - report.out - report.rejected
        # Steps that group or multiply rows balance their books with one of these.
        if surplus := report.out + report.dropped + report.rejected - report.rows_in:
            name, label = ("added", _("added")) if surplus > 0 else ("merged", _("merged"))
            report.counts[name] = (label, abs(surplus))
    source = reports.pop(SOURCE)
    return TableReport(table.name, source, list(reports.values()), list(table.source.notes))
