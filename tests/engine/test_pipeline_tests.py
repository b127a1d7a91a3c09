import json
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.kitchen import calc, keep
from transformers import document as documents
from transformers.context import Context
from transformers.environment import Folder
from transformers.planning.plan import Plan
from transformers.testing import running
from transformers.testing.capturing import capture
from transformers.testing.comparing import compare
from transformers.testing.running import verdicts
from transformers.yaml_format import to_yaml

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*/pipeline.yaml"))
DOUBLE = calc("b", "a * 2")
JOIN = {"type": "join", "table": "towns", "kind": "left", "keys": {"a": "id"}}
API = {
    "type": "rest_api",
    "server": "http://127.0.0.1:9",
    "path": "/stock/${a}",
    "columns": [{"name": "stock", "type": "integer", "path": "$.count"}],
}


@pytest.fixture
def judge(kitchen):
    """There is no in.csv unless a test writes it."""

    def reasons(test, *steps, **more):
        document = kitchen.document(None, *steps, tests=[{"name": "It", **test}], **more)
        [verdict] = verdicts(document, Folder(kitchen.folder))
        return " ".join(map(str, verdict.reasons))

    return reasons


@pytest.mark.parametrize("file", EXAMPLES, ids=[file.parent.name for file in EXAMPLES])
def test_every_example_has_tests_that_pass(file):
    found = list(verdicts(documents.load(file), Folder(file.parent)))
    assert found
    assert [str(reason) for verdict in found for reason in verdict.reasons] == []


@pytest.mark.parametrize(
    ("expect", "said"),
    [
        ([{"a": 1, "b": 2}, {"a": None}], ""),
        ([{"B": Decimal("2.00")}, {}], ""),
        ([{"b": "2"}, {}], "Cells that differ: 1."),
        ([{"a": True}, {}], "Cells that differ: 1."),
        ([{"b": 2}], "Unexpected rows: 1."),
        ([], "Unexpected rows: 2."),
        ([{"b": 2}, {"b": 4}, {}], "Missing rows: 1."),
        ([{"bb": 2}, {}], "The result has no column “bb”. Did you mean “b”?"),
    ],
)
def test_rows_are_compared_on_the_columns_named(judge, expect, said):
    assert judge({"given": [{"a": 1}, {}], "expect": expect}, DOUBLE) == said


def test_order_counts_unless_the_test_says_otherwise(judge):
    test = {"given": [{"a": 1}, {"a": 2}], "expect": [{"a": 2}, {"a": 1}]}
    assert judge(test) and not judge(test | {"any_order": True})


def test_an_expected_error_must_happen_and_match(judge):
    step = calc("b", "1 / a", name="Share")
    assert judge({"given": [{"a": 0}], "error": "(share), row 1"}, step) == ""
    assert "the run succeeded" in judge({"given": [{"a": 1}], "error": "zero"}, step)
    assert "but it was" in judge({"given": [{"a": 0}], "error": "cheese"}, step)
    assert "The run failed" in judge({"given": [{"a": 0}], "expect": []}, step)


def test_an_invalid_table_is_not_the_expected_error(judge):
    assert "no column “a”" in judge({"given": [{"c": 0}], "error": "no column"}, DOUBLE)


def test_rejects_are_counted_and_nothing_is_written(judge, kitchen):
    test, step = {"given": [{"a": 0}, {"a": 1}], "expect": [{"a": 1}]}, calc("b", "1 / a", on_error="reject")
    ends = {"target": {"type": "database", "connection": "none", "table": "t"}, "rejects": {"type": "csv", "path": "r"}}
    assert judge(test, step) == "Rows set aside: 1, not 0."
    assert judge(test | {"rejected": 1}, step, **ends) == ""
    assert list(kitchen.folder.iterdir()) == []


def test_types_and_parameters_can_be_given(judge):
    test = {"columns": {"day": "date", "a": "integer"}, "given": [{"day": "2024-02-28"}], "parameters": {"days": 2}}
    steps = [calc("day", "day + $days"), DOUBLE]
    assert judge(test | {"expect": [{"day": "2024-03-01", "b": None}]}, *steps, parameters={"days": 1}) == ""
    assert judge(test | {"given": [], "expect": []}, *steps, parameters={"days": 1}) == ""
    assert "no parameter “days”" in judge(test | {"expect": []}, *steps)


def test_another_table_is_given_or_computed_and_unread_ones_are_ignored(judge, kitchen):
    towns = kitchen.table("towns", "id,town\n1,Ely\n") | {"target": {"type": "csv", "path": "towns-out.csv"}}
    others = [{"name": "broken", "source": {"type": "csv", "path": "gone.csv"}}, towns]
    test = {"given": [{"a": 1}], "expect": [{"town": "Ely"}]}
    assert judge(test, JOIN, others=others) == ""
    own = {"tables": {"Towns": {"given": [{"id": 1, "town": "Rye"}]}}, "expect": [{"town": "Rye"}]}
    assert judge(test | own, JOIN, others=others) == ""
    assert "Did you mean “towns”" in judge(test | {"tables": {"town": {"given": []}}}, JOIN, others=others)
    assert [file.name for file in kitchen.folder.iterdir()] == ["towns.csv"]


