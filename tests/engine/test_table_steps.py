"""Steps that look at other rows or other tables."""

from decimal import Decimal

import pytest

from tests.kitchen import calc, keep, select
from transformers.context import Context
from transformers.editing.preview import previewing
from transformers.environment import Folder
from transformers.planning.plan import Plan

ORDERS = "n,person\n1,8\n2,\n3,7\n4,9\n5,8\n"
PEOPLE = "id,name\n8,Bo\n7,Ana\n,Nobody\n8,Bob\n6,Cy\n"


def step(type, **settings):
    return {"type": type, **settings}


def join(kind, **more):
    return step("join", table="people", kind=kind, **{"keys": {"person": "id"}} | more)


def counts(kitchen, number=0):
    return {
        name: count for name, count in kitchen.report.as_json()["steps"][number].items() if name != "name" and count
    }


LEFT = [(1, 8, "Bo"), (1, 8, "Bob"), (2, None, None), (3, 7, "Ana"), (4, 9, None), (5, 8, "Bo"), (5, 8, "Bob")]
MATCHES = {"in": 5, "unmatched": 2, "multiplied": 2}


@pytest.mark.parametrize(
    ("kind", "rows", "counted"),
    [
        ("left", LEFT, MATCHES | {"out": 7, "added": 2}),
        ("inner", [row for row in LEFT if row[2]], MATCHES | {"out": 5, "dropped": 2, "added": 2}),
        ("full", [*LEFT, (None, None, "Nobody"), (None, 6, "Cy")], MATCHES | {"out": 9, "added": 4, "other_only": 2}),
        ("semi", [(1, 8), (3, 7), (5, 8)], {"in": 5, "out": 3, "dropped": 2}),
        ("anti", [(2, None), (4, 9)], {"in": 5, "out": 2, "dropped": 3}),
    ],
)
def test_a_join_accounts_for_every_row(kitchen, kind, rows, counted):
    assert kitchen.rows(ORDERS, join(kind), others=[kitchen.table("people", PEOPLE)]) == rows
    assert counts(kitchen) == counted


def test_a_clashing_name_loses_neither_column(kitchen):
    people = [kitchen.table("people", "id,N,n_2\n7,a,b\n")]
    assert kitchen.csv("n,person\n1,7\n", join("left"), others=people) == "n,person,N_3,n_2\n1,7,a,b\n"
    chosen = join("left", columns=["n"], prefix="their ")
    assert kitchen.csv("n,person\n1,7\n", chosen, chosen, others=people) == "n,person,their N,their N_2\n1,7,a,a\n"


def test_keys_match_by_value_and_only_within_a_type(kitchen):
    people = [kitchen.table("people", "id,name\n7.0,Ana\n7.5,Bo\n")]
    assert kitchen.csv("person\n7\n8\n", join("full"), others=people) == "person,name\n7.0,Ana\n8.0,\n7.5,Bo\n"
    [problem] = kitchen.problems("person\n007\n", join("left"), select("name"), others=people)
    assert "“person” is text" in problem and "“id” in the table “people” is decimal" in problem


@pytest.mark.parametrize("kind", ["left", "full"])
def test_a_key_of_nothing_but_nulls_fits_any_other(kitchen, kind):
    rows = kitchen.rows("n,person\n1,\n", join(kind), others=[kitchen.table("people", "id,name\n7,Ana\n")])
    assert rows == [(1, None, None), (None, 7, "Ana")][: 1 + (kind == "full")]


def test_all_keys_must_match(kitchen):
    both = join("inner", keys={"a": "x", "b": "y"})
    assert kitchen.rows("a,b\n1,p\n1,q\n", both, others=[kitchen.table("people", "x,y\n1,q\n")]) == [(1, "q")]


def test_a_union_matches_names_in_any_case_and_refuses_a_lossy_type(kitchen):
    union, more = step("union", table="more"), kitchen.table("more", "DAY,blank,b\n2024-01-02 03:04:05,1,x\n")
    assert kitchen.rows("a,day,blank\n1,2024-01-01,\n", union, others=[more]) == [
        (1, "2024-01-01T00:00:00", None, None),
        (None, "2024-01-02T03:04:05", 1, "x"),
    ]
    assert counts(kitchen) == {"in": 1, "out": 2, "added": 1}
    assert "“b” is integer here, but text" in kitchen.problems("b\n1\n", union, others=[more])[0]


def test_a_number_too_large_for_the_united_type_fails(kitchen):
    more = kitchen.table("more", "v\n0.25\n")
    assert "overflow" in kitchen.failure("n\n1\n", calc("v", "9" * 38), step("union", table="more"), others=[more])


