"""`stockpot test`: the verdicts of pipelines' own tests, on standard error."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from transformers import document as documents
from transformers.context import Context
from transformers.environment import Folder
from transformers.messages import Message, _, shortened
from transformers.planning.plan import Plan
from transformers.problems import Cancelled, Invalid
from transformers.testing.comparing import Difference
from transformers.testing.running import verdicts

from .main import FAILED, INVALID, SUCCEEDED
from .terminal import Terminal

_MOST_LINES = 40


def run_tests(files: list[Path]) -> int:
    counts: Counter[int] = Counter()
    try:
        with Terminal() as terminal:
            for file in files:
                counts.update(_statuses(file, terminal))
    except Cancelled:
        raise KeyboardInterrupt from None
    _say(
        _(
            "%(passed)s passed, %(failed)s failed, %(invalid)s invalid.",
            passed=counts[SUCCEEDED],
            failed=counts[FAILED],
            invalid=counts[INVALID],
        )
    )
    return max(counts, default=SUCCEEDED)


def _statuses(file: Path, terminal: Terminal) -> Iterator[int]:
    _say(str(file))
    environment = Folder(file.parent)
    try:
        document = documents.load(file)
        with Context(environment, "validate") as context:
            if problems := Plan(context, document).problems:
                raise Invalid(*problems)
    except Invalid as error:
        for problem in error.problems:
            _say(problem.describe(), 1)
        yield INVALID
        return
    if not any(table.get("tests") for table in document["tables"]):
        _say(_("This pipeline has no tests."), 1)
    for verdict in verdicts(document, environment, terminal.cancelled):
        word = _("passed") if verdict.passed else _("FAILED") if verdict.ran else _("INVALID")
        _say(_("%(title)s: %(verdict)s", title=verdict.title, verdict=word), 1)
        lines = list(_lines(verdict.difference)) if verdict.difference else []
        for line in (*verdict.reasons, *lines[:_MOST_LINES]):
            _say(line, 2)
        if len(lines) > _MOST_LINES:
            _say(_("… and %(count)s more.", count=len(lines) - _MOST_LINES), 2)
        yield SUCCEEDED if verdict.passed else FAILED if verdict.ran else INVALID


def _lines(difference: Difference) -> Iterator[Message]:
    for row in difference.rows:
        if row.kind in ("missing", "unexpected"):
            values = _spelled({cell.column: cell.got for cell in row.cells})
            if row.kind == "missing":
                yield _("Expected row %(row)s is missing: %(values)s", row=row.number, values=values)
            else:
                yield _("Row %(row)s was not expected: %(values)s", row=row.number, values=values)
        for cell in (each for each in row.cells if each.differs):
            yield _(
                "Row %(row)s, column “%(name)s”: expected %(expected)s, got %(got)s",
                row=row.number,
                name=cell.column,
                expected=_spelled(cell.expected),
                got=_spelled(cell.got),
            )


def _spelled(value: Any) -> str:
    return shortened(documents.to_json(value), 300)


def _say(message: Message | str, depth: int = 0) -> None:
    print("  " * depth + str(message), file=sys.stderr)
