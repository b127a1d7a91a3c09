"""Exact arithmetic, with Python's fractions as the judge."""

import math
import operator
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.kitchen import calc


def rounded(value, places):
    """Halves go away from zero."""
    return (
        Fraction(math.floor(abs(value) * Fraction(10) ** places + Fraction(1, 2)))
        / Fraction(10) ** places
        * (1 if value > 0 else -1)
    )


def decimals(places, digits):
    whole = st.integers(-(10**digits), 10**digits) | st.integers(-20, 20).map(lambda n: n * 5)
    return whole.map(lambda n: f"{Decimal(f'{n}e-{places}'):f}")


def results(kitchen, pairs, formulas):
    csv = "a,b\n" + "".join(f"{a},{b}\n" for a, b in pairs)
    steps = [calc(f"x{n}", formula, on_error="empty") for n, formula in enumerate(formulas)]
    return [[None if each is None else Fraction(each) for each in row[2:]] for row in kitchen.rows(csv, *steps)]


DECIMAL_RULES = {
    "a + b": operator.add,
    "a - b - a - -b": lambda a, b: 0,
    "a * b": operator.mul,
    "a * (1 - b) + 0.005": lambda a, b: a * (1 - b) + Fraction("0.005"),
    "a / b": lambda a, b: round(a / b, 12),
    "a / b * 100": lambda a, b: round(a * 100 / b, 12),
    "round(a / b, 2)": lambda a, b: rounded(a / b, 2),
    "round(a / b, 16)": lambda a, b: rounded(a / b, 16),
    "round(a / -4, 2)": lambda a, b: rounded(a / -4, 2),
    "a // b": lambda a, b: math.trunc(a / b),
    "a % b": lambda a, b: a - b * math.trunc(a / b),
    "round(a * b, 2)": lambda a, b: rounded(a * b, 2),
    "round(b, 2)": lambda a, b: rounded(b, 2),
    "round(a, -1)": lambda a, b: rounded(a, -1),
    "round(b, CAST(sign(a) AS INTEGER))": lambda a, b: rounded(b, (a > 0) - (a < 0)),
    "truncate(b, 1)": lambda a, b: Fraction(math.trunc(b * 10), 10),
    "floor(a) + ceil(b)": lambda a, b: math.floor(a) + math.ceil(b),
    "power(b, 2)": lambda a, b: b * b,
}


@settings(max_examples=10)
@given(pairs=st.lists(st.tuples(decimals(2, 18), decimals(3, 14).filter(Fraction)), min_size=20, max_size=40))
def test_decimals_are_exact(kitchen, pairs):
    expected = [[rule(Fraction(a), Fraction(b)) for rule in DECIMAL_RULES.values()] for a, b in pairs]
    assert results(kitchen, pairs, DECIMAL_RULES) == expected


INTEGERS = st.integers(-(2**63), 2**63 - 1) | st.sampled_from([-(2**63), 2**63 - 1, -1, 0, 1, 2**32])
INTEGER_RULES = {
    "a + b": operator.add,
    "a - b": operator.sub,
    "a * b": operator.mul,
    "-a": lambda a, b: -a,
    "abs(a)": lambda a, b: abs(a),
    "a // b": lambda a, b: math.trunc(Fraction(a, b)) if b else None,
    "a % b": lambda a, b: a - b * math.trunc(Fraction(a, b)) if b else None,
    "round(a, -2)": lambda a, b: rounded(a, -2),
}


@settings(max_examples=10)
@given(pairs=st.lists(st.tuples(INTEGERS, INTEGERS), min_size=20, max_size=40))
def test_integers_are_exact_or_fail(kitchen, pairs):
    exact = [[rule(a, b) for rule in INTEGER_RULES.values()] for a, b in pairs]
    expected = [[each if each is not None and -(2**63) <= each < 2**63 else None for each in row] for row in exact]
    assert results(kitchen, pairs, INTEGER_RULES) == expected


@pytest.mark.parametrize("formula", ["a + 1 - 1", "a * a * 0", "(a + 1) / 2", "a * 1.0 * a * 100"])
def test_an_overflow_on_the_way_fails_the_row(kitchen, formula):
    assert "overflow" in kitchen.failure(f"a\n{2**63 - 1}\n", calc("x", formula))


@settings(max_examples=10)
@given(texts=st.lists(decimals(20, 30), min_size=10, max_size=20))
def test_a_decimal_becomes_the_nearest_float(kitchen, texts):
    csv = "a\n" + "\n".join(texts)
    steps = [calc("x", "CAST(a AS FLOAT)"), calc("y", f"CAST({texts[-1]} AS FLOAT)")]
    rows = kitchen.rows(csv, *steps, reading={"columns": {"a": "decimal"}})
    assert [(float(x), float(y)) for _a, x, y in rows] == [(float(each), float(texts[-1])) for each in texts]
