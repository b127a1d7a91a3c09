"""From a formula's text to DuckDB's syntax tree. The text itself is never run."""

import json
import re
from functools import lru_cache
from typing import Any

from .. import duck, limits
from ..messages import _, shortened
from ..problems import Invalid, invalid
from ..sql import identifier, literal

Node = dict[str, Any]
_PREFIX = "SELECT "
_TOKEN = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|--[^\n]*|/\*.*?\*/|[$]?\w+|\S""", re.DOTALL)
_ASSIGNMENT = re.compile(r"""\s*(?:"((?:[^"]|"")+)"|([^\W\d][\w ]*?))\s*=(?!=)\s*(\S.*)""", re.DOTALL)
_UNFINISHED = re.compile(r"(?i)[-+*/%^|<>=.]|and|or|not|is|in|like|between|--.*")
_MOST_TOKENS = 2 * limits.FORMULA_CHARACTERS
_CLAUSES = {"type", "select_list", "from_table", "aggregate_handling", "cte_map"}


@lru_cache(maxsize=2048)
def parse(text: str) -> Node:
    """The tree is shared between callers, who must not change it."""
    if "\0" in text:
        raise _unexpected("\\0", (text.index("\0"), text.index("\0") + 1))
    _check_size(text)
    try:
        tree = json.loads(
            duck.evaluate(f"json_serialize_sql({literal(_PREFIX + text)}, skip_empty := true, skip_null := true)")
        )
    except RecursionError:
        raise _too_long() from None
    if tree["error"]:
        raise _syntax_error(text, tree)
    statements = tree.get("statements", [])
    select = statements[0]["node"] if len(statements) == 1 else {}
    expressions = select.get("select_list", [])
    if len(expressions) > 1 and (comma := re.search(r"\d+,\d+", text)):
        raise invalid(_("Write a number with a decimal point, as in 1.5."), span=comma.span())
    if len(expressions) != 1 or select.keys() - _CLAUSES or select["from_table"]["type"] != "EMPTY":
        raise invalid(_("A formula is one expression, such as price * quantity."))
    if alias := expressions[0].get("alias"):
        start = max(text.rfind(alias), 0)
        raise _unexpected(alias, (start, start + len(alias)))
    node: Node = expressions[0]
    return node


def too_deep() -> Invalid:
    return invalid(_("A formula can be nested at most %(limit)s levels deep.", limit=limits.FORMULA_DEPTH))


def _too_long() -> Invalid:
    return invalid(_("The formula strings too many operations together. Spread it over several steps."))


def _check_size(text: str) -> None:
    """Done before parsing, in which `CASE x WHEN…` copies x for each WHEN, so that nesting it doubles the tree."""
    depth = size = 0
    cases: list[tuple[int, int | None]] = []  # for each open CASE: the size at its start, and that of its x
    for word in map(str.lower, _TOKEN.findall(text)):
        depth += (word in ("(", "[", "{", "case")) - (word in (")", "]", "}", "end"))
        size += 1
        if word == "case":
            cases.append((size, None))
        elif word == "end" and cases:
            cases.pop()
        elif word == "when" and cases:
            start, operand = cases[-1]
            cases[-1] = (start, size - start if operand is None else operand)
            size += operand or 0
        if depth > limits.FORMULA_DEPTH:
            raise too_deep()
        if size > _MOST_TOKENS:
            raise _too_long()


def _syntax_error(text: str, tree: Node) -> Invalid:
    tokens = list(_TOKEN.finditer(text))
    words = [token[0].lower() for token in tokens]
    if stray := next((token for token in tokens if token[0] in ("'", '"')), None):
        return invalid(_("A quote is opened and never closed."), span=(stray.start(), len(text)))
    if words.count("(") > words.count(")"):
        return invalid(_("A bracket is opened and never closed."), span=(text.rfind("("), len(text)))
    if words.count("case") > words.count("end"):
        return invalid(_("CASE must be closed with END."), span=tokens[words.index("case")].span())
    if ";" in words or "without selection list" in tree["error_message"]:  # or nothing but a comment or a clause
        return invalid(_("A formula is one expression, such as price * quantity."))
    if "position" not in tree:
        if "depth" in tree["error_message"]:
            return _too_long()
        return invalid(_("The formula cannot be read: %(cause)s.", cause=shortened(tree["error_message"].rstrip("."))))
    start = _character(text, int(tree["position"]))
    token = next((token for token in tokens if token.end() > start), None)
    if token is None or (token is tokens[-1] and _UNFINISHED.fullmatch(token[0])):
        return invalid(_("The formula ends too early."), span=(max(len(text.rstrip()) - 1, 0), len(text)))
    return _unexpected(token[0], token.span())


def _unexpected(word: str, span: tuple[int, int]) -> Invalid:
    message = _(
        "The formula cannot be read at “%(word)s”. Put text in 'single quotes', "
        'and column names with spaces or SQL words in "double quotes".',
        word=shortened(word),
    )
    return invalid(message, span=span)


def _character(text: str, location: int) -> int:
    """DuckDB counts bytes, from the start of the SELECT."""
    return len(text.encode()[: max(location - len(_PREFIX), 0)].decode(errors="ignore"))


def span(text: str, node: Node) -> tuple[int, int] | None:
    location = node.get("query_location", 2**64)
    if location > len(_PREFIX) + 4 * len(text):
        return None
    start = _character(text, location)
    return start, max(_character(text, location + node.get("query_location_length", 0)), start + 1)


def source(text: str, node: Node) -> str:
    """The characters that a node was parsed from."""
    return text[slice(*(span(text, node) or (0, 0)))]


def arguments(node: Node) -> list[Node]:
    return [argument["expression"] for argument in node.get("arguments", [])]


def column_name(node: Node) -> str:
    return ".".join(node.get("column_names", []))


def spell(name: str) -> str:
    """A column's name as a formula writes it."""
    if re.fullmatch(r"[^\W\d]\w*", name):
        try:
            if parse(f"{name} + {name}").get("function_name") == "+" and parse(name).get("column_names") == [name]:
                return name
        except Invalid:
            pass
    return identifier(name)


def split_assignment(text: str) -> tuple[str, str] | None:
    """`total = price * quantity` as the column's name and its formula."""
    match = _ASSIGNMENT.fullmatch(text)
    if not match or re.match(r"(?i)(case|not)\s", text.lstrip()):
        return None
    return match[2] or match[1].replace('""', '"'), match[3].strip()
