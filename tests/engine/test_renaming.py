import pytest

from tests.kitchen import calc, keep, select
from transformers.renaming import rename_in_formula, rename_in_steps, rename_table


@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        ("day  +1 -- day", "due", "due  +1 -- day"),
        ("""'é day' || "DAY" || day(Day)""", "due on", """'é day' || "due on" || day("due on")"""),
        ("timestampdiff(day, day, $day)", "due", "timestampdiff(day, due, $day)"),
        ("CASE day WHEN 1 THEN 2 WHEN 3 THEN day END", "end", 'CASE "end" WHEN 1 THEN 2 WHEN 3 THEN "end" END'),
        ('NOT"day"AND days', "due", "NOT due AND days"),
        ("day +", "due", "day +"),
    ],
)
def test_only_the_column_is_renamed_in_a_formula(before, new, after):
    assert rename_in_formula(before, "day", new) == after


def test_a_column_replaced_in_place_is_followed():
    steps = [calc("A", "a + 1"), keep("a > $least"), select("b", "a")]
    assert rename_in_steps(steps, "a", "x") == [calc("x", "x + 1"), keep("x > $least"), select("b", "x")]
    assert steps[0] == calc("A", "a + 1")


def test_renaming_stops_where_the_column_is_gone():
    steps = [calc("b", "a"), select("b"), calc("a", "1"), keep("a = 1")]
    assert rename_in_steps(steps, "a", "x") == [calc("b", "x"), *steps[1:]]


def test_renaming_stops_where_the_new_name_is_given_to_another_column():
    assert rename_in_steps([calc("x", "a * 2"), keep("a > x")], "a", "x") == [calc("x", "x * 2"), keep("a > x")]


def test_drafts_stay_and_disabled_steps_hide_nothing():
    steps = [{"type": "filter", "conditon": "a"}, {}, select("b") | {"enabled": False}, keep("a")]
    assert rename_in_steps(steps, "a", "x") == [*steps[:3], keep("x")]


def test_a_table_is_renamed_in_a_source():
    table = {"name": "b", "source": {"type": "table", "table": "A"}, "steps": [keep("a")]}
    assert rename_table(table, "a", "x") == table | {"source": {"type": "table", "table": "x"}}
