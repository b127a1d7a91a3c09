"""DFASDL, Tensei's XML schema of a file or database, as far as it describes flat tables."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..messages import Message, _, shortened
from ..problems import invalid
from ..types import unique_names

TEXTS, NUMBERS, MOMENTS = ("str", "formatstr"), ("num", "formatnum"), ("date", "time", "datetime", "formattime")
_OPAQUE = ("bin", "bin64", "binHex", "sxp", "ref")
_CARRIED = {
    *("id", "s", "class", "stop-sign", "trim", "length", "max-length", "defaultstr", "defaultnum", "format"),
    *("precision", "decimal-separator", "db-column-name", "db-auto-inc", "db-foreign-key", "db-primary-key"),
    *("db-select", "filter", "max", "count"),
}


@dataclass(eq=False)
class Element:
    table: Table
    kind: str
    attributes: dict[str, str]
    name: str = ""  # its id, made to differ from the others in more than letter case
    in_header: bool = False

    @property
    def id(self) -> str:
        return self.attributes.get("id", "")

    @property
    def stored_name(self) -> str:
        return self.name if self.table.is_file else self.attributes.get("db-column-name", self.name)


@dataclass(eq=False)
class Table:
    dfasdl: str
    attributes: dict[str, str]
    encoding: str
    is_file: bool = False
    columns: list[Element] = field(default_factory=list)
    header: list[Element] = field(default_factory=list)
    header_lines: int = 0

    @property
    def id(self) -> str:
        return self.attributes.get("id", "rows")

    @property
    def name(self) -> str:
        return self.dfasdl if self.is_file else f"{self.dfasdl}.{self.id}"


def count(attributes: dict[str, str], name: str) -> int | None:
    if (text := attributes.get(name)) is None:
        return None
    if not (text.isdecimal() and len(text) < 16):
        message = _("“%(name)s” must be a whole number, not “%(value)s”.", name=name, value=shortened(text))
        raise invalid(message, shortened(attributes.get("id", "?")))
    return int(text)


def read(id: str, content: str, notes: list[Message]) -> list[Table]:
    from defusedxml import ElementTree

    try:
        root = ElementTree.fromstring(content, forbid_dtd=True)
    except (ElementTree.ParseError, ValueError) as error:
        raise invalid(_("The DFASDL “%(name)s” is not usable XML: %(cause)s", name=id, cause=str(error))) from None

    def left_out(node: Any) -> None:
        message = _(
            "DFASDL “%(name)s”: <%(tag)s> “%(id)s” is not part of a flat table, and is not carried over.",
            name=id,
            tag=_tag(node),
            id=node.get("id", ""),
        )
        notes.append(message)

    def cells(table: Table, row: Any) -> Iterator[Element]:
        for node in row:
            if _tag(node) in TEXTS + NUMBERS + MOMENTS:
                yield Element(table, _tag(node), _attributes(id, node, notes))
            else:
                left_out(node)
                if _tag(node) in _OPAQUE:  # it still takes up a cell, so the later ones must not move up
                    yield Element(table, "opaque", dict(node.attrib))

    tables: list[Table] = []
    lines = []
    for node in root:
        if _tag(node) == "elem" and not tables and all(_tag(each) in TEXTS for each in node):
            lines.append(node)
        elif _tag(node) in ("seq", "fixseq") and [_tag(each) for each in node] == ["elem"]:
            table = Table(id, _attributes(id, node, notes), root.get("default-encoding", "utf-8"))
            table.columns = list(cells(table, node[0]))
            for column, name in zip(table.columns, unique_names([each.id for each in table.columns]), strict=True):
                column.name = name
            tables += [table] if table.columns else []
        else:
            left_out(node)
    if len(tables) == 1 and _is_file(tables[0]):
        [table] = tables
        table.is_file, table.header_lines = True, len(lines)
        table.header = [Element(table, "str", dict(node.attrib), in_header=True) for line in lines for node in line]
        return tables
    if any("stop-sign" in column.attributes for table in tables for column in table.columns):
        raise invalid(_("The DFASDL “%(name)s” describes a file with several tables, which is not flat.", name=id))
    for line in lines:
        left_out(line)
    for table in tables:
        table.columns = [column for column in table.columns if column.kind != "opaque"]
    return tables


def _is_file(table: Table) -> bool:
    """A file's columns end at stop signs, except the last. So one column alone is a file unless it says otherwise."""
    names = {*table.attributes, *(name for column in table.columns for name in column.attributes)}
    return "stop-sign" in names or (len(table.columns) == 1 and not any(name.startswith("db-") for name in names))


def _tag(node: Any) -> str:
    return str(node.tag).rpartition("}")[2]


def _attributes(dfasdl: str, node: Any, notes: list[Message]) -> dict[str, str]:
    attributes = {name: value for name, value in node.attrib.items() if value}
    for name, value in attributes.items():
        carried = name in _CARRIED and (name, _tag(node)) != ("precision", "formatnum")
        if not carried and (name, value) not in (("unique", "false"), ("min", "0")):
            message = _(
                "DFASDL “%(name)s”: %(attribute)s=“%(value)s” on “%(id)s” is not carried over.",
                name=dfasdl,
                attribute=name,
                value=shortened(value),
                id=node.get("id", ""),
            )
            notes.append(message)
    return attributes
