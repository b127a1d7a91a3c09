"""When an edit changes the name of a step's column, the steps and tables that use it follow."""

from collections.abc import Sequence
from typing import NamedTuple

from transformers import types
from transformers.document import Document, to_json
from transformers.editing import renaming
from transformers.types import Column

from ..environment import planning
from ..models import Pipeline
from .drafts import same


class _Stretch(NamedTuple):
    table: int
    start: int  # the first step that sees the column
    is_result: bool  # it is still there after the last step


def carry_renames(pipeline: Pipeline, before: Document, after: Document, index: int, position: int) -> None:
    """`before` and `after` differ in one step. `after` is changed in place."""
    old_step, new_step = (each["tables"][index]["steps"][position] for each in (before, after))
    followed = position + 1 < len(after["tables"][index]["steps"]) or len(after["tables"]) > 1
    if not followed or same(old_step, new_step):
        return
    if old_step | {"formula": "", "condition": ""} == new_step | {"formula": "", "condition": ""}:
        return  # typing a formula, the commonest edit, renames nothing
    given, old, _valid = _columns(pipeline, before, index, position)
    _given, new, valid = _columns(pipeline, after, index, position)
    if not valid or len(old) != len(new):
        return
    passed = {column.id for column in given}

    def is_made(column: Column, step: Document) -> bool:
        return not types.lookup(given, column.name) and to_json(column.name) in to_json(step)

    renames = {
        was.name: now.name
        for was, now in zip(old, new, strict=True)
        if was.name != now.name
        and ((was.id == now.id and was.id in passed) or (is_made(was, old_step) and is_made(now, new_step)))
    }
    # Going by way of unused names lets two columns swap theirs.
    interim = {name: f"renamed {number} \ufdd0" for number, name in enumerate(renames)}
    reach = {name: _reach(pipeline, before, index, position + 1, name) for name in renames}
    for name in renames:
        _rename(after["tables"], reach[name], name, interim[name])
    for name in renames:
        _rename(after["tables"], reach[name], interim[name], renames[name])


def _reach(pipeline: Pipeline, document: Document, index: int, start: int, name: str) -> list[_Stretch]:
    """Where a column is known: in the rest of its table, and in the tables that it is handed on to."""
    if len(document["tables"]) == 1:
        return [_Stretch(index, start, False)]
    with planning(pipeline, document) as plan:
        for each in range(len(document["tables"])):
            plan.table(each, targets=False)
    starts, givers = {index: start}, set()
    for at, table in plan.tables.items():  # each comes after those that it reads
        parts = [table.document.get("source", {}), *table.steps]
        first = next((number for number, mark in enumerate(table.marks) if types.lookup(mark.columns, name)), None)
        if first is not None and str(parts[first].get("table", "")).casefold() in givers:
            starts.setdefault(at, first)
        if at in starts and types.lookup(table.marks[-1].columns, name):
            givers.add(table.name.casefold())
    return [_Stretch(at, first, plan.tables[at].name.casefold() in givers) for at, first in starts.items()]


def _rename(tables: list[Document], reach: list[_Stretch], old: str, new: str) -> None:
    for index, start, is_result in reach:
        steps = tables[index]["steps"]
        steps[start:] = renaming.rename_in_steps(steps[start:], old, new)
        for reader in tables if is_result else []:
            reader["steps"] = renaming.rename_in_reader(reader["steps"], tables[index]["name"], old, new)


def _columns(
    pipeline: Pipeline, document: Document, index: int, position: int
) -> tuple[Sequence[Column], Sequence[Column], bool]:
    """The columns into and out of a step, and whether it is valid."""
    tables = list(document["tables"])
    tables[index] = tables[index] | {"steps": tables[index]["steps"][: position + 1]}
    with planning(pipeline, document | {"tables": tables}) as plan:
        table = plan.table(index, targets=False)
    return table.marks[-2].columns, table.marks[-1].columns, table.sound == len(table.marks)
