"""What one clause asks of a value, given the field's type and the variables."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from ...messages import _, shortened
from ...problems import Invalid, invalid
from .. import addresses, dates, geo
from ..patterns import Pattern, wildcard, wildcard_parts
from ..records import Sieve, Test
from ..values import exact, is_finite, is_number, same, to_json_text, to_number, to_text, utf16
from . import sieves
from .syntax import Bound, Call, Clause, Exists, Range, Value

_NUMERIC = ("integer", "float", "number", "long", "short", "byte", "double")
_ADDRESS = ("ip", "ip_range")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_NUMBER = re.compile(r"0|[1-9][0-9]*|[0-9]*\.[0-9]+")
_NEVER = Test(lambda value: False)


@dataclass(frozen=True)
class Scope:
    """What is supplied beside a query."""

    types: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, Any] = field(default_factory=dict)
    now: datetime = field(default_factory=lambda: datetime.now(UTC))


def test_of(clause: Clause, scope: Scope) -> Test:
    comparison = _Comparison(clause.field or "", scope)
    match clause.test:
        case Exists():
            return Test(lambda value: True, Sieve(certain=""))
        case Call(name, arguments):
            return geo.function(name, {key: comparison.argument(each) for key, each in arguments.items()})
        case Range(lower, upper):
            return comparison.range(lower, upper)
        case Value("regex", text):
            return _regex(text)
        case Value("wildcard", text):
            matches = wildcard(text)
            return Test(lambda value: type(value) is str and matches(value), sieves.wildcard(wildcard_parts(text)))
        case Value("variable", name):
            return comparison.variable(name)
    return comparison.term(comparison.given(clause.test))


def _regex(source: str) -> Test:
    search = Pattern(f"^{source}$").search
    return Test(lambda value: search(to_text(value)))


class _Comparison:
    def __init__(self, name: str, scope: Scope) -> None:
        self.name, self.scope = name, scope
        self.type = scope.types.get(name, "")

    def argument(self, given: Any) -> Any:
        if isinstance(given, list):
            return [self.argument(each) for each in given]
        return self.scope.variables.get(given.text) if given.kind == "variable" else given.text

    def given(self, value: Value) -> Any:
        """A literal or variable, before the field's type converts it."""
        if value.kind == "variable":
            found = self.scope.variables.get(value.text)
            if found is None and value.text[0] != "@" and self.type in (*_NUMERIC, *_ADDRESS, "date"):
                raise invalid(_("The variable “%(name)s” has no value.", name=value.text))
            return False if found is None and self.type == "boolean" else found
        if value.kind != "word" or self.type in ("string", "~string"):
            return value.text
        if value.text in ("true", "false"):
            return value.text == "true"
        return to_number(value.text) if _NUMBER.fullmatch(value.text) else value.text

    def variable(self, name: str) -> Test:
        def one(given: Any) -> Test:
            is_regex = type(given) is str and len(given) > 2 and given[0] == given[-1] == "/"
            return _regex(given[1:-1]) if is_regex else self.term(given)

        given = self.given(Value("variable", name))
        if type(given) is not list:
            return one(given)
        tests = [one(each).passes for each in given]
        return Test(lambda value: any(passes(value) for passes in tests))

    def term(self, given: Any) -> Test:
        if given is None:
            return _NEVER
        wanted = self._converted(given)
        if self.type == "date":
            return _instants(wanted, wanted)
        if self.type in _ADDRESS:
            return _addresses(*wanted)
        if type(wanted) is str:
            return Test(lambda value: value == wanted, sieves.exactly(wanted))
        return Test(lambda value: same(value, wanted))

    def range(self, lower: Bound | None, upper: Bound | None) -> Test:
        if self.type == "boolean":
            raise invalid(_("“%(name)s” is a boolean field, which has no ranges.", name=self.name))
        limits: list[Any] = []
        for bound in (lower, upper):
            if bound is None or bound.value == Value("wildcard", "*"):
                limits.append(None)
            elif (given := self.given(bound.value)) is None:
                return _NEVER
            else:
                limits.append(self._converted(given))
        low, high = limits
        above, below = (int(bound is not None and not bound.included) for bound in (lower, upper))
        if self.type == "date":
            if low is not None and high is not None and low > high:
                low, high = high, low
            return _instants(-math.inf if low is None else low + above, math.inf if high is None else high - below)
        if self.type in _ADDRESS:
            versions = {limit[0] for limit in limits if limit}
            if len(versions) != 1:
                raise invalid(_("A range of addresses needs bounds of one IP version."))
            first = 0 if low is None else low[2] + 1 if above else low[1]
            last = 2**128 if high is None else high[1] - 1 if below else high[2]
            return _addresses(versions.pop(), first, last, single=False)
        over = _ordered(operator.gt if above else operator.ge, low)
        under = _ordered(operator.lt if below else operator.le, high)
        return Test(lambda value: over(value) and under(value))

    def _converted(self, given: Any) -> Any:
        result = given
        if self.type in ("string", "~string"):
            result = to_json_text(given)
        elif self.type in _NUMERIC:
            number = to_number(given) if is_number(given) or (type(given) is str and given.strip()) else math.nan
            result = None if not is_finite(number) else int(exact(number)) if self.type == "integer" else number
        elif self.type == "boolean":
            result = _TRUTH.get(to_text(given).strip().lower())
        elif self.type == "date":
            result = dates.with_math(given, self.scope.now)
        elif self.type in _ADDRESS:
            result = addresses.span(given)
        if result is None:
            raise self._unfit(given)
        return result

    def _unfit(self, given: Any) -> Invalid:
        value = shortened(to_json_text(given))
        return invalid(
            _("“%(value)s” does not fit “%(name)s”, of type %(type)s.", value=value, name=self.name, type=self.type)
        )


def _ordered(compare: Callable[[Any, Any], bool], limit: Any) -> Callable[[Any], bool]:
    if limit is None:
        return lambda value: type(value) is not dict
    number = to_number(limit)
    if type(limit) is not str:
        return lambda value: compare(to_number(value), number)
    units = utf16(limit)
    return lambda value: compare(utf16(value), units) if type(value) is str else compare(to_number(value), number)


def _instants(first: float, last: float) -> Test:
    read = dates.milliseconds
    return Test(lambda value: (at := read(value)) is not None and first <= at <= last, sieves.instants(first, last))


def _addresses(version: int, first: int, last: int, *, single: bool = True) -> Test:
    """A stored block matches an address inside it, and a block or range that encloses it."""
    single = single and first == last

    def passes(value: Any) -> bool:
        stored = addresses.span(value)
        if stored is None or stored[0] != version:
            return False
        return stored[1] <= first <= stored[2] if single else first <= stored[1] and stored[2] <= last

    return Test(passes, sieves.addresses(version, first, last))
