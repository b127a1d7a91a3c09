"""What the rules do to one row of a preview, phase by phase."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from ..document import Settings
from ..editing.preview import SECONDS, Preview
from ..messages import Message
from ..types import as_json_object
from .engine import Work
from .program import Extractor, Follower
from .records import Records
from .step import ROWS_PER_BATCH, RulesStep
from .values import Record, dumps, loads


@dataclass(frozen=True)
class Change:
    path: str
    value: str | None  # as JSON; None if the field was deleted


@dataclass(frozen=True)
class Event:
    line: int
    label: str  # the selector, the operation or the source
    kind: Literal["matched", "missed", "applied", "hid"]
    changes: list[Change] = field(default_factory=list)


@dataclass
class Phase:
    name: str
    events: list[Event] = field(default_factory=list)
    dropped: bool = False


@dataclass
class Trace:
    row: int  # among the rows that enter the step, from 1
    result_row: int | None  # among those that leave it
    record: str
    phases: list[Phase]  # up to the one that dropped it
    error: Message | None


def trace(
    preview: Preview, mark: int, settings: Settings, number: int, *, of_result: bool, abandoned: Callable[[], bool]
) -> Trace | None:
    """`number` counts the rows that enter the step at `mark` or, if `of_result`, those that leave it."""
    step = RulesStep(preview.table.flow.context, settings, preview.table.marks[mark - 1].columns)
    entered = left = 0
    deadline = time.monotonic() + SECONDS

    def cancelled() -> bool:
        return time.monotonic() > deadline or abandoned()

    for records in _entering(preview, mark):
        work = _started(step, records, cancelled)
        step.answer(step.engine.run(work), {})
        failed = set(work.errors)
        passed = sorted({*work.alive, *failed} if settings.get("on_error") == "empty" else {*work.alive} - failed)
        candidates, position = (passed, number - left - 1) if of_result else (range(len(records)), number - entered - 1)
        if 0 <= position < len(candidates):
            row = candidates[position]
            phases = _phases(step, _started(step, [records[row]], cancelled))
            result_row = left + passed.index(row) + 1 if row in passed else None
            return Trace(entered + row + 1, result_row, dumps(records[row]), phases, work.errors.get(row))
        entered, left = entered + len(records), left + len(passed)
    return None


def _entering(preview: Preview, mark: int) -> Iterator[list[Record]]:
    query = preview.query(mark - 1)
    record = as_json_object(query.last.columns)
    result = preview.connection.execute(query.statement(f"SELECT {record} FROM {query.passed_rows([record])}"))
    while rows := result.fetchmany(ROWS_PER_BATCH // 8):
        yield [{key: value for key, value in loads(text).items() if value is not None} for (text,) in rows]


def _started(step: RulesStep, records: list[Record], cancelled: Callable[[], bool]) -> Work:
    carried = step.carried.name if step.carried else None
    matched = [record.get(carried or "") for record in records] if step.reads_carried else None
    own = [{key: value for key, value in record.items() if key != carried} for record in records]
    work = step.engine.start(Records(own), matched)
    work.cancelled = cancelled
    return work


def _phases(step: RulesStep, work: Work) -> list[Phase]:
    engine = step.engine
    phases = {name: Phase(name) for name in engine.phases}
    before: Record = {} if engine.extracts else work.source.whole([0])[0]

    def watch(name: str, rule: Extractor | Follower | None, work: Work) -> None:
        nonlocal before
        phase, now = phases[name], dict(work.records[0] or {}) if work.records else before
        if isinstance(rule, Extractor):
            label = rule.extraction.source.text or rule.target.text
            written = [] if rule.extraction.of(work.source.whole([0])[0]) is None else [rule.target]
            changes = [Change(path.text, dumps(path.get(now))) for path in written]
            phase.events.append(Event(rule.line, label, "applied", changes))
        elif rule and before:
            phase.events.append(Event(rule.line, rule.name, "applied", list(_changes(before, now))))
        elif not rule:
            phase.dropped = not work.alive
            if name == "selection":
                phase.events = [
                    Event(each.line, text, "matched" if work.matches[text] else "missed")
                    for text, each in engine.program.selectors.items()
                ]
            elif name == "output":
                hidden = engine.program.hidden.values()
                phase.events = [Event(line, path.text, "hid") for path, line in hidden if path.has(before)]
        before = now

    work.watch = watch
    engine.run(work, thorough=True)
    ordered = list(phases.values())
    return ordered[: next((at + 1 for at, phase in enumerate(ordered) if phase.dropped), None)]


def _changes(before: dict[str, Any], after: dict[str, Any], prefix: str = "") -> Iterator[Change]:
    for key in before | after:
        old, new = before.get(key), after.get(key)
        if key not in after:
            yield Change(prefix + key, None)
        elif type(old) is dict and type(new) is dict:
            yield from _changes(old, new, f"{prefix}{key}.")
        elif key not in before or dumps(old) != dumps(new):
            yield Change(prefix + key, dumps(new))
