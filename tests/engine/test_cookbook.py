from decimal import Decimal

import jsonschema_rs
import pytest

from tests.kitchen import calc
from transformers.catalogue import published_schema
from transformers.context import Context
from transformers.cookbooks import samples
from transformers.editing.renaming import rename_in_reader, rename_in_steps, rename_table
from transformers.environment import Folder


def mapping(sources, targets, *chain, **more):
    return {"sources": sources.split(), "targets": targets.split(), "transformers": list(chain), **more}


def cookbook(columns, *mappings, mode="all_to_all", **more):
    columns = [{"name": name} for name in columns.split()] if isinstance(columns, str) else columns
    return {"type": "cookbook", "columns": columns, "recipes": [{"mode": mode, "mappings": list(mappings)}], **more}


UPPER, SPLIT = {"type": "letter_case", "to": "upper"}, {"type": "split", "separator": " "}
TOWNS = "zip,town\n1,Ulm\n2,Kiel\n1,Neu-Ulm\n"
KEY = {"table": "towns", "column": "code", "matches": "zip", "columns": ["town"]}


def test_one_to_one_runs_the_chain_for_each_pair(kitchen):
    assert kitchen.rows("a,b\nx,y\n", cookbook("q p", mapping("a b", "p q", UPPER), mode="one_to_one")) == [("Y", "X")]


def test_all_to_all_gives_every_target_the_joined_values(kitchen):
    rows = kitchen.rows("id,a,b\n1,x,7\n2,,8\n3,,\n", cookbook("p q", mapping("a b", "p q")))
    assert rows == [("x7", "x7"), ("8", "8"), (None, None)]


def test_dealing_fills_up_with_null_and_drops_no_value(kitchen):
    step = cookbook("p q", mapping("a", "p q", SPLIT, UPPER), mode="deal", on_error="reject")
    assert kitchen.rows("a\nx y\nx\nx y z\n", step) == [("X", "Y"), ("X", None)]
    assert "more values than the 2" in str(kitchen.read("out.rejects.ndjson"))


def test_atomic_transformers_see_one_source_and_run_first(kitchen):
    atomic = [{"source": "B", **UPPER}, {"source": "b", "type": "pad", "length": 2}]
    step = cookbook("p", mapping("a b a", "p", {"type": "join", "separator": "-"}, atomic=atomic))
    assert kitchen.rows("a,b\nx,y\n", step) == [("x-0Y-x",)]


def test_values_get_their_targets_types_and_defaults(kitchen):
    columns = [
        {"name": "p", "type": "decimal", "scale": 2, "default": 0},
        {"name": "q", "trim": "both", "default": "none"},
        {"name": "r", "type": "date", "default": "2024-01-31", "required": True},
        {"name": "s", "type": "integer"},
    ]
    rows = kitchen.rows("a,b\n1.5, x \n,y\n2,\n", cookbook(columns, mapping("a", "p"), mapping("b", "q")))
    assert [row[:2] for row in rows] == [(Decimal("1.50"), "x"), (0, "y"), (2, "none")]
    assert rows[0][2:] == ("2024-01-31", None)


@pytest.mark.parametrize(
    ("value", "column", "message"),
    [
        ("1.5", {"type": "integer"}, "Round it first"),
        ("1.555", {"type": "decimal", "scale": 2}, "Round it first"),
        ("2024-01-31 12:00:00", {"type": "date"}, "lose its time"),
        ("abcd", {"max_length": 3}, "at most 3 characters"),
        ("ab", {"min_length": 3}, "at least 3 characters"),
        ("", {"required": True}, "is required"),
    ],
)
def test_a_value_that_does_not_fit_fails_its_row(kitchen, value, column, message):
    failure = kitchen.failure(f"id,a\n1,{value}\n", cookbook([{"name": "p", **column}], mapping("a", "p")))
    assert message in failure and "row 1" in failure and "a = " in failure


def test_on_error_empty_leaves_only_the_failing_target_null(kitchen):
    step = cookbook("p q", mapping("a", "p", {"type": "convert", "to": "integer"}), mapping("a", "q"), on_error="empty")
    assert kitchen.rows("a\n1\nx\n", step) == [(1, "1"), (None, "x")]


def test_every_problem_is_reported_with_its_place(kitchen):
    columns = [{"name": "p"}, {"name": "q", "type": "date"}, {"name": "r", "required": True}, {"name": "s"}]
    mappings = [mapping("nope", "p"), mapping("a", "q"), mapping("a", "p t"), mapping("a", "s", {"type": "trimm"})]
    found = kitchen.problems("a\n1\n", cookbook(columns, *mappings), calc("later", "p"))
    places = ["1.sources.1", "2.targets.1", "3.targets.1", "3.targets.2", "4.transformers.1.type", "columns.3"]
    assert len(found) == len(places) and all(f"{place}”" in each for place, each in zip(places, found, strict=True))
    assert "Did you mean “trim”?" in found[4]


