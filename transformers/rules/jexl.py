"""Jexl expressions, with JavaScript's conversions."""

import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal, localcontext
from functools import cache
from typing import Any

from .. import limits
from ..messages import _, shortened
from ..problems import invalid
from .paths import child
from .values import (
    MISSING,
    Record,
    as_list,
    bounded,
    exact,
    is_absent,
    is_finite,
    is_number,
    is_wide,
    plain,
    same,
    to_number,
    to_text,
    truthy,
    utf16,
)

_GRAMMAR = r"""
?start: logic | logic "?" [start] ":" start -> choice
?logic: comparison | logic LOGIC comparison
?comparison: sum | comparison (COMPARE | IN) sum -> binary
?sum: product | sum (PLUS | MINUS) product -> binary
?product: power | product TIMES power -> binary
?power: unary | power POWER unary -> binary
?unary: member | "!" unary -> negation | MINUS unary -> minus
?member: atom | member "." NAME -> field | member "[" start "]" -> index
?atom: NUMBER -> number | TEXT -> text | NAME -> name | "." NAME -> relative | "(" start ")"
    | "[" (start ("," start)*)? "]" -> list
    | "{" (pair ("," pair)*)? "}" -> object
pair: (NAME | TEXT) ":" start

LOGIC: "&&" | "||"
COMPARE: /[=!]=|[<>]=?/
IN: /in\b/
PLUS: "+"
MINUS: "-"
TIMES: /\*|\/\/?/
POWER: /[%^]/
NUMBER: /[0-9]+(\.[0-9]+)?|\.[0-9]+/
NAME: /(?![0-9])[\w$]+/
TEXT: /"(\\.|[^"\\])*"|'(\\.|[^'\\])*'/s
%ignore /\s+/
"""
_DIGITS = 80  # which hold the product of two decimals
Evaluate = Callable[[Record, Any], Any]  # from the record, and the item that a filter is looking at


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr")


class Expression:
    def __init__(self, text: str) -> None:
        from lark import UnexpectedInput

        if len(text) > limits.FORMULA_CHARACTERS:
            raise invalid(_("An expression can have at most %(limit)s characters.", limit=limits.FORMULA_CHARACTERS))
        try:
            tree = _parser().parse(text)
        except UnexpectedInput as error:
            rest = shortened(text[error.pos_in_stream or 0 :], 40)
            raise invalid(_("The expression cannot be read from “%(rest)s” on.", rest=rest)) from None
        self._evaluate = _compiled(tree, 0)
        self.names = frozenset(str(each.children[0]) for each in tree.find_data("name"))

    def __call__(self, record: Record) -> Any:
        """A result that JSON has no number for is missing."""
        value = self._evaluate(record, MISSING)
        return MISSING if is_number(value) and not is_finite(value) else bounded(value)


def _compiled(tree: Any, depth: int) -> Evaluate:
    if depth > limits.FORMULA_DEPTH:
        raise invalid(_("An expression can be nested at most %(limit)s levels deep.", limit=limits.FORMULA_DEPTH))
    tokens = [str(each) for each in tree.children if isinstance(each, str)]
    trees = [each for each in tree.children if each is not None and not isinstance(each, str)]
    parts = [_compiled(each, depth + 1) for each in trees]
    match tree.data:
        case "number" | "text":
            constant = to_number(tokens[0]) if tree.data == "number" else _unquoted(tokens[0])
            return lambda record, item: constant
        case "name" if tokens[0] in ("true", "false"):
            return lambda record, item: tokens[0] == "true"
        case "name":
            return lambda record, item: record.get(tokens[0], MISSING)
        case "relative":
            return lambda record, item: _member(item, tokens[0])
        case "field":  # of a list, Jexl takes the first item's
            return lambda record, item: _member(next(iter(as_list(parts[0](record, item))), MISSING), tokens[0])
        case "index" if _is_relative(trees[1]):
            return lambda record, item: [
                each
                for each in as_list(parts[0](record, item))
                if each is not MISSING and truthy(parts[1](record, each))
            ]
        case "index":
            return lambda record, item: _indexed(parts[0](record, item), parts[1](record, item))
        case "list":
            return lambda record, item: [None if (each := part(record, item)) is MISSING else each for part in parts]
        case "pair":
            key = _unquoted(tokens[0]) if tokens[0][0] in "'\"" else tokens[0]
            return lambda record, item: (key, parts[0](record, item))
        case "object":
            return lambda record, item: dict(pair for part in parts if (pair := part(record, item))[1] is not MISSING)
        case "negation":
            return lambda record, item: not truthy(parts[0](record, item))
        case "minus":
            return lambda record, item: _BINARY["-"](0, parts[0](record, item))
        case "choice":
            return lambda record, item: parts[-2 if truthy(parts[0](record, item)) else -1](record, item)
        case "logic":
            ends_on = tokens[0] == "||"
            return lambda record, item: (
                left if truthy(left := parts[0](record, item)) == ends_on else parts[1](record, item)
            )
    combine = _BINARY[tokens[0]]
    return lambda record, item: combine(parts[0](record, item), parts[1](record, item))


