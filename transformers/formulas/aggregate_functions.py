"""The functions that make one value of many rows. None depends on how the work is shared between threads."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..messages import Message, _
from ..problems import invalid
from ..sql import literal
from ..types import BOOLEAN, DIGITS, FLOAT, INTEGER, JSON, TEXT, as_json, decimal
from . import arithmetic, conversions
from .expression import OVERFLOW, Expr, checked, constant, made
from .functions.call import Call, Function

if TYPE_CHECKING:
    from .aggregates import Grouping

_ROW_DIGITS = 12  # no group has a trillion rows
_LARGEST_SQUARED = 1e140  # DuckDB's statistics throw if a sum of squares is not finite
_SEE_NULLS = ("list", "first", "last", "arg_min_null", "arg_max_null")


@dataclass(frozen=True)
class Group(Call):
    """One call of an aggregate. Its `args` are values of each row; `grouping` is the scope of each group's values."""

    grouping: Grouping
    condition: str | None  # the id of its FILTER
    only: str | None = None  # the id of a further condition, for a pivot's cell
    distinct: bool = False
    order: tuple[str, ...] = ()  # the call's own ORDER BY

    def value(self, expr: Expr) -> str:
        return self.grouping.row_value(expr.only_if(self.condition) if self.condition else expr)

    def total(self, name: str, first: str, *more: str, where: str | None = None, ordered: bool = False) -> str:
        """The id of DuckDB's aggregate `name` over the rows that take part, if `ordered` in their order."""
        conditions = " AND ".join(filter(None, [self.condition, self.only, where]))
        if conditions and name not in _SEE_NULLS:  # the time for FILTER grows with the square of their number
            first, conditions = f"CASE WHEN {conditions} THEN {first} END", ""
        order = (first,) if self.distinct else (*self.order, self.flow.position)
        order_by = f" ORDER BY {', '.join(order)}" if ordered else ""
        call = f"{name}({'DISTINCT ' * self.distinct}{', '.join([first, *more])}{order_by})"
        return self.grouping.total(f"{call} FILTER ({conditions})" if conditions else call)


@dataclass(frozen=True)
class Aggregate(Function):
    """Its example is computed on the rows of `EXAMPLE_ROWS`."""

    takes_distinct: bool = False


Build = Callable[[Group], Expr]


def _count(group: Group) -> Expr:
    return Expr(group.total("count", group.value(group.args[0]) if group.args else "1"), INTEGER)


def _count_distinct(group: Group) -> Expr:
    return _count(replace(group, distinct=True))


def _count_if(group: Group) -> Expr:
    return Expr(group.total("count", "1", where=group.value(group.args[0])), INTEGER)


def _plain(name: str) -> Build:
    return lambda group: Expr(group.total(name, group.value(group.args[0])), group.args[0].type)


def _wide_sum(group: Group, value: str) -> Expr:
    """The sum, of integers as a decimal."""
    type, scope = group.args[0].type, group.grouping
    if type.kind == "float":  # the order of adding changes the last digits
        total = group.total("fsum", value, ordered=True)
        return checked(scope, "{0}", FLOAT, [Expr(total, FLOAT)], OVERFLOW)
    if type.kind == "integer":
        return Expr(scope.let(f"CAST({group.total('sum', value)} AS {decimal(0).sql})"), decimal(0))
    # DuckDB's sum throws on overflow. The rare values that could cause one are added apart, where it can be caught.
    limit = f"CAST('1e{DIGITS - _ROW_DIGITS - type.scale}' AS {type.sql})"
    is_large = group.grouping.row_value(Expr(f"abs({value}) >= {limit}", BOOLEAN))
    small = group.total("sum", value, where=f"NOT {is_large}")
    large = group.total("string_agg", f"CAST({value} AS VARCHAR)", "' '", where=is_large)
    listed = f"list_sort(CAST(string_split({large}, ' ') AS {type.sql}[]))"
    both = f"TRY(CAST(list_sum({listed}) + coalesce({small}, 0) AS {type.sql}))"
    total = scope.let(f"CASE WHEN {large} IS NULL THEN {small} ELSE {both} END")
    return Expr(total, type).failing(f"({total} IS NULL AND {large} IS NOT NULL)", OVERFLOW)


