"""What differs between two pipeline files, table by table and step by step."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, Literal

from django.utils.translation import gettext as _

from transformers.document import Document, Settings, to_json
from transformers.planning.plan import step_name

from .drafts import same


@dataclass(frozen=True)
class Change:
    kind: Literal["added", "removed", "changed", "moved"]
    table: str
    subject: str
    settings: list[tuple[str, str, str]]  # each setting that differs: its name, old value and new value


def between(old: Document, new: Document) -> list[Change]:
    changes = [
        *_compared("", _("Pipeline"), {"name": old.get("name")}, {"name": new.get("name")}),
        *_compared("", _("Parameters"), old.get("parameters"), new.get("parameters")),
    ]
    before, after = ({table["name"]: table for table in each.get("tables", [])} for each in (old, new))
    gone, fresh = ([name for name in one if name not in other] for one, other in ((before, after), (after, before)))
    for was, now in zip(gone, fresh, strict=False):
        if same(before[was].get("source"), after[now].get("source")):
            changes += _compared(now, _("Table"), {"name": was}, {"name": now})
            before[now] = before.pop(was)
    for name in after | before:
        changes += _of_table(name, before.get(name, {}), after.get(name, {}))
    return changes


def _of_table(name: str, old: Document, new: Document) -> Iterator[Change]:
    if not old or not new:
        yield Change("added" if new else "removed", name, _("Table"), [])
    yield from _compared(name, _("Source"), old.get("source"), new.get("source"))
    yield from _of_steps(name, old.get("steps", []), new.get("steps", []))
    yield from _compared(name, _("Target"), old.get("target"), new.get("target"))
    yield from _compared(name, _("Rejects"), old.get("rejects"), new.get("rejects"))
    yield from _of_tests(name, old.get("tests", []), new.get("tests", []))


def _of_tests(table: str, old: list[Settings], new: list[Settings]) -> Iterator[Change]:
    """Their rows are too many to list."""
    before, after = ({test["name"]: test for test in each} for each in (old, new))
    for name in after | before:
        if not same(before.get(name), after.get(name)):
            subject = _("Test “%(name)s”") % {"name": name}
            yield Change(
                "added" if name not in before else "changed" if name in after else "removed", table, subject, []
            )


def _of_steps(table: str, old: list[Settings], new: list[Settings]) -> Iterator[Change]:
    def subject(steps: list[Settings], at: int) -> str:
        return _("Step %(number)s (%(name)s)") % {"number": at + 1, "name": step_name(steps[at])}

    was, now = [to_json(step) for step in old], [to_json(step) for step in new]
    blocks = [each[1:] for each in SequenceMatcher(None, was, now, autojunk=False).get_opcodes() if each[0] != "equal"]
    moved = {text for a, b, _c, _d in blocks for text in was[a:b]} & {
        text for _a, _b, c, d in blocks for text in now[c:d]
    }
    for a, b, c, d in blocks:
        yield from (Change("moved", table, subject(new, at), []) for at in range(c, d) if now[at] in moved)
        left, right = (
            [at for at in range(a, b) if was[at] not in moved],
            [at for at in range(c, d) if now[at] not in moved],
        )
        for before, after in zip_longest(left, right):
            if before is not None and after is not None and old[before].get("type") == new[after].get("type"):
                yield from _compared(table, subject(new, after), old[before], new[after])
                continue
            if before is not None:
                yield from _compared(table, subject(old, before), old[before], None)
            if after is not None:
                yield from _compared(table, subject(new, after), None, new[after])


def _compared(table: str, subject: str, old: Settings | None, new: Settings | None) -> Iterator[Change]:
    before, after = old or {}, new or {}
    differing = [key for key in after | before if not same(before.get(key), after.get(key))]
    if differing:
        settings = [(key, _text(before.get(key)), _text(after.get(key))) for key in differing]
        yield Change("changed" if old and new else "added" if new else "removed", table, subject, settings)


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_text(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ("; " if any(isinstance(item, dict) for item in value) else ", ").join(map(_text, value))
    return "" if value is None else value if isinstance(value, str) else to_json(value)
