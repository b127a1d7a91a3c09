"""`total = price * quantity` typed into a formula that has a column to name."""

from collections.abc import Sequence

from transformers.document import Settings
from transformers.formulas.syntax import spell, split_assignment
from transformers.schema import Schema


def _pairs(schema: Schema) -> list[tuple[str, str]]:
    return [(key, rules["x-assigns"]) for key, rules in schema["properties"].items() if "x-assigns" in rules]


def _assignment(text: object, named: object, columns: Sequence[str]) -> tuple[str, str] | None:
    """`status = 'paid'` is a comparison if there is such a column, and the result has been given another name."""
    found = split_assignment(text) if isinstance(text, str) else None
    exists = found and found[0].casefold() in (name.casefold() for name in columns)
    return None if found and exists and named and str(named).casefold() != found[0].casefold() else found


def take(schema: Schema, settings: Settings, columns: Sequence[str], *, following: bool) -> dict[str, str]:
    """Move the name into its own setting, and return what was set. `following`: the last name came the same way."""
    taken = {}
    for formula, target in _pairs(schema):
        if found := _assignment(settings.get(formula), None if following else settings.get(target), columns):
            taken[target], settings[formula] = found
    settings.update(taken)
    return taken


def as_typed(schema: Schema, settings: Settings, columns: Sequence[str]) -> Settings:
    """A stored comparison that would be taken for an assignment is shown after a real one."""
    return settings | {
        formula: f"{spell(str(settings[target]))} = {settings[formula]}"
        for formula, target in _pairs(schema)
        if settings.get(target) and _assignment(settings.get(formula), settings[target], columns)
    }