def test_one_to_one_needs_as_many_targets_as_sources(kitchen):
    [problem] = kitchen.problems("a,b\n1,2\n", cookbook("p", mapping("a b", "p"), mode="one_to_one"))
    assert "its own target" in problem


def test_a_key_takes_the_first_match_and_keeps_the_rows_in_order(kitchen):
    atomic = [{"source": "code", "type": "formula", "formula": "value - 10"}, {"source": "town", **UPPER}]
    step = cookbook("p q", mapping("name", "p q", key=KEY, atomic=atomic), mode="one_to_one", on_error="reject")
    rows = kitchen.rows("name,code\na,12\nb,11\nc,\nd,19\ne,12\n", step, others=[kitchen.table("towns", TOWNS)])
    assert rows == [("a", "KIEL"), ("b", "ULM"), ("c", None), ("e", "KIEL")]
    [reject] = kitchen.read("out.rejects.ndjson")
    assert reject["row"] == 4 and "no row with this key" in str(reject)


def test_foreign_keys_follow_new_ids(kitchen):
    ids = {"type": "new_id", "ids": {"table": "people", "column": "id"}, "after": {"table": "used", "column": "id"}}
    others = [kitchen.table("people", "id\nK9\nK2\nK5\n"), kitchen.table("used", "id\n40\n7\n")]
    step = cookbook("n buyer", mapping("n", "n"), mapping("by", "buyer", ids), on_error="reject")
    assert kitchen.rows("n,by\n1,K5\n2,\n3,K9\n4,K0\n", step, others=others) == [(1, 43), (2, None), (3, 41)]
    assert "No row has this old id" in str(kitchen.read("out.rejects.ndjson"))


def test_new_ids_and_counters_follow_the_order_of_many_rows(kitchen):
    olds = [number * 7919 % 50_021 for number in range(150_000)]
    step = cookbook("p q", mapping("a", "p", {"type": "new_id"}), mapping("", "q", {"type": "counter", "start": 0}))
    written = kitchen.csv("a\n" + "".join(f"{old}\n" for old in olds), step).split()[1:]
    assert written == [f"{number % 50_021 + 1},{number}" for number in range(150_000)]


def test_thread_codes_nest(kitchen):
    step = cookbook("code", mapping("id article parent", "code", {"type": "thread_code"}))
    rows = kitchen.rows("id,article,parent\n1,1,0\n2,1,\n3,1,2\n4,1,3\n5,1,2\n6,2,0\n", step)
    assert [code for (code,) in rows] == ["01/", "02/", "02.00/", "02.00.00/", "02.01/", "01/"]


def test_renaming_reaches_into_chains_and_stops_at_the_cookbook():
    def steps(name, other="town", table="towns"):
        chain = {"type": "formula", "formula": f"value || {name}"}
        own = mapping(name, "a", chain, atomic=[{"source": name, **UPPER}])
        keys = [KEY | {"table": table, "columns": [other]}, KEY | {"table": "places"}]
        return [cookbook("a b c", own, mapping("", "b", key=keys[0]), mapping("", "c", key=keys[1])), calc("d", "a")]

    assert rename_in_steps(steps("a"), "a", "z") == steps("z")
    assert rename_in_steps(steps("a"), "value", "z") == steps("a")
    assert rename_in_reader(steps("a"), "towns", "town", "city") == steps("a", "city")
    assert rename_table({"steps": steps("a")}, "towns", "cities") == {"steps": steps("a", table="cities")}


def test_samples_show_each_transformers_values_up_to_the_first_problem(kitchen):
    chain = [SPLIT, {"type": "convert", "to": "integer"}, {"type": "pad"}]
    document = kitchen.document("a\n1 2\nx\n", cookbook("p", mapping("a", "p", *chain)))
    with Context(Folder(kitchen.folder), "glimpse") as context:
        found = samples.of_mapping(context, document, 0, 0, 0, 0)
    before, after = found.links["transformers", 1]
    assert before.rows == [["1", "2"], ["x"]] and after.rows == [["1", "2"], [None]]
    assert [error is None for error in after.errors] == [True, False]
    assert [problem.setting for problem in found.problems] == [("transformers", 2, "length")]


def test_the_published_schema_checks_transformers(kitchen):
    def is_valid(link):
        step = cookbook("p", mapping("a", "p", link, atomic=[{"source": "a", **UPPER}]))
        return jsonschema_rs.is_valid(published_schema(), kitchen.document("a\n", step))

    assert is_valid(SPLIT) and not is_valid({"type": "pad"}) and not is_valid({"type": "sieve"})
