"""Running tests with the engine that runs pipelines, into a folder that is thrown away."""

import copy
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .. import schema
from ..document import Document, Settings, from_json
from ..environment import Environment, Folder
from ..messages import Message, _
from ..planning import schema_check
from ..problems import Cancelled, Invalid, RunFailed, invalid
from ..rest.settings import RECORDED
from ..running.run import run
from ..running.watch import Observer
from .comparing import Difference, Record, compare
from .staging import staged

SECONDS = 60  # for one test
_RESULT_BYTES = 50_000_000


@dataclass
class Outcome:
    """What a table made of a test's rows."""

    rows: list[Record] = field(default_factory=list)
    rejected: int = 0
    error: Message | None = None


@dataclass
class Verdict:
    table: int
    table_name: str
    position: int
    test: Settings
    reasons: list[Message] = field(default_factory=list)  # why it failed
    difference: Difference | None = None
    ran: bool = True  # otherwise the test or its table is invalid

    @property
    def passed(self) -> bool:
        return not self.reasons

    @property
    def title(self) -> Message:
        return _("Table “%(table)s”, test “%(name)s”", table=self.table_name, name=self.test["name"])


class _Quiet(Observer):
    def __init__(self, cancelled: Callable[[], bool]) -> None:
        self._cancelled, self._deadline = cancelled, time.monotonic() + SECONDS

    def show(self, lines: Sequence[str]) -> None: ...

    def cancelled(self) -> bool:
        return time.monotonic() > self._deadline or self._cancelled()


def verdicts(
    document: Document, environment: Environment, cancelled: Callable[[], bool] = bool, *, only: int | None = None
) -> Iterator[Verdict]:
    """Of every table's tests, or of one table's. The document must fit `schema.FRAME`."""
    for index, table in enumerate(document["tables"]):
        for position, test in enumerate(table.get("tests", []) if only in (None, index) else []):
            verdict = Verdict(index, table["name"], position, test)
            try:
                if "error" in test and test.keys() & {"expect", "rejected"}:
                    raise invalid(_("A test expects either an error or rows, not both."), "error")
                _judge(verdict, outcome(document, index, test, environment, cancelled))
            except Invalid as error:
                verdict.ran, verdict.reasons = False, reasons_of(error)
            yield verdict


def reasons_of(error: Invalid) -> list[Message]:
    """A problem that lies in no table is the test's own."""
    return [each.message if each.place.table is None else each.describe() for each in error.problems]


def outcome(
    document: Document, index: int, test: Settings, environment: Environment, cancelled: Callable[[], bool] = bool
) -> Outcome:
    """Raises `Invalid` if the test cannot be run, or not within its limits."""
    if problems := schema_check.check(test.get("answers", []), RECORDED):
        raise invalid(_("A recorded answer is faulty: %(problem)s", problem=problems[0].message), "answers")
    with tempfile.TemporaryDirectory(prefix="stockpot-test-") as folder:
        enclosed = _writing_into(Path(folder), environment)
        enclosed.recorded_answers = test.get("answers", [])
        pipeline, at = staged(document, index, test, enclosed)
        for number, table in enumerate(pipeline["tables"]):
            table["rejects"] = {"type": "ndjson", "path": f"rejects-{number}.ndjson"}
        pipeline["tables"][at]["target"] = {"type": "ndjson", "path": "result.ndjson"}
        observer, result = _Quiet(cancelled), Path(folder, "result.ndjson")
        try:
            report = run(pipeline, enclosed, observer=observer)[at]
        except RunFailed as failure:
            if cancelled():
                raise Cancelled from None
            if observer.cancelled():
                raise invalid(_("The test was stopped after %(seconds)s seconds.", seconds=SECONDS)) from None
            return Outcome(error=failure.message)
        if report.written > schema.MOST_TEST_ROWS or result.stat().st_size > _RESULT_BYTES:
            message = _(
                "A test's result can have at most %(rows)s rows and %(bytes)s bytes.",
                rows=schema.MOST_TEST_ROWS,
                bytes=_RESULT_BYTES,
            )
            raise invalid(message)
        return Outcome([from_json(line.decode()) for line in result.read_bytes().splitlines()], report.rejected)


def _writing_into(folder: Path, environment: Environment) -> Environment:
    """A copy keeps whatever else the environment allows and forbids."""
    enclosed = copy.copy(environment)
    enclosed.place = Folder(folder, confined=True).place  # type: ignore[method-assign]
    enclosed.kept_answers = None
    return enclosed


def _judge(verdict: Verdict, got: Outcome) -> None:
    test, reasons = verdict.test, verdict.reasons
    if "error" in test:
        if got.error is None:
            reasons.append(_("The error “%(text)s” was expected, but the run succeeded.", text=test["error"]))
        elif test["error"].casefold() not in str(got.error).casefold():
            message = _("The error “%(text)s” was expected, but it was: %(error)s", text=test["error"], error=got.error)
            reasons.append(message)
    elif got.error:
        reasons.append(_("The run failed: %(error)s", error=got.error))
    else:
        verdict.difference = compare(test["expect"], got.rows, any_order=test.get("any_order", False))
        reasons += verdict.difference.summary()
        if got.rejected != (expected := test.get("rejected", 0)):
            reasons.append(_("Rows set aside: %(got)s, not %(expected)s.", got=got.rejected, expected=expected))