def _unquoted(text: str) -> str:
    return re.sub(rf"\\([\\{text[0]}])", r"\1", text[1:-1])


def _is_relative(tree: Any) -> bool:
    children = getattr(tree, "children", [])
    kind = getattr(tree, "data", "")
    return kind == "relative" or any(map(_is_relative, children[:1] if kind == "index" else children))


def _member(parent: Any, key: str) -> Any:
    if key == "length" and isinstance(parent, str | list):
        return len(utf16(parent)) // 2 if isinstance(parent, str) else len(parent)
    return child(list(parent) if type(parent) is str else parent, key)


def _indexed(parent: Any, key: Any) -> Any:
    return (parent if key else MISSING) if type(key) is bool else _member(parent, to_text(key))


def _primitive(value: Any) -> Any:
    return to_text(value) if isinstance(value, list | dict) else value


def _arithmetic(compute: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """In floats, as JavaScript has it, unless they would lose digits of an operand."""

    def apply(left: Any, right: Any) -> Any:
        left, right = to_number(left), to_number(right)
        try:
            if (is_wide(left) or is_wide(right)) and is_finite(left) and is_finite(right):
                with localcontext(prec=_DIGITS):
                    result = to_number(_spelling(compute(exact(left), exact(right))))
            else:
                result = compute(left, right)
            float(result)  # which refuses an integer beyond a float's range, before it can grow without end
            return plain(result)
        except (ArithmeticError, ValueError):
            return math.nan

    return apply


def _spelling(number: Decimal | float) -> str:
    short = Decimal(number).normalize()
    return f"{short:f}" if abs(short.adjusted()) < _DIGITS else str(short)


def _remainder(left: Any, right: Any) -> Any:
    return abs(left) % abs(right) * (-1 if left < 0 else 1)


def _divide(left: Any, right: Any) -> Any:
    return left / right if right else float(left) * math.inf


def _power(left: Any, right: Any) -> Any:
    is_exact = type(left) is Decimal or (type(left) is type(right) is int and 0 <= right <= 1024)
    return left**right if is_exact else math.pow(left, right)


def _plus(left: Any, right: Any) -> Any:
    left, right = _primitive(left), _primitive(right)
    return to_text(left) + to_text(right) if str in (type(left), type(right)) else _add(left, right)


def _ordering(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def apply(left: Any, right: Any) -> bool:
        left, right = _primitive(left), _primitive(right)
        if type(left) is str and type(right) is str:
            return compare(utf16(left), utf16(right))
        return compare(to_number(left), to_number(right))

    return apply


def _loosely_equal(left: Any, right: Any) -> bool:
    if is_absent(left) or is_absent(right):
        return is_absent(left) and is_absent(right)
    if isinstance(left, list | dict) and isinstance(right, list | dict):
        return left is right
    return _ordering(operator.eq)(left, right)


def _inside(left: Any, right: Any) -> bool:
    if type(right) is str:
        return to_text(left) in right
    return type(right) is list and any(same(left, each) for each in right)


_add = _arithmetic(operator.add)
_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": _plus,
    "-": _arithmetic(operator.sub),
    "*": _arithmetic(operator.mul),
    "/": _arithmetic(_divide),
    "//": _arithmetic(
        lambda left, right: left // right if type(left) is type(right) is int else math.floor(left / right)
    ),
    "%": _arithmetic(_remainder),
    "^": _arithmetic(_power),
    "==": _loosely_equal,
    "!=": lambda left, right: not _loosely_equal(left, right),
    "<": _ordering(operator.lt),
    "<=": _ordering(operator.le),
    ">": _ordering(operator.gt),
    ">=": _ordering(operator.ge),
    "in": _inside,
}