def _sum(group: Group) -> Expr:
    total = _wide_sum(group, group.value(group.args[0]))
    if group.args[0].type.kind != "integer":
        return total
    return checked(group.grouping, "CAST({0} AS BIGINT)", INTEGER, [total], OVERFLOW)


def _average(group: Group) -> Expr:
    value = group.value(group.args[0])
    return arithmetic.apply(group.grouping, "/", _wide_sum(group, value), Expr(group.total("count", value), INTEGER))


def _median(group: Group) -> Expr:
    type, value, scope = group.args[0].type, group.value(group.args[0]), group.grouping
    # A negative share counts from the top, so these differ for an even number of values.
    low, high = (Expr(group.total("quantile_disc", value, share), type) for share in ("0.5", "-0.5"))
    if not type.is_number:
        return low
    if type.kind == "integer":
        low = conversions.widen(scope, low, decimal(0))
    return arithmetic.apply(scope, "/", arithmetic.apply(scope, "+", low, high), constant(2))


def _end(name: str, *, skip_nulls: bool = False) -> Build:
    def build(group: Group) -> Expr:
        value = group.value(group.args[0])
        where = f"{value} IS NOT NULL" if skip_nulls else None
        if group.order:
            return Expr(group.total(name, value, where=where, ordered=True), group.args[0].type)
        by_position = "arg_min_null" if name == "first" else "arg_max_null"
        return Expr(group.total(by_position, value, group.flow.position, where=where), group.args[0].type)

    return build


def _at_extreme(direction: str) -> Build:
    def build(group: Group) -> Expr:
        value, key = map(group.value, group.args)
        best_first = replace(group, order=(f"{key} {direction}", *group.order))
        return Expr(best_first.total("first", value, where=f"{key} IS NOT NULL", ordered=True), group.args[0].type)

    return build


def _single(group: Group) -> Expr:
    value = group.value(group.args[0])
    low, high = group.total("min", value), group.total("max", value)
    return Expr(low, group.args[0].type).failing(f"({low} <> {high})", _("The group holds more than one value."))


def _listed(group: Group, text: Expr, separator: str) -> str:
    """Joins the texts that are not null, each only where it first appears if the call says DISTINCT."""
    value, every = group.value(text), replace(group, distinct=False)
    if not group.distinct:
        return every.total("string_agg", value, literal(separator), ordered=True)
    texts = every.total("list", value, where=f"{value} IS NOT NULL", ordered=True)
    placed = f"list_sort(list_transform({texts}, lambda entry, place: (entry, place)))"
    runs = group.grouping.let(placed)
    firsts = f"list_filter({runs}, lambda pair, place: place = 1 OR pair[1] <> {runs}[place - 1][1])"
    places = f"list_sort(list_transform({firsts}, lambda pair: pair[2]))"
    return group.grouping.let(f"list_aggregate(list_select({texts}, {places}), 'string_agg', {literal(separator)})")


def _joined(group: Group) -> Expr:
    return Expr(_listed(group, group.args[0], str(group.fixed(1))), TEXT)


def _list(group: Group) -> Expr:
    value = group.args[0].shared(group.flow)
    entries = _listed(group, made(f"coalesce({as_json(value.sql, value.type)}, 'null')", TEXT, [value]), ",")
    return Expr(f"('[' || {entries} || ']')", JSON)


def _statistic(name: str) -> Build:
    def build(group: Group) -> Expr:
        values = [group.value(each) for each in group.args]
        small = " AND ".join(f"abs({value}) < {_LARGEST_SQUARED}" for value in values)
        result = group.total(name, *values, where=small, ordered=True)
        too_large = group.total("count", "1", where=f"NOT ({small})")
        return Expr(f"CASE WHEN isfinite({result}) THEN {result} END", FLOAT).failing(f"({too_large} > 0)", OVERFLOW)

    return build


def _logical(name: str) -> Build:
    return lambda group: Expr(group.total(name, group.value(group.args[0])), BOOLEAN)


def _aggregate(
    spelled: str, takes: str, build: Build, help: Message, example: tuple[str, str], *, distinct: bool = False
) -> Aggregate:
    def on_group(call: Call) -> Expr:
        if not isinstance(call, Group):
            raise invalid(_("%(name)s() works only in a step that groups rows.", name=call.name))
        return build(call)

    return Aggregate(spelled, takes, on_group, help, example, distinct)


