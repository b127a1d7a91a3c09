"""A columnar file lets the planner skip work. Rows, counts and failures must be those that the same CSV file gives."""

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.kitchen import Kitchen, calc, keep
from transformers.environment import Folder
from transformers.planning.plan import validate
from transformers.problems import Invalid, RunFailed
from transformers.running.run import run

ROWS = """SELECT n + 1 AS n, n * 7 % 5 AS k, DATE '2024-01-01' + CAST(n AS INTEGER) AS day, 9 - n AS file_row_number,
    ['[1,2]', '[]', '[3]'][1 + n % 3] AS list FROM range(30) AS numbers(n)"""
STEPS = [
    keep("n % 3 > 0"),
    calc("x", "k + 1"),
    calc("x", "1 / (n - 28)"),
    calc("x", "1 / k", on_error="reject"),
    calc("x", "1 / k", on_error="empty"),
    {"type": "drop_columns", "columns": ["day"]},
    {"type": "sort", "by": [{"column": "k", "descending": True}]},
    {"type": "limit", "rows": 7, "skip": 2},
    {"type": "sample", "rows": 9},
    {"type": "sample", "percent": 50},
    {"type": "row_number", "column": "place"},
    {"type": "remove_duplicates", "columns": ["k"], "keep": "last"},
    {"type": "check", "rules": [{"column": "n", "unique": True}]},
    {"type": "aggregate", "group_by": ["k"], "columns": {"n": "last(n)", "list": "first(list)"}},
    {"type": "explode_json", "column": "list", "to": "integer", "into": "entry"},
    {"type": "unpivot", "columns": ["file_row_number"]},
    {"type": "union", "table": "other"},
    {"type": "join", "table": "other", "keys": {"k": "n"}, "columns": ["day"], "prefix": "its_", "kind": "full"},
    {"type": "delay", "ms": 0},
    {"type": "stdout", "limit": 1},
]
SOME_STEPS = st.lists(st.sampled_from(STEPS), max_size=3)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("columnar")
    for form in ("csv", "parquet"):
        duckdb.connect().execute(f"COPY ({ROWS}) TO '{folder}/in.{form}'")
    return folder


def outcome(folder, form, steps, others, *, copied=False):
    kitchen, environment, source = Kitchen(folder), Folder(folder), {"type": form, "path": f"in.{form}"}
    other = {"name": "other", "source": source, "steps": others}
    rejects = {"type": "ndjson", "path": "rejects.ndjson"}
    document = kitchen.document(None, *steps, source=source, others=[other], rejects=rejects)
    if copied:
        environment.copies = folder / "copies"
        validate(document, environment)
    try:
        reports = [report.as_json() for report in run(document, environment)]
    except (Invalid, RunFailed) as error:
        return str(error)
    return reports, kitchen.read("out.ndjson"), kitchen.read("rejects.ndjson")


@settings(max_examples=40)
@given(SOME_STEPS, st.lists(st.sampled_from(STEPS[:8]), max_size=1))
def test_parquet_and_copies_give_what_csv_gives(folder, steps, others):
    expected = outcome(folder, "csv", steps, others)
    assert outcome(folder, "parquet", steps, others) == expected
    assert outcome(folder, "csv", steps, others, copied=True) == expected
    assert outcome(folder, "parquet", steps, others, copied=True) == expected


@pytest.mark.parametrize("after", STEPS[6:])
def test_a_failing_row_stops_the_run_whatever_follows(folder, after):
    assert "row 28" in outcome(folder, "parquet", [calc("x", "1 / (n - 28)"), after, STEPS[7]], [])
