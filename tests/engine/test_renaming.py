import pytest

from tests.kitchen import calc, keep, select
from transformers.editing.renaming import rename_in_formula, rename_in_reader, rename_in_steps, rename_table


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


def join(table, keys, **more):
    return {"type": "join", "table": table, "keys": keys, **more}


def test_mappings_and_records_are_rewritten_in_their_order():
    steps = [join("t", {"a": "a", "b": "b"}), {"type": "sort", "by": [{"column": "a", "descending": True}]}]
    joined, ordered = rename_in_steps(steps, "a", "x")
    assert list(joined["keys"].items()) == [("x", "a"), ("b", "b")]
    assert ordered["by"] == [{"column": "x", "descending": True}]


def test_an_aggregate_passes_on_only_its_keys():
    total = {"type": "aggregate", "group_by": ["b"], "columns": {"a": "sum(a * $rate)"}}
    assert rename_in_steps([total, keep("a > b")], "a", "x") == [
        total | {"columns": {"a": "sum(x * $rate)"}},
        keep("a > b"),
    ]
    assert rename_in_steps([total, keep("a > b")], "b", "x") == [total | {"group_by": ["x"]}, keep("a > x")]


def test_a_later_renaming_takes_over():
    steps = [{"type": "rename_columns", "columns": {"a": "b", "b": "a"}}, keep("a > b")]
    assert rename_in_steps(steps, "a", "x") == [{"type": "rename_columns", "columns": {"x": "b", "b": "a"}}, steps[1]]


def test_steps_that_read_the_table_follow_its_column_and_its_name():
    steps = [join("T", {"a": "a"}, columns=["a", "b"]), join("u", {"a": "a"})]
    assert rename_in_reader(steps, "t", "a", "x") == [join("T", {"a": "x"}, columns=["x", "b"]), steps[1]]
    assert rename_table({"name": "r", "steps": steps}, "u", "v")["steps"] == [steps[0], join("v", {"a": "a"})]