def test_an_api_is_replayed_and_never_called(judge):
    test = {"given": [{"a": 1}], "expect": [{"stock": 4}]}
    assert judge(test | {"answers": [{"url": "/stock/1", "answer": {"count": 4}}]}, API) == ""
    assert "recorded" in judge(test, API) and "/stock/1" in judge(test, API)


def test_a_slow_test_is_stopped(judge, monkeypatch):
    monkeypatch.setattr(running, "SECONDS", 0)
    slow = {"type": "command", "command": "sleep", "args": ["60"]}
    assert "stopped after" in judge({"given": [{"a": 1}], "error": "cancelled"}, slow)


def test_a_missing_row_does_not_shift_the_others():
    expected = [{"id": id, "name": name, "n": 0} for id, name in enumerate("abcd")]
    got = [expected[0], expected[2] | {"n": 1}, expected[3]]
    rows = compare(expected, got).rows
    assert [(row.kind, row.number) for row in rows] == [("same", 1), ("missing", 2), ("changed", 2), ("same", 3)]
    assert [(cell.column, cell.expected, cell.got) for cell in rows[2].cells if cell.differs] == [("n", 0, 1)]


ROWS = st.lists(st.fixed_dictionaries({"a": st.integers(0, 2), "b": st.sampled_from("xy")}), max_size=6)


@settings(max_examples=200, derandomize=True)
@given(ROWS, ROWS, st.booleans())
def test_a_difference_accounts_for_every_row(expected, got, any_order):
    difference = compare(expected, got, any_order=any_order)
    arrange = (lambda rows: sorted(rows, key=lambda row: (row["a"], row["b"]))) if any_order else list
    assert bool(difference.summary()) == (arrange(expected) != arrange(got))
    assert [{c.column: c.got for c in row.cells} for row in difference.rows if row.kind != "missing"] == got
    was = [{c.column: c.expected for c in row.cells} for row in difference.rows if row.kind != "unexpected"]
    assert arrange(was) == arrange(expected)


def captured(kitchen, document, offset=0):
    """The test, which must pass after a trip through YAML and without any file."""
    with Context(Folder(kitchen.folder), "glimpse") as context:
        table = Plan(context, document).table(len(document["tables"]) - 1, targets=False)
        test = capture(document, table, "Saved", offset)
    document["tables"][-1]["tests"] = [test]
    [verdict] = verdicts(documents.parse(to_yaml(document).encode()), Folder(kitchen.folder / "empty"))
    assert verdict.reasons == []
    return test


def test_a_captured_test_keeps_values_and_types(kitchen):
    csv = "zip,price,day,at,big,none\n007,0.10,31.12.2024,2024-01-01T10:00:00+02:00,1e30,\n"
    test = captured(kitchen, kitchen.document(csv, calc("next", "day + 1"), reading={"columns": {"big": "float"}}))
    assert documents.to_json(test["expect"]) == (
        '[{"zip":"007","price":0.10,"day":"2024-12-31","at":"2024-01-01T08:00:00Z","big":1E+30,"none":null,'
        '"next":"2025-01-01"}]'
    )


def test_a_captured_test_looks_further_if_no_row_passes(kitchen):
    csv = "a\n" + "".join(f"{n}\n" for n in range(300))
    assert len(captured(kitchen, kitchen.document(csv))["given"]) == 20
    assert captured(kitchen, kitchen.document(csv), 280)["given"][0] == {"a": 280}
    assert captured(kitchen, kitchen.document(csv, keep("a = 150")))["expect"] == [{"a": 150}]


def test_a_captured_test_takes_the_rows_that_a_join_needs(kitchen):
    towns = kitchen.table("towns", "id,town\n" + "".join(f"{n},t{n}\n" for n in range(500)))
    test = captured(kitchen, kitchen.document("a\n400\n", JOIN, others=[towns]))
    assert test["tables"]["towns"]["given"] == [{"id": 400, "town": "t400"}]


def test_a_captured_test_leaves_out_what_differs_from_run_to_run(kitchen):
    assert captured(kitchen, kitchen.document("a\n1\n", calc("at", "now()")))["expect"] == [{"a": 1}]


def test_a_captured_test_expects_the_error_that_the_preview_shows(kitchen):
    assert "zero" in captured(kitchen, kitchen.document("a\n0\n", calc("b", "1 / a")))["error"]


@pytest.mark.parametrize(
    ("test", "status", "said"),
    [
        ({"expect": [{"b": 2}]}, 0, "1 passed, 0 failed"),
        ({"expect": [{"b": 3}]}, 1, "Row 1, column “b”: expected 3, got 2"),
        ({"expect": [], "error": "x"}, 2, "not both"),
        ({"expected": []}, 2, "Did you mean “expect”"),
    ],
)
def test_the_command_line_tells_the_verdict(kitchen, test, status, said):
    document = kitchen.document(None, DOUBLE, tests=[{"name": "It", "given": [{"a": 1}], **test}])
    kitchen.write("p.json", json.dumps(document))
    command = [sys.executable, "-m", "stockpot", "test", kitchen.folder / "p.json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, said in done.stderr) == (status, True), done.stderr
