"""Reading a query into a tree."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from ...messages import _, shortened
from ...problems import invalid

MOST_CHARACTERS = 50_000
DEEPEST = 50

_GRAMMAR = r"""
start: clause (AND clause | OR clause | clause)*
?clause: NOT clause -> negation
    | "(" start ")"
    | EXISTS NAME -> exists
    | FIELD "(" start ")" -> group
    | FIELD FUNCTION (argument ","?)* ")" -> call
    | FIELD value -> field
    | value -> anywhere
?value: literal | REGEX -> literal
    | COMPARISON literal -> comparison
    | OPEN literal _TO literal CLOSE -> range
literal: QUOTED | WORD
argument: FIELD (operand | list)
operand: QUOTED | BARE
list: "[" ((operand | list) ","?)* "]"

AND.4: /(AND|&&)(?=[\s(])/
OR.4: /(OR|\|\|)(?=[\s(])/
NOT.4: /NOT(?=[\s(])|!/
_TO.4: /TO(?=\s)/
EXISTS.3: /_exists_\s*:/
FIELD.2: /[A-Za-z0-9_.*?-]+\s*:/
FUNCTION.2: /[A-Za-z_]\w*\(/
NAME: /[A-Za-z0-9_.*?-]+/
COMPARISON: /[<>]=?(?!\s)/
OPEN: /[\[{]/
CLOSE: /[\]}]/
QUOTED.1: /"(\\.|[^"\\])*"|'(\\.|[^'\\])*'/s
REGEX: /\/(\\.|[^\/\\])*\//
WORD: /(?!["']|(AND|OR|NOT)(\s|\)|$))(\\.|[^\s()\[\]{}|\/\\^~&!=<>])+/
BARE: /[^\s()\[\],"']+/
%ignore /\s+/
"""
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v", '"': '"', "'": "'", "\\": "\\"}


@dataclass(frozen=True)
class Value:
    kind: Literal["word", "quoted", "wildcard", "regex", "variable"]
    text: str


@dataclass(frozen=True)
class Bound:
    value: Value
    included: bool


@dataclass(frozen=True)
class Range:
    lower: Bound | None
    upper: Bound | None


@dataclass(frozen=True)
class Call:
    name: str
    arguments: dict[str, Any]  # each a Value, or a list of them


@dataclass(frozen=True)
class Exists:
    pass


@dataclass(frozen=True)
class Clause:
    field: str | None
    test: Value | Range | Call | Exists


@dataclass(frozen=True)
class Logic:
    operator: Literal["and", "or", "not"]
    parts: list[Node]


Node = Clause | Logic


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr")


def parse(query: str) -> Node:
    from lark import UnexpectedInput

    if len(query) > MOST_CHARACTERS:
        raise invalid(_("A query can have at most %(limit)s characters.", limit=MOST_CHARACTERS))
    try:
        return _node(_parser().parse(query), None, 0)
    except UnexpectedInput as error:
        if getattr(getattr(error, "token", None), "type", "") == "$END":
            end = len(query.rstrip())
            raise invalid(_("The query ends too early."), span=(max(end - 1, 0), end)) from None
        at = error.pos_in_stream or 0
        message = _("The query cannot be read from “%(rest)s” on.", rest=shortened(query[at:], 40))
        raise invalid(message, span=(at, len(query))) from None


def _node(tree: Any, field: str | None, depth: int) -> Node:
    if depth > DEEPEST:
        raise invalid(_("A query can be nested at most %(limit)s levels deep.", limit=DEEPEST))
    first, last = tree.children[0], tree.children[-1]
    match tree.data:
        case "start":
            return _sequence(tree.children, field, depth)
        case "negation":
            return Logic("not", [_node(last, field, depth + 1)])
        case "exists":
            return Clause(str(last), Exists())
        case "group":
            return _node(last, _name(first), depth)
        case "call":
            arguments = {_name(each.children[0]): _operand(each.children[1], depth) for each in tree.children[2:]}
            return Clause(_name(first), Call(tree.children[1][:-1], arguments))
    return Clause(_name(first) if tree.data == "field" else field, _test(last))


def _sequence(children: list[Any], field: str | None, depth: int) -> Node:
    alternatives: list[list[Node]] = []
    links = []
    link = "OR"
    for child in children:
        if isinstance(child, str):
            link = child.type  # type: ignore[attr-defined]
            continue
        link = link or ("AND" if child.data == "negation" and child.children[0] == "NOT" else "BLANK")
        if link != "AND":
            alternatives.append([])
        alternatives[-1].append(_node(child, field, depth + 1))
        links.append(link)
        link = ""
    if re.search("BLANK (BLANK|AND)|AND BLANK", " ".join(links)):
        raise invalid(_("Put AND or OR between the clauses."))
    parts = [each[0] if len(each) == 1 else Logic("and", each) for each in alternatives]
    return parts[0] if len(parts) == 1 else Logic("or", parts)


def _name(token: str) -> str:
    return token[:-1].rstrip()


def _test(tree: Any) -> Value | Range:
    if tree.data == "literal":
        return _value(tree)
    if tree.data == "comparison":
        sign, limit = tree.children
        bound = Bound(_value(limit), "=" in sign)
        return Range(bound, None) if ">" in sign else Range(None, bound)
    opening, lower, upper, closing = tree.children
    return Range(Bound(_value(lower), opening == "["), Bound(_value(upper), closing == "]"))


def _operand(tree: Any, depth: int) -> Any:
    if depth > DEEPEST:
        raise invalid(_("A query can be nested at most %(limit)s levels deep.", limit=DEEPEST))
    return [_operand(each, depth + 1) for each in tree.children] if tree.data == "list" else _value(tree)


def _value(tree: Any) -> Value:
    [token] = tree.children
    text = str(token)
    if token.type == "QUOTED":
        return Value("quoted", re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), text[1:-1]))
    if token.type == "REGEX":
        return Value("regex", text[1:-1])
    if re.fullmatch(r"\$\w+|@[\w.]+", text):
        return Value("variable", text.removeprefix("$"))
    return Value("wildcard" if "*" in text or "?" in text else "word", text)
