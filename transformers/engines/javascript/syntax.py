"""Reading a script's syntax tree: what it mentions, and where its last expression is. V8 judges whether it is valid."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from ...messages import _
from ...scripts.interface import TABLE_NAME_NEEDED, Part, Scripts, Usage, mistake

_LANGUAGE = Language(tree_sitter_javascript.language())
NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_WITHOUT_VALUE = (
    *("comment", "empty_statement", "break_statement"),
    *("variable_declaration", "lexical_declaration", "function_declaration", "class_declaration"),
)
# Words that the parser takes for names, and that cannot or must not be declared.
_NO_VARIABLES = {"yield", "await", "let", "eval", "arguments", "enum", "NaN", "Infinity"}


def parse(code: str) -> Node:
    return Parser(_LANGUAGE).parse(code.encode()).root_node


def walk(root: Node) -> Iterator[tuple[Node, tuple[Node, ...]]]:
    """Each node with its nearest ancestors, innermost first. The tree itself would search for them from its root."""
    waiting: list[tuple[Node, tuple[Node, ...]]] = [(root, ())]
    while waiting:
        node, ancestors = waiting.pop()
        yield node, ancestors
        above = (node, *ancestors[:7])
        waiting += [(child, above) for child in node.named_children]


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def _string(node: Node | None) -> str | None:
    """The value of a quoted string, if it is plain to see."""
    if node is None or node.type not in ("string", "template_string"):
        return None
    inside = text_of(node)[1:-1]
    if node.type == "template_string" and "${" in inside:
        return None
    try:
        return str(json.loads('"' + re.sub(r"""\\(['"`])|(")|(\\.)""", _requote, inside) + '"', strict=False))
    except ValueError:
        return None


def _requote(match: re.Match[str]) -> str:
    return match[3] or json.dumps(match[1] or match[2])[1:-1]


def _is_called(node: Node, parent: Node) -> bool:
    return node in (parent.child_by_field_name("function"), parent.child_by_field_name("constructor"))


def _is_only_tested(node: Node, ancestors: tuple[Node, ...]) -> bool:
    for parent in ancestors:
        operator = text_of(parent.child_by_field_name("operator"))
        if parent.child_by_field_name("condition") == node or operator in ("!", "typeof", "==", "===", "!=", "!=="):
            return True
        if operator == "&&" and parent.child_by_field_name("left") == node:
            return True
        if parent.type != "parenthesized_expression" and operator not in ("&&", "||"):
            return False
        node = parent
    return False


def _key(node: Node, ancestors: tuple[Node, ...]) -> str | None:
    """The fixed key by which the object `node` is read."""
    parent = ancestors[0]
    if parent.child_by_field_name("object") != node:
        return None
    if parent.type == "subscript_expression":
        return _string(parent.child_by_field_name("index"))
    return text_of(parent.child_by_field_name("property"))


def _literal_keys(node: Node | None) -> list[str | None]:
    if node is None or node.type != "object":
        return [None]
    keys = [each.child_by_field_name("key") or each for each in node.named_children if each.type != "comment"]
    return [text_of(key) if key.type.endswith("property_identifier") else _string(key) for key in keys]


def _is_rounded(number: str) -> bool:
    digits = number.replace("_", "")
    return digits.isascii() and digits.isdecimal() and Decimal(digits) != float(digits)


def survey(scripts: Scripts) -> Usage:
    usage = Usage()
    for part, code in scripts.items():
        root = parse(code)
        for node, ancestors in walk(root):
            if node.type == "number" and _is_rounded(text_of(node)):
                reason = _("This integer is too large for a number and would be rounded. End it with n, for a BigInt.")
                raise mistake(scripts, part, node.start_point.row + 1, reason)
            if node.type not in NAMES or not ancestors:
                continue
            name = text_of(node)
            usage.everything |= name == "eval"
            if name not in _NO_VARIABLES and not name.startswith("$$") and not _is_called(node, ancestors[0]):
                usage.variables.add(name)
            if name in ("row", "lastRow") and not _is_only_tested(node, ancestors):
                key = _key(node, ancestors)
                _note_keys(usage, [None if key is None or _is_called(ancestors[0], ancestors[1]) else key])
            elif name == "step" and not root.has_error:
                _note_step(usage, scripts, part, node, ancestors)
    return usage


def _note_keys(usage: Usage, keys: list[str | None]) -> None:
    usage.keys.update(key for key in keys if key is not None)
    usage.everything |= None in keys


def _note_step(usage: Usage, scripts: Scripts, part: Part, node: Node, ancestors: tuple[Node, ...]) -> None:
    method = _key(node, ancestors)
    call = ancestors[1] if method and _is_called(ancestors[0], ancestors[1]) else None
    arguments = call.child_by_field_name("arguments") if call else None
    first = arguments.named_children[0] if arguments and arguments.named_children else None
    if method == "table":
        if (name := _string(first)) is None:
            raise mistake(scripts, part, node.start_point.row + 1, TABLE_NAME_NEEDED)
        usage.tables[name] = part
    elif method in ("putRow", None):
        usage.adds_rows = True
        _note_keys(usage, _literal_keys(first))


def _last_expressions(root: Node) -> Iterator[Node]:
    """The statements that can give the script its value: the last one, or the last in each of its branches."""
    waiting: list[Node | None] = [root]
    while waiting:
        node = waiting.pop()
        if node is None:
            continue
        if node.type == "expression_statement":
            yield next(child for child in node.named_children if child.type != "comment")
        elif node.type in ("program", "statement_block", "else_clause", "switch_case", "switch_default"):
            waiting += [child for child in node.named_children if child.type not in _WITHOUT_VALUE][-1:]
        elif node.type == "switch_body":
            waiting += node.named_children
        elif node.type not in _WITHOUT_VALUE:
            waiting += map(node.child_by_field_name, ("consequence", "alternative", "body", "handler"))


def instrumented(code: str, part: Part, *, result: bool) -> str:
    """The same lines, which also leave their value in `$$result` and tell where they throw what is no Error."""
    root = parse(code)
    wrapped = [(node, "$$result = (") for node in _last_expressions(root)] if result else []
    for node, _ancestors in walk(root):
        if node.type == "throw_statement" and node.named_children:
            thrown = next(child for child in node.named_children if child.type != "comment")
            wrapped.append((thrown, f' $$.throwing("{part}", {node.start_point.row + 1}, ('))
    insertions = [(node.start_byte, 1, opening) for node, opening in wrapped]
    insertions += [(node.end_byte, 0, ")" * opening.count("(")) for node, opening in wrapped]
    source, pieces, done = code.encode(), [], 0
    for position, _order, text in sorted(insertions):
        pieces += [source[done:position].decode(), text]
        done = position
    return "".join([*pieces, source[done:].decode()])
