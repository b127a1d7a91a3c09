"""Carrying a new name through the settings that use the old one, as their schemas' `x-widget` marks them."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from .. import types
from ..catalogue import SOURCES, STEPS, VALUES, Catalogue
from ..context import Context
from ..document import Document, Settings
from ..environment import Environment
from ..flow import Flow
from ..formulas import functions, syntax
from ..messages import _
from ..planning import schema_check
from ..problems import Invalid, invalid
from ..rest.templates import rename_in_template
from ..rows import Rows
from ..schema import Schema

Rewrite = Callable[[str], str]


def rename_in_steps(steps: list[Settings], old: str, new: str) -> list[Settings]:
    """The steps that follow a column's renaming, up to the one after which that column is gone or hidden."""
    name = _renamer(old, new)
    by_widget: dict[str, Rewrite] = {
        "column": name,
        "formula": lambda text: rename_in_formula(text, old, new),
        "template": lambda text: rename_in_template(text, old, new),
    }
    result = []
    for position, given in enumerate(steps):
        if (rules := _rules(STEPS, given)) is None:
            result.append(given)
            continue
        step = _rewritten(given, rules, by_widget, partial(_sees_columns, old, new))
        survives = _survives(new, step, rules)
        result.append(_rewritten(step, rules, {"new-column": name}) if survives else step)
        # Past a step that makes another column of the new name, a rewritten reference would silently read that one.
        hidden = old.casefold() != new.casefold() and _mentions(given, rules, "new-column", new)
        if given.get("enabled") is not False and (hidden or not survives):
            return result + steps[position + 1 :]
    return result


def rename_in_reader(steps: list[Settings], table: str, old: str, new: str) -> list[Settings]:
    """Another table's steps, after a column of `table` was renamed."""

    def reads_it(value: Any, rules: Schema) -> bool:
        """False for a part of the settings that names another table."""
        own = [name for name, each in rules.get("properties", {}).items() if each.get("x-widget") == "table"]
        return all(
            str(value.get(name, table)).casefold() == table.casefold() for name in own if isinstance(value, dict)
        )

    return [
        _rewritten(step, rules, {"other-column": _renamer(old, new)}, reads_it)
        if (rules := _rules(STEPS, step)) and _mentions(step, rules, "table", table)
        else step
        for step in steps
    ]


def rename_table(table: Document, old: str, new: str) -> Document:
    """A table's source and steps, after a table that they may read was renamed."""

    def renamed(catalogue: Catalogue[Any], settings: Settings) -> Any:
        return _rewritten(settings, _rules(catalogue, settings) or {}, {"table": _renamer(old, new)})

    source = {"source": renamed(SOURCES, table["source"])} if "source" in table else {}
    steps = {"steps": [renamed(STEPS, step) for step in table["steps"]]} if "steps" in table else {}
    return table | source | steps


def rename_in_formula(text: str, old: str, new: str) -> str:
    try:
        references = list(_references(syntax.parse(text)))
    except Invalid:
        return text
    spans = {syntax.span(text, node) for node in references if syntax.column_name(node).casefold() == old.casefold()}
    for start, end in sorted(filter(None, spans), reverse=True):
        # A quoted name may touch the words around it, and a bare one may not.
        before = " " * bool(re.search(r"\w\Z", text[start - 1 : start]))
        after = " " * bool(re.match(r"\w", text[end : end + 1]))
        text = text[:start] + before + syntax.spell(new) + after + text[end:]
    return text


def _references(tree: syntax.Node) -> Iterator[syntax.Node]:
    waiting: list[Any] = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, list):
            waiting += node
        elif isinstance(node, dict) and node.get("class") == "COLUMN_REF":
            yield node
        elif isinstance(node, dict):
            given = syntax.arguments(node)
            function = functions.lookup(node.get("function_name", ""))
            waiting += [
                each for at, each in enumerate(given) if not (function and function.takes_unit(at, each, given))
            ]
            waiting += [value for key, value in node.items() if key != "arguments"]


def _renamer(old: str, new: str) -> Rewrite:
    return lambda name: new if name.casefold() == old.casefold() else name


def _rules(catalogue: Catalogue[Any], settings: Settings) -> Schema | None:
    """The schema of settings that fit it."""
    if settings.get("type") not in catalogue:
        return None
    rules = catalogue.schema(settings["type"])
    return None if schema_check.check(settings, rules) else rules


def _sees_columns(old: str, new: str, value: Any, rules: Schema) -> bool:
    """False for a condition in another language, and where either name has a meaning of its own (`x-locals`)."""
    if "language" in rules.get("properties", {}) and value.get("language") == "xlucene":
        return False
    return not any(re.fullmatch(rules.get("x-locals", ""), name, re.IGNORECASE) for name in (old, new))


def _rewritten(
    value: Any,
    rules: Schema,
    by_widget: dict[str, Rewrite],
    applies: Callable[[Any, Schema], bool] = lambda value, rules: True,
) -> Any:
    if rules.get("x-catalogue") == VALUES.group and isinstance(value, dict) and value.get("type") in VALUES:
        rules = {"properties": VALUES.schema(value["type"])["properties"] | rules["properties"]}
    if not applies(value, rules):
        return value
    if isinstance(value, str):
        return by_widget.get(rules.get("x-widget", ""), str)(value)
    if isinstance(value, list):
        return [_rewritten(item, rules.get("items", {}), by_widget, applies) for item in value]
    if not isinstance(value, dict):
        return value
    keys, others = rules.get("propertyNames", {}), rules.get("additionalProperties")
    others = others if isinstance(others, dict) else {}
    result = {
        _rewritten(key, keys, by_widget): _rewritten(
            item, rules.get("properties", {}).get(key, others), by_widget, applies
        )
        for key, item in value.items()
    }
    return result if len(result) == len(value) else value  # two keys must not become one


def _mentions(settings: Settings, rules: Schema, widget: str, name: str) -> bool:
    return bool(_rewritten(settings, rules, {widget: _renamer(name, "\0")}) != settings)


class _Nowhere(Environment):
    def find(self, path: str) -> list[Path]:
        _unreachable(path)

    def place(self, path: str) -> Path:
        _unreachable(path)

    def connection(self, name: str) -> str:
        _unreachable(name)


def _unreachable(name: str) -> NoReturn:
    raise invalid(_("“%(name)s” cannot be reached from here.", name=name))


def _survives(name: str, step: Settings, rules: Schema) -> bool:
    """Whether the step passes the column on. The step itself is asked, on a table that has only this column."""
    with Context(_Nowhere(), "validate") as context:
        context.parameters = dict.fromkeys(re.findall(r"\$(\w+)", str(step)))
        flow = Flow(context, _unreachable, uncertain=True)
        flow.start(Rows("SELECT NULL AS c0", [types.Column(name, types.BLANK, "c0")]), "stop")
        flow.begin(0, "stop")
        entry, settings, before = STEPS[step["type"]], schema_check.with_defaults(step, rules), flow.columns
        try:
            entry.build(flow, settings)
        except Invalid:
            flow.columns = before
            with suppress(Invalid):
                if entry.salvage:
                    entry.salvage(flow, settings)
        return types.lookup(flow.columns, name) is not None
