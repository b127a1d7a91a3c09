"""Changes to a table's tests. Each works on the document that `drafts.editing` yields."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.utils.translation import gettext as _

from transformers import document as documents
from transformers import limits, schema
from transformers.document import Document, Settings
from transformers.planning import schema_check
from transformers.problems import Invalid, RunFailed
from transformers.testing import capturing, running

from ..environment import WebEnvironment, planning
from ..models import Pipeline
from ..refusals import Refused

_TEST_BYTES = 1_000_000


def add_from_preview(
    pipeline: Pipeline, document: Document, index: int, offset: int, cancelled: Callable[[], bool]
) -> Settings:
    tests = document["tables"][index].get("tests", [])
    names = (_("Test %(number)s") % {"number": number} for number in itertools.count(len(tests) + 1))
    name = next(each for each in names if all(test["name"] != each for test in tests))
    with _refusing(), planning(pipeline, document, "run" if offset else "glimpse") as plan:
        table = plan.table(index, targets=False)
        if table.sound < len(table.marks):
            raise Refused(_("Finish, disable or remove the faulty parts of this table before saving a test."))
        test = capturing.capture(document, table, name, offset, cancelled)
    put(document, index, len(tests), test)
    return test


def accept(pipeline: Pipeline, document: Document, index: int, position: int) -> None:
    """From now on the test expects what the table gives now."""
    test = document["tables"][index]["tests"][position]
    with _refusing():
        got, again = (running.outcome(document, index, test, WebEnvironment(pipeline)) for _run in range(2))
    put(document, index, position, capturing.expecting(test, got, again))


def parse(text: str) -> Settings:
    with _refusing():
        test: Settings = documents.parse(text.encode())
    return test


def put(document: Document, index: int, position: int, test: Settings) -> None:
    """Replace or append. Unlike a step, a test is never stored half-made, as the plan needs the file's frame whole."""
    if problems := schema_check.check(test, schema.TEST):
        path = ".".join(str(key + 1) if isinstance(key, int) else key for key in problems[0].setting)
        raise Refused(f"{path}: " * bool(path) + problems[0].message.render(_))
    if len(documents.to_json(test).encode()) > _TEST_BYTES:
        raise Refused(_("A test can have at most %(limit)s bytes.") % {"limit": _TEST_BYTES})
    tests = document["tables"][index].setdefault("tests", [])
    tests[position : position + 1] = [test]
    if len(tests) > schema.MOST_TESTS:
        raise Refused(_("A table can have at most %(limit)s tests.") % {"limit": schema.MOST_TESTS})
    # Half, since the exported YAML is longer than this JSON and must be importable again.
    if len(whole := documents.to_json(document).encode()) > limits.DOCUMENT_BYTES // 2:
        raise Refused(_("The pipeline has no room for more tests. Remove or shorten some."))
    with _refusing():
        documents.parse(whole)


def remove(document: Document, index: int, position: int) -> None:
    table = document["tables"][index]
    del table["tests"][position]
    if not table["tests"]:
        del table["tests"]


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        raise Refused(running.reasons_of(error)[0].render(_)) from None
    except RunFailed as failure:
        raise Refused(failure.message.render(_)) from None
