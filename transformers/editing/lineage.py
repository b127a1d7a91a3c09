"""Which source columns a column is computed from, read off the plan's SQL."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from .. import duck
from ..planning.plan import TablePlan
from ..planning.stage import Stage
from ..sql import ids_in, literal
from ..types import Column

Node = dict[str, Any]
Uses = dict[str, set[str]]  # each name → those that it is computed from; another table's is like `table_2.t0`


def origins(table: TablePlan, mark: int, column: Column) -> list[tuple[str, str]]:
    """Pairs of a table's name and its source's column. What only decides which rows there are is left out."""
    return list(dict.fromkeys(_origins(table, mark, {column.id})))


def _origins(table: TablePlan, mark: int, wanted: set[str]) -> Iterator[tuple[str, str]]:
    copied = table.document.get("source", {}).get("type") == "table"
    for number in range(table.marks[mark].stage, -1, -1):
        stage = table.flow.stages[number]
        wanted = _closure(wanted, _defined(stage))
        if number or copied:
            wanted = _closure(wanted, _selected(stage.relation))
    if not copied:
        yield from ((table.name, column.name) for column in table.source.columns if column.id in wanted)
    for other in table.reads.values():
        ids = {each.id for at, each in enumerate(other.marks[-1].columns) if f"{other.relation}.t{at}" in wanted}
        if ids:
            yield from _origins(other, -1, ids)


def _closure(names: Iterable[str], uses: Uses) -> set[str]:
    found = set(names)
    waiting = list(found)
    while waiting:
        new = uses.get(waiting.pop(), set()) - found
        found |= new
        waiting += new
    return found


def _defined(stage: Stage) -> Uses:
    # Every value after a filter is guarded by that filter's verdict, which is no part of the value.
    verdicts = {id for each in stage.outcomes if each.action == "drop" for id in ids_in(each.condition)}
    return {id: set(ids_in(sql)) - verdicts for id, sql in stage.definitions.items()}


def _selected(relation: str) -> Uses:
    tree = json.loads(duck.evaluate(f"json_serialize_sql({literal(relation)}, skip_empty := true, skip_null := true)"))
    uses: Uses = defaultdict(set)
    everywhere = _tables(tree)
    for node in _nodes(tree):
        selects = _branches(node)
        for select in selects:
            tables = _tables(select.get("from_table")) or everywhere
            for position, item in enumerate(select["select_list"]):
                by_position = node.get("setop_type") == "UNION" and position < len(selects[0]["select_list"])
                named = selects[0]["select_list"][position] if by_position else item
                uses[named.get("alias") or named.get("column_names", [""])[-1]] |= _names(item, tables)
                for replaced in item.get("replace_list", []):
                    uses[replaced["key"]] |= _names(replaced["value"], tables)
    return uses


def _branches(node: Node) -> list[Node]:
    """The SELECTs that supply a query's rows: itself, or the sides of a union."""
    if node.get("type") == "SET_OPERATION_NODE":
        return [select for child in node["children"] for select in _branches(child)]
    return [node] if node.get("type") == "SELECT_NODE" else []


def _names(expression: Node, tables: set[str]) -> set[str]:
    if expression.get("class") == "WINDOW":  # its partitions and order choose rows, as a filter does
        expression = {key: value for key, value in expression.items() if key not in ("partitions", "orders")}
    names = {node["column_names"][-1] for node in _nodes(expression) if node.get("class") == "COLUMN_REF"}
    return names | {f"{table}.{name}" for name in names if re.fullmatch(r"t\d+", name) for table in tables}


def _tables(tree: Any) -> set[str]:
    names = (node.get("table_name", "") for node in _nodes(tree))
    return {name for name in names if re.fullmatch(r"table_\d+", name)}


def _nodes(tree: Any) -> Iterator[Node]:
    waiting = [tree]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            yield value
        waiting += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
