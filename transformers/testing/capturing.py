"""Making a test of what a preview shows: its first rows go in, and what comes of them is expected."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any

from ..document import Document, Settings, from_json, to_json
from ..editing.preview import Preview, previewing
from ..messages import Message, _, joined
from ..planning.plan import TablePlan
from ..problems import invalid
from ..rest import recordings
from ..sql import any_of, literals
from ..types import Column, as_json_object, as_text
from .comparing import Record
from .running import Outcome, outcome

ROWS = 20
_ROWS_IF_NONE_PASS = 200
_OTHER_ROWS = 100
_EXPECTATIONS = ("expect", "rejected", "error")


def capture(
    document: Document, table: TablePlan, name: str, offset: int = 0, cancelled: Callable[[], bool] = bool
) -> Settings:
    """The table must be valid. `offset` source rows are skipped. Raises `Invalid` or `RunFailed`."""
    context = table.flow.context
    with previewing(table, whole=offset > 0, cancelled=cancelled) as preview:
        rows = _records(preview, 0, f"LIMIT {_ROWS_IF_NONE_PASS} OFFSET {offset}")
        others = {
            count: {other.name: _other(preview, other, rows[:count]) for other in _looked_up(table)}
            for count in (ROWS, _ROWS_IF_NONE_PASS)
        }
    if not rows:
        raise invalid(_("The source has no rows to make a test of."))
    calls_api = any(step.get("enabled") is not False and step["type"] == "rest_api" for step in table.steps)
    tested = recordings.tested(context.environment) if calls_api else []

    def tried(count: int, answers: Sequence[Settings] = ()) -> tuple[Settings, Outcome]:
        parts = {"parameters": dict(context.parameters), "tables": others[max(count, ROWS)], "answers": answers}
        given = _given(table.marks[0].columns, rows[:count]) if "source" in table.document else {}
        test = {"name": name, **given} | {key: value for key, value in parts.items() if value}
        return test, outcome(document, table.index, test, context.environment, cancelled)

    test, got = _answered(tried, tested) if calls_api else tried(ROWS)
    is_idle = not (calls_api or got.rows or got.error)
    if is_idle and len(rows) > ROWS and (longer := tried(_ROWS_IF_NONE_PASS))[1].rows:
        test, got = longer
    return expecting(test, got, outcome(document, table.index, test, context.environment, cancelled))


def _answered(
    tried: Callable[[int, Sequence[Settings]], tuple[Settings, Outcome]], answers: Sequence[Settings]
) -> tuple[Settings, Outcome]:
    """The editor has answers only for the first few rows, and older ones besides. They come newest first."""
    rows = bisect_left(range(1, ROWS + 1), True, key=lambda count: bool(tried(count, answers)[1].error))
    test, got = tried(max(rows, 1), answers)
    if got.error:
        advice = _("A test can replay only answers that its REST step got in the editor, so test that step first.")
        raise invalid(joined(got.error, advice))
    needed = bisect_left(range(len(answers)), True, key=lambda count: not tried(rows, answers[:count])[1].error)
    return tried(rows, answers[:needed]) if needed < len(answers) else (test, got)


def expecting(test: Settings, got: Outcome, again: Outcome) -> Settings:
    """The test, changed so that it expects this outcome. A column that comes out otherwise `again` is left out."""
    kept = {key: value for key, value in test.items() if key not in _EXPECTATIONS}
    if got.error:
        return kept | {"error": str(_without_place(got.error))}
    pairs = zip(got.rows, again.rows, strict=False)
    varying = {name for one, other in pairs for name in one if one[name] != other[name]}
    rows = [{name: value for name, value in row.items() if name not in varying} for row in got.rows]
    return kept | {"expect": rows} | ({"rejected": got.rejected} if got.rejected else {})


def _without_place(error: Message) -> Any:
    """So that the test outlives a step's move or new name."""
    return error.values["message"] if error.values.keys() >= {"place", "message"} else error


def _given(columns: Sequence[Column], rows: list[Record]) -> Settings:
    for name in (each.name for each in columns if each.type.kind == "float"):
        if any(isinstance(row[name], str) for row in rows):
            raise invalid(_("A test's rows cannot hold NaN or infinity, as the column “%(name)s” does.", name=name))
    types = {
        each.name: {"type": "decimal", "scale": each.type.scale} if each.type.kind == "decimal" else each.type.kind
        for each in columns
        if not (each.type.blank and rows)
    }
    return {"columns": types, "given": rows}


def _records(preview: Preview, mark: int, ending: str) -> list[Record]:
    query = preview.query(mark)
    columns = query.last.columns
    rows = query.passed_rows(column.id for column in columns)
    found = preview.connection.execute(query.statement(f"SELECT {as_json_object(columns)} FROM {rows} {ending}"))
    return [from_json(text) for (text,) in found.fetchall()]


def _looked_up(table: TablePlan) -> list[TablePlan]:
    """The tables that its steps read. One that is only its source is replaced by the given rows."""
    steps = to_json(table.steps).casefold()
    source = table.document.get("source", {})
    start = source["table"].casefold() if source.get("type") == "table" else None
    return [
        other
        for other in table.reads.values()
        if other.name.casefold() != start or re.search(rf"(?<!\w){re.escape(to_json(start)[1:-1])}(?!\w)", steps)
    ]


def _other(preview: Preview, other: TablePlan, given: list[Record]) -> Settings:
    """A small table whole. Of a large one, the rows whose join keys occur in the given rows, or else its first."""
    source, last = Preview(other, lambda: preview.connection, whole=True), len(other.marks) - 1
    columns = other.marks[last].columns
    rows = _records(source, last, f"LIMIT {_OTHER_ROWS + 1}")
    if len(rows) > _OTHER_ROWS:
        values = {
            (name.casefold(), value if isinstance(value, str) else to_json(value))
            for row in given
            for name, value in row.items()
        }
        conditions = [
            f"{as_text(column.id, column.type)} IN ({literals(wanted)})"
            for step in preview.table.steps
            if step["type"] == "join" and step.get("enabled") is not False
            if step["table"].casefold() == other.name.casefold()
            for own, theirs in step.get("keys", {}).items()
            for column in columns
            if column.name.casefold() == theirs.casefold()
            if (wanted := sorted(text for name, text in values if name == own.casefold()))
        ]
        rows = _records(source, last, f"WHERE {any_of(conditions)} LIMIT {_ROWS_IF_NONE_PASS}") or rows[:ROWS]
    return _given(columns, rows)