EXAMPLE_ROWS = "item,price,units\npan,20.00,1\nlid,5.50,3\npan,21.00,5\n"
# fmt: off
FUNCTIONS = [
    _aggregate("count", "value: any?", _count,
               _("The number of values that are not null. count(*) counts rows."), ("count(*)", "3"), distinct=True),
    _aggregate("count_distinct", "value: any", _count_distinct,
               _("The number of different values, like count(DISTINCT value)."), ("count_distinct(item)", "2")),
    _aggregate("count_if countif", "condition: boolean", _count_if,
               _("The number of rows for which the condition is true."), ("count_if(price > 10)", "2")),
    _aggregate("sum", "number", _sum,
               _("The exact sum. Add FILTER (WHERE condition) to any aggregate to use only some rows."),
               ("sum(price * units)", "141.50"), distinct=True),
    _aggregate("avg average mean", "number", _average,
               _("The sum divided by the number of values."), ("avg(price)", "15.5"), distinct=True),
    _aggregate("median", "value: any", _median,
               _("The middle value. Of two in the middle: the mean of numbers, and otherwise the lower."),
               ("median(price)", "20")),
    _aggregate("min", "value: any", _plain("min"), _("The smallest value."), ("min(price)", "5.50"), distinct=True),
    _aggregate("max", "value: any", _plain("max"), _("The largest value."), ("max(item)", "pan"), distinct=True),
    _aggregate("first", "value: any", _end("first"),
               _("The value in the first row, even if it is null."), ("first(price)", "20.00")),
    _aggregate("last", "value: any", _end("last"),
               _("The value in the last row, even if it is null."), ("last(price)", "21.00")),
    _aggregate("any_value", "value: any", _end("first", skip_nulls=True),
               _("The first value that is not null."), ("any_value(item)", "pan")),
    _aggregate("single", "value: any", _single,
               _("The one value that the rows hold. It fails if they hold different ones."),
               ("single(price) FILTER (WHERE item = 'lid')", "5.50")),
    _aggregate("min_by arg_min", "value: any, key: any", _at_extreme("ASC"),
               _("The value in the first row with the smallest key."), ("min_by(item, price)", "lid")),
    _aggregate("max_by arg_max", "value: any, key: any", _at_extreme("DESC"),
               _("The value in the first row with the largest key."), ("max_by(units, price)", "5")),
    _aggregate("string_agg listagg group_concat", "text, separator: text = ','", _joined,
               _("The texts joined, in row order unless ORDER BY follows the separator."),
               ("string_agg(DISTINCT item, ' & ')", "pan & lid"), distinct=True),
    _aggregate("list array_agg json_agg", "value: any", _list,
               _("The values as a JSON list."), ("list(price ORDER BY price)", "[5.50,20.00,21.00]"), distinct=True),
    _aggregate("bool_and every", "condition: boolean", _logical("bool_and"),
               _("Whether the condition holds in every row."), ("bool_and(units > 1)", "false")),
    _aggregate("bool_or", "condition: boolean", _logical("bool_or"),
               _("Whether the condition holds in any row."), ("bool_or(units > 1)", "true")),
    _aggregate("stddev stddev_samp stdev", "float", _statistic("stddev_samp"),
               _("The standard deviation of a sample, as a float."), ("stddev(units)", "2.0")),
    _aggregate("stddev_pop", "float", _statistic("stddev_pop"),
               _("The standard deviation of a population, as a float."), ("round(stddev_pop(units), 2)", "1.63")),
    _aggregate("variance var_samp", "float", _statistic("var_samp"),
               _("The variance of a sample, as a float."), ("variance(units)", "4.0")),
    _aggregate("var_pop", "float", _statistic("var_pop"),
               _("The variance of a population, as a float."), ("round(var_pop(units), 2)", "2.67")),
    _aggregate("corr", "y: float, x: float", _statistic("corr"),
               _("Pearson's correlation, as a float. Null if either value is constant."),
               ("round(corr(price, units), 2)", "0.06")),
]
# fmt: on
_BY_NAME = {name: function for function in FUNCTIONS for name in function.names}


def find(name: str) -> Aggregate | None:
    return _BY_NAME.get(name.lower().removesuffix("_star"))
