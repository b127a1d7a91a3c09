from collections import Counter
from collections.abc import Iterator
from typing import Any

from .. import schema
from ..batches import Answer, Job
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks.values import Values, counted, texts
from ..document import Settings
from ..flow import Flow
from ..formulas.expression import made, null
from ..messages import _
from ..problems import invalid
from ..types import TEXT, Column

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


def _code(count: int) -> str:
    """Base 36, behind one digit that gives its length less one, so that codes sort as their counts do."""
    digits = ""
    while count or not digits:
        count, last = divmod(count, len(_DIGITS))
        digits = _DIGITS[last] + digits
    return _DIGITS[len(digits) - 1] + digits


def _process(batches: Iterator[Any], job: Job) -> Iterator[Answer]:
    import pyarrow as pa

    threads: dict[tuple[str, str], str] = {}
    children: Counter[tuple[str, str | None]] = Counter()

    def thread(comment: str | None, article: str | None, parent: str | None) -> str | None:
        parent = None if parent in ("", "0") else parent
        if not comment or not article or (parent and (article, parent) not in threads):
            return None
        before = children[article, parent]
        children[article, parent] += 1
        threads[article, comment] = f"{threads[article, parent]}.{_code(before)}" if parent else _code(before + 1)
        return threads[article, comment] + "/"

    for batch in batches:
        yield Answer([pa.array(map(thread, *(column.to_pylist() for column in batch.columns)), pa.string())])


def apply(flow: Flow, values: Values, settings: Settings) -> Values:
    if len(counted(values)) not in (2, 3):
        raise invalid(_("It takes the ids of a comment, its article and, if there is one, its parent."))
    ids = texts(flow, [*values, null()][:3])
    [code] = flow.batch(
        [Column(str(number), TEXT, flow.let(id.sql)) for number, id in enumerate(ids)], [TEXT], _process
    )
    reason = _("An id is missing, or the parent comment does not come before its reply.")
    return [made(code.id, TEXT, ids).failing(f"{code.id} IS NULL", reason)]


ENTRY = ValueTransformer(
    label=_("Drupal thread code"),
    help=_("Gives a comment's place in its thread, from the ids of the comment, its article and its parent."),
    settings=schema.record({}),
    apply=apply,
    examples=[ValueExample({}, [7, 1, 0], ["01/"])],
)
