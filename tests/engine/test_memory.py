"""Wide and long rows, which DuckDB cannot always spill."""

import duckdb
import pytest

from tests.kitchen import Listener
from transformers import duck
from transformers.environment import Folder
from transformers.running.run import run

ROWS = 60_000
SORT = {"type": "sort", "by": [{"column": "n", "descending": True}]}
SCRIPT = {
    "type": "script",
    "engine": "javascript",
    "code": "n",
    "columns": [{"name": "m", "result": True, "type": "integer"}],
}


@pytest.fixture(scope="module")
def essays(tmp_path_factory):
    """About 120 MB of text, as CSV and as Parquet with one row group."""
    folder = tmp_path_factory.mktemp("essays")
    for form in ("csv", "parquet"):
        rows = f"SELECT n, repeat('simmer ', 280) || n AS body FROM range({ROWS}) AS numbers(n)"
        duckdb.connect().execute(f"COPY ({rows}) TO '{folder}/in.{form}'")
    return lambda form: {"type": form, "path": str(folder / f"in.{form}")}


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setitem(duck._CONFIG, "threads", 2)
    monkeypatch.setattr(duck, "_spares", [])
    monkeypatch.setattr(duck.os, "cpu_count", lambda: 2)
    monkeypatch.setattr(duck, "_MEGABYTES_PER_CORE", 25)


def numbers_in(file):
    query = f"SELECT n FROM '{file}' WHERE body = repeat('simmer ', 280) || n"
    return [n for (n,) in duckdb.connect().execute(query).fetchall()]


@pytest.mark.parametrize("form", ["parquet", "csv", "ndjson", "json"])
def test_long_rows_are_written_in_short_batches(kitchen, essays, little_memory, monkeypatch, form):
    monkeypatch.setenv("STOCKPOT_MEMORY_LIMIT", "200MB")
    kitchen.run(
        None, {"type": "row_number", "column": "m"}, source=essays("csv"), target={"type": form, "path": f"out.{form}"}
    )
    assert numbers_in(kitchen.folder / f"out.{form}") == list(range(ROWS))


@pytest.mark.parametrize("steps", [[SORT], [SCRIPT, SORT]])
def test_a_run_that_cannot_spill_starts_again_with_more_memory(kitchen, essays, little_memory, steps):
    listener = Listener()
    [report] = run(kitchen.document(None, *steps, source=essays("parquet")), Folder(kitchen.folder), None, listener)
    assert listener.lines[0] == "The run starts again with more memory."
    assert report.source.rows_in == report.written == ROWS
    assert numbers_in(kitchen.folder / "out.ndjson") == list(reversed(range(ROWS)))


@pytest.mark.parametrize("steps", [[SORT], [SCRIPT, SORT]])
def test_a_limit_that_was_set_is_kept(kitchen, essays, little_memory, monkeypatch, steps):
    monkeypatch.setenv("STOCKPOT_MEMORY_LIMIT", "50MB")
    assert "needs more memory than is allowed" in kitchen.failure(None, *steps, source=essays("parquet"))
    assert list(kitchen.folder.iterdir()) == []


def test_a_run_that_has_acted_does_not_start_again(kitchen, little_memory):
    grown = {"type": "calculated_column", "column": "body", "formula": "repeat('simmer ', 3000) || n"}
    given = "n\n" + "".join(f"{n}\n" for n in range(2000))
    assert kitchen.run(given, grown, SORT).written == 2000
    assert "needs more memory" in kitchen.failure(given, {"type": "delay", "ms": 0}, grown, SORT)


@pytest.mark.parametrize("form", ["csv", "ndjson", "json"])
def test_short_rows_that_a_formula_makes_long_keep_to_a_set_limit(kitchen, little_memory, monkeypatch, form):
    monkeypatch.setenv("STOCKPOT_MEMORY_LIMIT", "640MB")
    grown = {"type": "calculated_column", "column": "body", "formula": "repeat('simmer ', 280) || n"}
    given = "n\n" + "".join(f"{n}\n" for n in range(400_000))
    kitchen.run(given, grown, target={"type": form, "path": f"out.{form}"})
    out = kitchen.folder / f"out.{form}"
    assert numbers_in(out) == list(range(400_000))
    out.unlink()  # 800 MB
