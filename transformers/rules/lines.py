"""The lines of a rule file, and their problems."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..messages import Message, _
from ..problems import Invalid, Problem, invalid
from .operations import Options
from .values import as_list, loads

MOST_CHARACTERS = 1_000_000
MOST_RULES = 5_000


@dataclass(eq=False)
class Rule:
    line: int
    span: tuple[int, int]  # within the file's text
    options: Options = field(default_factory=Options)
    labels: list[str] = field(default_factory=list)
    follow: str | None = None
    operation: str | None = None

    @property
    def selector(self) -> str:
        return str(self.options.get("selector", "*"))


def at_line(line: int, message: Message) -> Message:
    return _("Line %(line)s: %(message)s", line=line, message=message)


class Problems:
    """Collects the first problem of each line, so that all are reported at once."""

    def __init__(self) -> None:
        self._by_line: dict[int, Problem] = {}

    @contextmanager
    def of(self, rule: Rule) -> Iterator[None]:
        try:
            yield
        except Invalid as error:
            self._by_line.setdefault(rule.line, Problem(at_line(rule.line, error.problems[0].message), span=rule.span))

    def raise_any(self) -> None:
        if self._by_line:
            raise Invalid(*(self._by_line[line] for line in sorted(self._by_line)))

    def __bool__(self) -> bool:
        return bool(self._by_line)


def read(text: str, problems: Problems) -> list[Rule]:
    """The rules whose lines can be read."""
    if len(text) > MOST_CHARACTERS:
        raise invalid(_("Rules can have at most %(limit)s characters.", limit=MOST_CHARACTERS))
    rules = []
    for number, line in enumerate(re.finditer("^.*", text, re.MULTILINE), 1):
        written = line[0].strip().lstrip("\ufeff")
        if written and not written.startswith("#"):
            rule = Rule(number, line.span())
            with problems.of(rule):
                _fill(rule, written)
                rules.append(rule)
    if len(rules) > MOST_RULES:
        raise invalid(_("There can be at most %(limit)s rules.", limit=MOST_RULES))
    return rules


def _fill(rule: Rule, written: str) -> None:
    try:
        keys = loads(written) if written.startswith("{") else {"selector": written}
    except ValueError as error:
        cause = re.sub(r"^JSON is malformed: | \(byte \d+\)$", "", str(error)).lower()
        raise invalid(_("This is not valid JSON: %(cause)s.", cause=cause)) from None
    options = rule.options = Options({key: value for key, value in keys.items() if value is not None or key == "value"})
    implied = "extraction" if "source" in options or "exp" in options else None
    for key in ("source", "target"):
        if f"{key}_field" in options:
            options[key] = options[f"{key}_field"]
    options.text("selector", None)
    options.text("source", None)
    for key in ("target", "tag", "tags"):
        options.checked(key, lambda value: all(type(each) is str and each for each in as_list(value)), None)
    rule.labels = as_list(options.get("tag") or options.get("tags", []))
    rule.follow = options.text("follow", None)
    named = options.text("post_process", None) or options.text("validation", None)
    if named and rule.follow is None:
        raise invalid(_("An operation needs “follow”, naming the tag of the rules that it works on."))
    if rule.follow is not None:
        rule.operation = options.get("post_process") or implied or named
