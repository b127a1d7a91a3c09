import statistics
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.kitchen import calc
from transformers.formulas.aggregate_functions import EXAMPLE_ROWS
from transformers.formulas.aggregates import FUNCTIONS

SALES = "k,v,w\nb,1,0\na,,2\nb,4,2\na,2,1\nb,4,\n"


def totals(*group_by, on_error="stop", **columns):
    return {"type": "aggregate", "group_by": list(group_by), "columns": columns, "on_error": on_error}


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.names[0])
def test_an_aggregates_example_gives_what_it_shows(kitchen, function):
    formula, result = function.example
    assert kitchen.rows(EXAMPLE_ROWS, totals(x=f"CAST({formula} AS TEXT)")) == [(result,)]


@pytest.mark.parametrize("csv", ["item,price,units\n", EXAMPLE_ROWS])
def test_no_rows_give_one_row_of_totals(kitchen, csv):
    formulas = {function.names[0]: function.example[0] for function in FUNCTIONS}
    [record] = kitchen.records(csv, {"type": "filter", "condition": "false"}, totals(**formulas))
    assert {name: value for name, value in record.items() if value is not None} == {
        "count": 0,
        "count_distinct": 0,
        "count_if": 0,
    }


@pytest.mark.parametrize(
    ("formula", "b", "a"),
    [
        ("count(v)", 3, 1),
        ("sum(DISTINCT v)", 5, 2),
        ("round(100 * sum(v * 2) / count(*), 1)", 600, 200),
        ("upper(k) || count(*) FILTER (WHERE v > 1)", "B2", "A1"),
        ("sum(v / w) FILTER (WHERE w <> 0)", 2, 2),
        ("first(v)", 1, None),
        ("any_value(v)", 1, 2),
        ("last(v ORDER BY w DESC NULLS FIRST)", 1, 2),
        ("max_by(w, v)", 2, 1),
        ("string_agg(v, '''' ORDER BY v DESC)", "4'4'1", "2"),
        ("string_agg(DISTINCT w)", "0,2", "2,1"),
        ("list(v)", [1, 4, 4], [None, 2]),
        ("CASE WHEN min(w) > 0 THEN sum(v) / min(w) END", None, 2),
    ],
)
def test_formulas_work_inside_and_around_aggregates(kitchen, formula, b, a):
    assert kitchen.rows(SALES, totals("k", x=formula)) == [("b", b), ("a", a)]


def test_a_total_can_use_those_above_it(kitchen):
    assert kitchen.rows(SALES, totals(v="sum(v)", n="count(v)", mean="v / n")) == [(11, 4, Decimal("2.75"))]
    assert kitchen.report.as_json()["steps"][0]["merged"] == 4


def test_null_is_a_group(kitchen):
    assert kitchen.rows(SALES, totals("v", n="count(*)")) == [(1, 1), (None, 1), (4, 2), (2, 1)]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("v + 1", "can differ within a group"),
        ("sum(max(v))", "inside another"),
        ("sum(k)", "needs a number"),
        ("sum(vv)", "no column “vv”"),
        ("median(DISTINCT v)", "DISTINCT cannot"),
        ("sum(v) OVER ()", "OVER cannot"),
        ("(SELECT count(*) FROM 'in.csv')", "cannot read files"),
        ("string_agg(k, k)", "must be written out"),
        ("sum()", "is written sum(number)"),
    ],
)
def test_a_faulty_formula_is_one_problem(kitchen, formula, message):
    [problem] = kitchen.problems(SALES, totals("k", x=formula), calc("y", "x"))
    assert message in problem and "columns.x" in problem


def test_a_failing_row_is_set_aside_before_it_is_grouped(kitchen):
    assert kitchen.rows(SALES, totals("k", x="sum(v / w)", n="count(*)", on_error="reject")) == [
        ("a", 2, 2),
        ("b", 2, 2),
    ]
    assert [each["row"] for each in kitchen.read("out.rejects.ndjson")] == [1]


@pytest.mark.parametrize("large", [str(2**63 - 1), "9" * 38, "6" + "0" * 37, "CAST('1e308' AS FLOAT)"])
def test_overflow_fails_the_group(kitchen, large):
    steps = calc("v", large), totals("k", x="sum(v)")
    message = kitchen.failure("k\na\nb\nb\n", *steps)
    assert "overflow" in message and "k = b" in message


def test_an_average_does_not_overflow_with_its_sum(kitchen):
    assert kitchen.rows(f"v\n{2**63 - 1}\n{2**63 - 2}\n", totals(x="avg(v)", y="median(v)")) == [
        (Decimal("9223372036854775806.5"),) * 2
    ]


@settings(max_examples=15)
@given(st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1, max_size=9))
def test_sum_average_and_median_are_exact(kitchen, values):
    csv = "v\n" + "".join(f"{value + 0:f}\n" for value in values)
    [(total, mean, median)] = kitchen.rows(csv, totals(a="sum(v)", b="avg(v)", c="median(v)"))
    assert (total, median) == (sum(values), statistics.median(values))
    assert abs(mean - sum(values) / len(values)) <= Decimal("0.5e-12")


def test_large_decimals_that_cancel_out_are_no_overflow(kitchen):
    large = calc("v", f"CASE WHEN n < 3 THEN n ELSE (7 - 2 * n) * {'9' * 38} END")
    assert kitchen.rows("n\n1\n2\n3\n4\n", large, totals(x="sum(v)")) == [(3,)]
