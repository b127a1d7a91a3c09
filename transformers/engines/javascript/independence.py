"""Telling whether a row script's result depends on nothing but its row. In doubt, it does not."""

from collections import defaultdict

from tree_sitter import Node

from ...scripts.interface import ROW_STATUSES, Program
from .syntax import NAMES, parse, text_of, walk

# They last from row to row, so they may be called and read from, but not handed on or changed.
_SHARED = {
    *("Math", "JSON", "Number", "String", "Boolean", "BigInt", "Date", "Array", "Object", "Map", "Set", "Error"),
    *("parseInt", "parseFloat", "isNaN", "isFinite", "encodeURIComponent", "decodeURIComponent", "parameters"),
}
_CONSTANTS = {"NaN", "Infinity", "stepName", "transName", *ROW_STATUSES}
_BEYOND_THE_ROW = {"lastRow", "rowNumber", "step", "console", "rowMeta", "eval", "globalThis"}
_CHANGING = {
    *("constructor", "prototype", "__proto__", "call", "apply", "bind", "random", "assign", "freeze", "seal"),
    *("defineProperty", "defineProperties", "getPrototypeOf", "setPrototypeOf", "preventExtensions"),
}
_BLOCKS = ("program", "statement_block", "for_statement")
_MEMBERS = ("member_expression", "subscript_expression")
_PATTERNS = ("array_pattern", "object_pattern", "pair_pattern", "rest_pattern", "formal_parameters")
_Ancestors = tuple[Node, ...]


def is_row_wise(program: Program) -> bool:
    nodes = [(node, above) for node, above in walk(parse(program.scripts["code"])) if above]
    if any(node.type in ("this", "with_statement", "ERROR") or _is_changing(node) for node, _above in nodes):
        return False
    names = [(text_of(node), node, above) for node, above in nodes if node.type in NAMES]
    settled: dict[str, list[range]] = defaultdict(list)  # where this row is sure to have set each name
    foreign = set[str]()  # names that may hold an object which this row did not make
    for name, node, above in names:
        if reach := _reach(node, above):
            settled[name] += [reach, range(node.start_byte, node.end_byte)]
        if reach or _is_written(node, above):
            value = above[0].child_by_field_name("value") or above[0].child_by_field_name("right")
            is_own = above[0].type in ("variable_declarator", "assignment_expression") and _is_new(value)
            foreign.update([] if is_own else [name])
    own = {"row", *settled} - foreign - _SHARED
    parameters = {each.variable for each in program.parameters}

    def is_safe(name: str, node: Node, above: _Ancestors) -> bool:
        if name == "trans_Status":
            is_set = above[0].type == "assignment_expression"
            return is_set and text_of(above[0].child_by_field_name("right")) in ROW_STATUSES
        if name in _SHARED:
            return node in map(above[0].child_by_field_name, ("object", "function", "constructor"))
        if name in _CONSTANTS or name in parameters:
            return not (_is_written(node, above) or name in settled)
        is_set = name in program.renewed or any(node.start_byte in reach for reach in settled.get(name, ()))
        return is_set and name not in _BEYOND_THE_ROW

    changed = (node for node, above in nodes if node.type in _MEMBERS and _is_written(node, above))
    return all(is_safe(*each) for each in names) and all(
        text_of(node.child_by_field_name("object")) in own for node in changed
    )


def _is_changing(node: Node) -> bool:
    return node.type in ("property_identifier", "string_fragment") and text_of(node) in _CHANGING


def _is_new(value: Node | None) -> bool:
    return value is not None and value.type in ("array", "object")


def _is_written(node: Node, above: _Ancestors) -> bool:
    parent = above[0]
    if parent.type == "parenthesized_expression" and above[1:]:
        return _is_written(parent, above[1:])
    if parent.type in ("update_expression", *_PATTERNS) or text_of(parent.child_by_field_name("operator")) == "delete":
        return True
    return parent.type != "binary_expression" and parent.child_by_field_name("left") == node


def _reach(node: Node, above: _Ancestors) -> range | None:
    """If the name gets a value here: the part of the script that cannot run without that having happened."""
    while above[0].type in _PATTERNS and above[1:]:
        node, above = above[0], above[1:]
    parent = above[0]
    field = parent.child_by_field_name
    if node in map(field, ("parameters", "parameter")) or (parent.type == "for_in_statement" and node == field("left")):
        return range(body.start_byte, body.end_byte) if (body := field("body")) else None
    if parent.type == "function_declaration" and node == field("name") and above[1].type in _BLOCKS:
        return range(above[1].start_byte, above[1].end_byte)
    if len(above) < 3 or above[2].type not in _BLOCKS:
        return None
    is_declared = parent.type == "variable_declarator" and node == field("name")
    if is_declared and above[1].type == "lexical_declaration":
        return range(above[2].start_byte, above[2].end_byte)
    is_assigned = (parent.type, above[1].type) == ("assignment_expression", "expression_statement")
    if (is_declared and field("value")) or (is_assigned and node == field("left") and above[2].type != "for_statement"):
        return range(parent.end_byte, above[2].end_byte)
    return None
