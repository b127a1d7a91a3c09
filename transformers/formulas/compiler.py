"""Walking a formula's syntax tree. Only what is named here or under `functions/` can be expressed."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from .. import limits, types
from ..document import decimal_of
from ..messages import _, joined, with_suggestion
from ..planning import parameters
from ..problems import Invalid, Problem, invalid
from ..types import BOOLEAN, DIGITS, JSON, LARGEST_SCALE, Type, decimal
from . import arithmetic, conversions, functions, logic, syntax
from .expression import OVERFLOW, UNKNOWN, Expr, checked, constant, made
from .functions.call import Call
from .syntax import Node

if TYPE_CHECKING:
    from ..flow import Flow

_COMPARISONS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_NOTEQUAL": "<>",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
    "COMPARE_DISTINCT_FROM": "IS DISTINCT FROM",
    "COMPARE_NOT_DISTINCT_FROM": "IS NOT DISTINCT FROM",
}
_TYPE_NAMES = {
    "text": "text varchar string char bpchar nvarchar",
    "integer": "integer int bigint smallint tinyint long int2 int4 int8 signed",
    "decimal": "decimal numeric number dec",
    "float": "float double real float4 float8",
    "boolean": "boolean bool",
    "datetime": "datetime timestamp timestamp_s timestamp_ms timestamp_ns",
    "instant": "instant timestamptz timestamp_ltz timestamp_with_time_zone",
    **{kind: kind for kind in ("date", "time", "json", "interval")},
}
_KINDS = {name: kind for kind, names in _TYPE_NAMES.items() for name in names.split()}
_ARITHMETIC = ("+", "-", "*", "/", "//", "%")
_CHAINED = (*_ARITHMETIC, "||")
_WITHOUT_BRACKETS = ("current_date", "current_time", "current_timestamp", "localtime", "localtimestamp")


class Compiler:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.text = ""
        self.problems: list[Problem] = []
        self._depth = 0

    def formula(self, text: str) -> Expr:
        self.text = text
        expr = self.compile(syntax.parse(text))
        if expr.type.kind == "interval":
            message = _("A column cannot hold an interval. Count in a unit, as in TIMESTAMPDIFF(DAY, start, finish).")
            self.problems.append(Problem(message))
        if self.problems:
            raise Invalid(*dict.fromkeys(self.problems))
        return conversions.cast(self.flow, expr, JSON) if expr.type.kind == "list" else expr

    def compile(self, node: Node) -> Expr:
        """A part with a problem counts as null, so that the problems of other parts are found too."""
        self._depth += 1
        try:
            if self._depth > limits.FORMULA_DEPTH:
                raise syntax.too_deep()
            return getattr(self, f"_{node['class'].lower()}", self._unsupported)(node)
        except Invalid as error:
            return self._reported(error, node)
        finally:
            self._depth -= 1

    def _reported(self, error: Invalid, node: Node) -> Expr:
        self.problems += [replace(each, span=each.span or syntax.span(self.text, node)) for each in error.problems]
        return UNKNOWN

    def _unsupported(self, node: Node) -> Expr:
        if node["class"] == "SUBQUERY":
            raise invalid(_("A formula sees only its own row. It cannot read files or other tables."))
        if node["class"] == "WINDOW":
            raise invalid(_("A formula sees only its own row, so OVER cannot be used."))
        raise invalid(_("This is not something that a formula can do."))

    def _constant(self, node: Node) -> Expr:
        kind, text = node["literal"]["kind"], node["literal"].get("text", "")
        if kind in ("INTEGER", "NUMERIC"):
            try:
                return constant(int(text) if kind == "INTEGER" and len(text) < 40 else decimal_of(text))
            except ValueError:
                raise invalid(_("A number can have at most %(limit)s digits.", limit=DIGITS)) from None
        values = {"STRING": text, "BOOLEAN": text == "true", "NULL_LITERAL": None}
        return constant(values[kind]) if kind in values else self._unsupported(node)

    def _column_ref(self, node: Node) -> Expr:
        name = syntax.column_name(node)
        if name.lower() in _WITHOUT_BRACKETS and not types.lookup(self.flow.columns, name):
            return functions.find(name).apply(Call(self.flow, name, []))
        try:
            return Expr.of(self.flow.column(name))
        except Invalid as error:
            if not syntax.source(self.text, node).startswith(tuple('"“„‘’”')):
                raise
            raise invalid(joined(error.problems[0].message, _("If it is text, put it in 'single quotes'."))) from None

    def _lambda(self, node: Node) -> Expr:
        """The parser takes JSON's `->` for the arrow of a lambda."""
        if node.get("syntax_type") != "SINGLE_ARROW":
            return self._unsupported(node)
        return functions.find("->").apply(
            Call(self.flow, "->", [self.compile(node["lhs"]), self.compile(node["expr"])])
        )

    def _parameter(self, node: Node) -> Expr:
        known = self.flow.context.parameters
        name = next((each for each in known if each.casefold() == node["identifier"].casefold()), None)
        if name is None:
            raise invalid(parameters.no_such_parameter(node["identifier"], known))
        return constant(known[name])

    def _comparison(self, node: Node) -> Expr:
        parts = [self.compile(node["left"]), self.compile(node["right"])]
        if node["type"] in ("COMPARE_EQUAL", "COMPARE_NOTEQUAL") and any(
            node[side].get("literal", {}).get("kind") == "NULL_LITERAL" for side in ("left", "right")
        ):
            raise invalid(_("Nothing equals null. Write IS NULL or IS NOT NULL."))
        return logic.compare(self.flow, f"{{0}} {_COMPARISONS[node['type']]} {{1}}", parts)

    def _between(self, node: Node) -> Expr:
        parts = [self.compile(node[part]) for part in ("input", "lower", "upper")]
        return logic.compare(self.flow, "{0} BETWEEN {1} AND {2}", parts)

    def _conjunction(self, node: Node) -> Expr:
        word = node["type"].removeprefix("CONJUNCTION_")
        return logic.conjunction(self.flow, word, [self.compile(child) for child in node["children"]])

    def _case(self, node: Node) -> Expr:
        checks = node["case_checks"]
        conditions = [self.compile(check["when_expr"]) for check in checks]
        results = [self.compile(each) for each in [*(check["then_expr"] for check in checks), node["else_expr"]]]
        return logic.case(self.flow, conditions, results)

    def _operator(self, node: Node) -> Expr:
        parts = [self.compile(child) for child in node.get("children", [])]
        match node["type"]:
            case "OPERATOR_NOT":
                return made(f"(NOT {conversions.to_condition(parts[0]).sql})", BOOLEAN, parts)
            case "OPERATOR_IS_NULL" | "OPERATOR_IS_NOT_NULL" as test:
                return made(f"({parts[0].sql} {test.removeprefix('OPERATOR_').replace('_', ' ')})", BOOLEAN, parts)
            case "COMPARE_IN" | "COMPARE_NOT_IN" as test:
                values = ", ".join(f"{{{number}}}" for number in range(1, len(parts)))
                return logic.compare(self.flow, f"{{0}} {test[8:].replace('_', ' ')} ({values})", parts)
            case "OPERATOR_COALESCE":
                return logic.coalesce(self.flow, parts)
            case "OPERATOR_TRY":
                return logic.null_on_failure(parts[0])
            case "ARRAY_EXTRACT":
                return functions.find("element").apply(Call(self.flow, "[]", parts))
        return self._unsupported(node)

    def _cast(self, node: Node) -> Expr:
        value = self.compile(node["child"])
        name = node["type_expr"]["type_name"]
        if not (kind := _KINDS.get(name.lower().replace(" ", "_"))):
            raise invalid(with_suggestion(_("There is no type “%(name)s”.", name=name), name, types.KINDS))
        sizes = [self.compile(size).constant for size in node["type_expr"].get("children", [])]
        if not all(type(size) is int for size in sizes):
            return self._unsupported(node)
        result = self._to_decimal(value, sizes) if kind == "decimal" else conversions.cast(self.flow, value, Type(kind))
        if isinstance(value.constant, str) and kind in ("date", "time", "datetime", "instant") and not node["try_cast"]:
            return conversions.widen(self.flow, value, Type(kind))  # a faulty literal is found before the run
        return logic.null_on_failure(result) if node["try_cast"] else result

    def _to_decimal(self, value: Expr, sizes: list[int]) -> Expr:
        if not sizes:
            exact = value.type.kind in ("integer", "decimal", "boolean")
            free = decimal(arithmetic.QUOTIENT_PLACES, rounded=True)
            return conversions.cast(self.flow, value, replace(value.type, kind="decimal") if exact else free)
        digits, places = [*sizes, 0][:2]
        if not (0 <= places <= min(digits, LARGEST_SCALE) and 0 < digits <= types.DIGITS):
            raise invalid(_("A decimal has 1 to 38 digits, and no more places than digits."))
        result = conversions.cast(self.flow, value, decimal(places))
        narrow = f"CAST(TRY_CAST({{0}} AS DECIMAL({digits},{places})) AS {result.type.sql})"
        return result if digits == types.DIGITS else checked(self.flow, narrow, result.type, [result], OVERFLOW)

    def _function(self, node: Node) -> Expr:
        name, given = node["function_name"].lower(), syntax.arguments(node)
        if name in _CHAINED and node.get("is_operator"):
            return self._chain(node)
        if name == "regexp_full_match" and syntax.source(self.text, node).lower().startswith("similar"):
            name = "similar_to"  # the parser would take its pattern for a regular expression
        try:
            function = functions.find(name)
        except Invalid as error:
            self._reported(error, node)
            for each in given:
                if not functions.is_unit(syntax.column_name(each)) and each["class"] != "STAR":
                    self.compile(each)
            return UNKNOWN
        named = any(argument.get("name") for argument in node.get("arguments", []))
        if (
            named
            or node.get("schema", "main") != "main"
            or node.get("distinct")
            or "filter" in node
            or "orders" in node.get("order_bys", {})
        ):
            return self._unsupported(node)
        if name in functions.INTERVALS and given:
            while given[0]["class"] in ("CAST", "FUNCTION") and syntax.span(self.text, given[0]) is None:
                # The parser wraps the n of INTERVAL n DAY in casts that would cut off a fraction.
                given = [given[0]["child"]] if "child" in given[0] else syntax.arguments(given[0])
        parts = [
            constant(each["column_names"][0]) if function.takes_unit(position, each, given) else self.compile(each)
            for position, each in enumerate(given)
        ]
        return function.apply(Call(self.flow, name, parts))

    def _chain(self, node: Node) -> Expr:
        # A long sum nests to the left; walking it in a loop keeps it within the depth limit.
        links = []
        while node.get("function_name") in _CHAINED and len(syntax.arguments(node)) == 2:
            links.append(node)
            node = syntax.arguments(node)[0]
        if not links:
            return self._signed(node)
        result = self.compile(node)
        for link in reversed(links):
            operator, right = link["function_name"], self.compile(syntax.arguments(link)[1])
            try:
                if operator in _ARITHMETIC:
                    result = arithmetic.apply(self.flow, operator, result, right)
                else:
                    result = functions.find(operator).apply(Call(self.flow, operator, [result, right]))
            except Invalid as error:
                result = self._reported(error, link)
        return result

    def _signed(self, node: Node) -> Expr:
        if node["function_name"] not in ("+", "-"):
            return self._unsupported(node)
        value, negative = self.compile(syntax.arguments(node)[0]), node["function_name"] == "-"
        if negative and type(value.constant) is int and value.type.kind == "integer":
            return constant(-value.constant)
        return arithmetic.apply(self.flow, "*", value, constant(-1 if negative else 1))
