"""Regular expressions in chains. RE2 runs them inside DuckDB; only what it cannot express is run by Python."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from .. import regex_limits, schema
from ..batches import Answer, Job
from ..flow import Flow
from ..formulas.expression import made
from ..formulas.functions import patterns
from ..messages import _, gettext_noop, shortened
from ..problems import Cancelled, Invalid, RunFailed, invalid
from ..sql import literal
from ..types import JSON, TEXT, Column
from .values import Several, Values, as_list, several, texts

PATTERN = schema.field(
    "string",
    gettext_noop("Regular expression"),
    gettext_noop("It is searched for anywhere in the text. (?i) at its start ignores letter case."),
    minLength=1,
    maxLength=5_000,
)
_QUOTED = r"\\Q(?P<quoted>.*?)(?:\\E|\Z)"
_SET = r"(?P<set>\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]\\])*\])"
_TOKEN = re.compile(rf"{_QUOTED}|\\.|{_SET}|(?P<group>\((?!\?)|\(\?P?<(?P<name>\w+)>)", re.DOTALL)
# As in RE2, the short classes know ASCII only.
_ASCII = {"w": "0-9A-Za-z_", "d": "0-9", "s": r" \t\n\f\r"}
_POSIX = "Alpha|Alnum|Digit|XDigit|Upper|Lower|Punct|Space|Blank|Print|Graph|Cntrl"


class Pattern:
    def __init__(self, text: str) -> None:
        self.text, self.sql = text, literal(text)
        tokens = list(_TOKEN.finditer(text))
        self.groups = [token["name"] for token in tokens if token["group"]]
        sets = [re.sub(r"\\.|\[:\^?\w+:\]", "", token["set"][1:]) for token in tokens if token["set"]]
        # RE2 would take the marks of nested sets and their intersection for plain characters.
        self.in_sql = not any("&&" in each or "[" in each for each in sets)
        try:
            patterns.check(text)
        except Invalid:
            self.in_sql = False
        if not self.in_sql:
            names = {number: name for name, number in self.compiled.groupindex.items()}
            self.groups = [names.get(number + 1) for number in range(self.compiled.groups)]

    @cached_property
    def compiled(self) -> Any:
        import regex

        regex_limits.check_repeats(self.text)
        try:
            return regex.compile(
                re.sub(rf"{_QUOTED}|\\k<(\w+)>|\\x\{{(\w+)\}}|\\[pP]\{{({_POSIX})\}}|\\.", _respelled, self.text),
                regex.V1,
            )
        except (regex.error, ValueError, RecursionError, OverflowError, KeyError) as error:
            raise invalid(_("The regular expression is not valid: %(cause)s", cause=shortened(str(error)))) from None

    def require_python(self) -> Any:
        """Raises `Invalid` now, and not in the run, if Python cannot take the pattern."""
        return self.compiled

    def group(self, given: str | int) -> int:
        """The number of a group that is given by number or name. 0 is the whole match."""
        if given in self.groups:
            return self.groups.index(given) + 1
        if not (str(given).isdecimal() and len(str(given)) < 5 and int(given) <= len(self.groups)):
            raise invalid(_("The pattern has no group %(number)s.", number=given))
        return int(given)

    def matches(self, text: str) -> Iterator[Any]:
        found: Iterator[Any] = self.compiled.finditer(text, timeout=regex_limits.SECONDS)
        return found


def _respelled(token: re.Match[str]) -> str:
    if token["quoted"] is not None:
        return re.escape(token["quoted"])
    if token[2] or token[3]:
        return f"(?P={token[2]})" if token[2] else rf"\U{token[3]:0>8}"
    letter = token[0][1]
    if token[4]:
        return f"[{'^' * letter.isupper()}[[:{token[4].lower()}:]&&[:ascii:]]]"
    if letter.lower() in _ASCII:
        return f"[{'^' * letter.isupper()}{_ASCII[letter.lower()]}]"
    return {"b": r"(?a:\b)", "B": r"(?a:\B)", "z": r"\Z"}.get(letter, token[0])


def in_python(flow: Flow, values: Values, work: Callable[[str | None], Sequence[str | None]]) -> Several:
    """The results of `work` on each value's text, one after the other."""
    whole = as_list(flow, texts(flow, values))

    def process(batches: Iterator[Any], job: Job) -> Iterator[Answer]:
        import pyarrow as pa

        def row(given: str | None) -> str:
            if job.cancelled():
                raise Cancelled
            try:
                return json.dumps([result for text in json.loads(given or "[]") for result in work(text)])
            except TimeoutError:
                message = _(
                    "A regular expression took more than %(seconds)s s on %(value)s. Make it simpler.",
                    seconds=f"{regex_limits.SECONDS:g}",
                    value=shortened(given or ""),
                )
                raise RunFailed(message) from None

        for batch in batches:
            yield Answer([pa.array(map(row, batch.column(0).to_pylist()), pa.string())])

    given = Column("values", JSON, flow.let(f"CAST(to_json({whole.sql}) AS VARCHAR)"))
    [result] = flow.batch([given], [JSON], process)
    return several(flow, made(f"""coalesce(from_json({result.id}, '["VARCHAR"]'), [])""", TEXT, [whole]))
