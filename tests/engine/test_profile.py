import statistics
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.kitchen import calc, keep
from transformers.context import Context
from transformers.editing import profile as profiling
from transformers.editing.preview import previewing
from transformers.environment import Folder
from transformers.planning.plan import Plan


def profile(kitchen, values, *steps, column="a", reading=None):
    csv = "n,a\n" + "".join(f"{n},{'' if value is None else value}\n" for n, value in enumerate(values))
    with Context(Folder(kitchen.folder), "validate") as context:
        table = Plan(context, kitchen.document(csv, *steps, reading=reading)).table(0)
        with previewing(table, whole=True) as preview:
            return profiling.profile(preview, len(steps), table.flow.column(column))


def test_text_is_counted_with_nulls_apart_from_empty_text(kitchen):
    found = profile(kitchen, ["pan", "lid", None, "pan", "-"], calc("a", "replace(a, '-', '')"))
    assert (found.rows, found.nulls, found.empty, found.distinct) == (5, 1, 1, 3)
    assert (found.smallest, found.largest) == ("", "pan")
    assert found.frequent == [("pan", 2), ("", 1), ("lid", 1)]
    assert (found.histogram, found.estimated) == ([], set())


@pytest.mark.parametrize("steps", [[], [keep("false")]], ids=["nulls", "no rows"])
def test_a_column_without_values_has_no_figures(kitchen, steps):
    found = profile(kitchen, [None, None], *steps)
    assert (found.distinct, found.smallest, found.frequent, found.sortedness) == (0, None, [], None)


def test_dropped_and_rejected_rows_are_left_out(kitchen):
    found = profile(kitchen, [0, 1, 2, 4], keep("a < 4"), calc("b", "1 / a", on_error="reject"))
    assert (found.rows, found.smallest, found.largest) == (2, "1", "2")


def test_a_row_that_would_stop_the_run_counts_as_null(kitchen):
    found = profile(kitchen, [0, 1, 2], calc("a", "2 / a"))
    assert (found.rows, found.nulls, found.frequent) == (3, 1, [("1", 1), ("2", 1)])


@given(values=st.lists(st.none() | st.integers(0, 6), min_size=1, max_size=30))
def test_sortedness_is_spearmans_rho(kitchen, values):
    present = [value for value in values if value is not None]
    ranks = [sum(each < value for each in present) + (present.count(value) + 1) / 2 for value in present]
    rho = statistics.correlation(range(len(ranks)), ranks) if len(set(present)) > 1 else None
    assert profile(kitchen, values).sortedness == pytest.approx(rho, abs=1e-9)


def test_a_histograms_bars_end_at_round_numbers(kitchen):
    bars = profile(kitchen, [f"{n / 100:.2f}" for n in range(-48, 52)]).histogram
    assert (bars[0], bars[1], bars[-1]) == (("-0.48", "-0.45", 3), ("-0.45", "-0.40", 5), ("0.50", "0.51", 2))


@pytest.mark.parametrize(
    "values",
    [
        [2**63 - 1 - n for n in range(100)],
        [f"{n}.5e-07" for n in range(1, 10)] + [f"1.{n}1e+300" for n in range(91)],
        [date(9999, 12, 31) - timedelta(n) for n in range(100)],
        [f"2024-01-01T{n // 10:02}:0{n % 10}:00Z" for n in range(100)],
    ],
    ids=["integer", "float", "date", "instant"],
)
def test_a_histogram_covers_every_value(kitchen, values):
    found = profile(kitchen, values)
    bars = found.histogram
    assert (bars[0][0], bars[-1][1]) == (found.smallest, found.largest)
    assert sum(count for _from, _to, count in bars) == 100
    assert 8 <= len(bars) <= 21


def test_many_different_values_are_estimated_and_marked(kitchen, monkeypatch):
    monkeypatch.setattr(profiling, "_EXACT_UP_TO", 5_000)
    monkeypatch.setattr(profiling, "_SAMPLE_ROWS", 2_000)
    found = profile(kitchen, [7 if n % 10 == 0 else -(n // 2) for n in range(40_000)])
    assert found.estimated == {"distinct", "frequent", "sortedness"}
    assert (found.rows, found.frequent[0]) == (40_000, ("7", 4_000))
    assert found.distinct == pytest.approx(20_001, rel=0.15)
    assert found.sortedness == pytest.approx(-0.81, abs=0.05)
    assert profile(kitchen, range(40_000)).distinct == 40_000
