"""Writing a REST step's settings from an operation, and from the fields ticked in its response."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any
from urllib.parse import quote

import msgspec

from ..document import Settings, to_json
from ..rest import templates
from ..types import Column, unique_names
from . import tree
from .description import FORM, Body, Operation, is_json
from .examples import example
from .parsing import as_list, as_mapping, as_text
from .tree import Node

SETTING_OF = {"path": "path_parameters", "query": "query", "header": "headers"}
_OF_ONE_OPERATION = (*SETTING_OF.values(), "method", "path", "body", "body_format", "safe_to_repeat")


def with_operation(
    step: Settings, operation: Operation, columns: Sequence[Column], previous: Operation | None
) -> Settings:
    """What still applies stays: a typed server, headers of one's own, and the values of parameters of the same name."""
    new = {key: value for key, value in step.items() if key not in _OF_ONE_OPERATION}
    new |= {"operation": operation.key, "path": operation.path}
    if operation.method != "GET":
        new["method"] = operation.method
    if previous:
        new = _without_leftovers(new, previous, operation)
    if operation.servers and not {"server", "connection"} & new.keys():
        new["server"] = operation.servers[0].url
    described = {"content-type", *(each.name.lower() for each in (previous.parameters if previous else ()))}
    if own := {name: value for name, value in as_mapping(step.get("headers")).items() if name.lower() not in described}:
        new["headers"] = own
    for parameter in operation.parameters:
        setting = SETTING_OF[parameter.place]
        column = next((each for each in columns if _bare(each.name) == _bare(parameter.name)), None)
        suggested = templates.spell(column.name) if column and parameter.required else ""
        if value := as_mapping(step.get(setting)).get(parameter.name) or suggested:
            new.setdefault(setting, {})[parameter.name] = value
    if (body := operation.body) and operation.method not in ("GET", "HEAD"):
        if text := example_body(body):
            new["body"] = text
        if body.media_type != "application/json" and "*" not in body.media_type and not body.is_multipart:
            new.setdefault("headers", {})["Content-Type"] = body.media_type
    return new


def _without_leftovers(step: Settings, previous: Operation, operation: Operation) -> Settings:
    """A column for a field that only the previous response has would be null in every row."""

    def paths(of: Operation) -> set[str]:
        return {node.path for node, _names in _walk(tree.from_schema(of.response), ())}

    gone = paths(previous) - paths(operation)
    columns = [each for each in as_list(step.get("columns")) if as_text(as_mapping(each).get("path")) not in gone]
    left = {key: value for key, value in (step | {"columns": columns}).items() if key != "columns" or value}
    if as_text(step.get("rows")).removesuffix("[*]") in gone:
        del left["rows"]
    if as_text(step.get("server")) in {each.url for each in previous.servers} - {
        each.url for each in operation.servers
    }:
        del left["server"]
    return left


def without_description(step: Settings) -> Settings:
    return {key: value for key, value in step.items() if key not in ("description", "operation")}


def example_body(body: Body, *, optional: bool = True) -> str:
    """Empty for a format whose spelling a schema does not settle, such as XML."""
    value = example(body.shape, optional=optional)
    if is_json(body.media_type):
        return _literal(msgspec.json.format(to_json(value), indent=2))
    if body.media_type.startswith(FORM):
        pairs = [(name, as_text(each) or to_json(each)) for name, each in as_mapping(value).items()]
        return "&".join(f"{quote(name)}={quote(text, safe=':*')}" for name, text in pairs)
    return _literal(as_text(value)) if not body.is_multipart and "xml" not in body.media_type else ""


def _literal(text: str) -> str:
    """An example may itself hold what looks like a placeholder."""
    return re.sub(r"\$\{|\{\{", r"$\g<0>", text)


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def with_fields(step: Settings, root: Node, ticked: Collection[str], rows: str, taken: Sequence[str]) -> Settings:
    """Columns that the tree does not show stay as they are. New ones get names that are not `taken`."""
    nodes, old_rows = {node.path: (node, names) for node, names in _walk(root, ())}, as_text(step.get("rows"))
    columns = []
    for column in map(as_mapping, as_list(step.get("columns"))):
        path = as_text(column.get("path"))
        if path not in nodes:
            columns.append(column)
        elif path in ticked:
            kind = _kind(nodes[path][0], rows)
            columns.append(column if kind == _kind(nodes[path][0], old_rows) else column | {"type": kind})
    used = [*taken, as_text(step.get("status_column")), *(as_text(each.get("name")) for each in columns)]
    present = {as_text(each.get("path")) for each in columns}
    for path, (node, names) in nodes.items():
        if path in ticked and path not in present:
            used.append(_free_name(names, used))
            columns.append({"name": used[-1], "type": _kind(node, rows), "path": path})
    changed: dict[str, Any] = {"columns": columns, "rows": rows}
    return {key: value for key, value in (step | changed).items() if value or key not in changed}


def _walk(node: Node, names: tuple[str, ...]) -> Iterator[tuple[Node, tuple[str, ...]]]:
    yield node, names
    for child in node.children:
        yield from _walk(child, (*names, child.name) if child.name else names)


def _kind(node: Node, rows: str) -> str:
    """A path through a list that does not become rows gives a list."""
    return "json" if "[*]" in node.path.removeprefix(rows) else node.kind


def _free_name(names: tuple[str, ...], used: list[str]) -> str:
    """The field's own name, or else with as many of its parents' as it takes."""
    folded = {name.casefold() for name in used}
    wanted = ["_".join(names[-count:]) for count in range(1, len(names) + 1)] or ["answer"]
    return next((name for name in wanted if name.casefold() not in folded), "") or unique_names([*used, wanted[0]])[-1]