def test_duplicates_count_as_dropped(kitchen):
    assert kitchen.rows("a,b\n1,\n2,x\n1,\n2,y\n", step("remove_duplicates")) == [(1, None), (2, "x"), (2, "y")]
    assert counts(kitchen) == {"in": 4, "out": 3, "dropped": 1}


def test_dropped_rows_are_neither_numbered_nor_filled_from(kitchen):
    steps = keep("n <> 2"), step("fill_down", columns=["v"]), step("row_number", column="n")
    assert kitchen.rows("n,v\n0,\n1,a\n2,b\n3,\n", *steps) == [(1, None), (2, "a"), (3, "a")]


def test_a_limit_counts_what_it_cuts_off(kitchen):
    assert kitchen.rows("n\n1\n2\n3\n4\n", step("limit", rows=2, skip=1)) == [(2,), (3,)]
    assert counts(kitchen) == {"in": 4, "out": 2, "dropped": 2}


def test_a_sample_follows_from_its_seed(kitchen):
    csv = "n\n" + "".join(f"{n}\n" for n in range(2000))
    first, again, other = (kitchen.rows(csv, step("sample", rows=200, seed=seed)) for seed in (1, 1, 2))
    assert first == again == sorted(first) and len(first) == 200
    assert len(set(first) & set(other)) < 50
    assert 70 < sum(n < 1000 for (n,) in first) < 130
    assert 400 < len(kitchen.rows(csv, step("sample", percent=25))) < 600


def test_a_check_gives_each_reject_its_reason(kitchen):
    rules = [
        {"column": "id", "required": True, "unique": True},
        {"column": "code", "pattern": r"[A-Z]\d"},
        {"column": "day", "minimum": "2024-01-01"},
        {"column": "units", "maximum": Decimal("9.5")},
    ]
    csv = "id,code,day,units\n1,A12,,\n1,A1,2024-01-01,9\n,A1,,\n1,,,\n2,,2023-12-31,\n3,,,10\n"
    assert kitchen.rows(csv, step("check", rules=rules, on_error="reject")) == [(1, "A1", "2024-01-01", 9)]
    assert {each["row"]: each["reason"] for each in kitchen.read("out.rejects.ndjson")} == {
        1: r"“code” does not match the pattern [A-Z]\d.",
        3: "“id” is required.",
        4: "An earlier row has the same “id”.",
        5: "“day” must be at least 2024-01-01.",
        6: "“units” can be at most 9.5.",
    }
    assert "row 1" in kitchen.failure(csv, step("check", rules=rules))
    assert len(kitchen.rows(csv, step("check", rules=rules, on_error="empty"))) == 6
    assert counts(kitchen)["emptied"] == 6


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"column": "a", "pattern": "("}, "rules.1.pattern"),
        ({"column": "a", "minimum": "1"}, "has no range"),
        ({"column": "n", "minimum": "low"}, "a number is needed"),
        ({"column": "n"}, "Choose something to check"),
    ],
)
def test_a_faulty_rule_is_found_before_the_run(kitchen, rule, message):
    assert message in kitchen.problems("a,n\nx,1\n", step("check", rules=[rule]))[0]


def test_a_pivot_loses_no_value(kitchen):
    csv = "k,year,v\na,2023,1\na,2024,2\nb,2025,4\nb,,8\n"
    pivot = step("pivot", group_by=["k"], column="year", values=[2023, "2024"], formula="sum(v)")
    assert "row 3" in kitchen.failure(csv, pivot)
    assert kitchen.csv(csv, pivot | {"other_column": "rest"}) == "k,2023,2024,rest\na,1,2,\nb,,,12\n"
    message = kitchen.failure(csv, pivot | {"other_column": "rest", "formula": "single(v)"})
    assert "more than one value" in message and "k = b" in message


@pytest.mark.parametrize(
    "settings",
    [
        step("sort", by=[{"column": "a"}]),
        step("fill_down", columns=["a"]),
        step("remove_duplicates"),
        step("sample", rows=1),
        step("unpivot", columns=["a"]),
        step("explode_json", column="a"),
        step("aggregate", group_by=["a"]),
        step("pivot", group_by=["b"], column="a", values=["x"], formula="avg(b)"),
        step("check", rules=[{"column": "a", "unique": True, "minimum": "1"}]),
    ],
    ids=lambda settings: settings["type"],
)
def test_no_rows_give_no_rows(kitchen, settings):
    assert kitchen.rows("a,b\n", settings) == []


def test_a_preview_marks_the_cells_that_were_filled(kitchen):
    document = kitchen.document("n,v\n1,a\n2,\n", step("fill_down", columns=["v"]))
    context = Context(Folder(kitchen.folder), "glimpse")
    with context, previewing(Plan(context, document).table(0), whole=False) as preview:
        assert preview.page(1, 0, 10).changed == [[False, False], [False, True]]
