"""Order and row numbers on a file that several threads read at once."""

import csv
import math

import duckdb
import pytest

from tests.kitchen import calc, keep, select
from transformers import duck
from transformers.context import Context
from transformers.editing.preview import previewing
from transformers.environment import Folder
from transformers.planning.plan import Plan

ROWS = 300_000
NUMBERS = range(1, ROWS + 1)


def key(n):
    return n * 7919 % 1009


def step(type, **settings):
    return {"type": type, **settings}


@pytest.fixture(scope="module")
def large_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("order") / "large.csv"
    # The padding makes it several of the reader's buffers long.
    path.write_text(
        "n,k,rare,padding\n" + "".join(f"{n},{key(n)},{n if n % 997 == 1 else ''},{'x' * 100}\n" for n in NUMBERS)
    )
    return path


@pytest.fixture
def result(kitchen, large_file, monkeypatch):
    monkeypatch.setitem(duck._CONFIG, "threads", 4)

    def run(*steps, **more):
        text = kitchen.csv(None, *steps, source={"type": "csv", "path": str(large_file)}, **more)
        return [tuple(row) for row in csv.reader(text.splitlines()[1:])]

    return run


def spelled(rows):
    return [tuple(map(str, row)) for row in rows]


def test_a_sort_is_stable_and_rejects_keep_their_source_row(kitchen, result):
    steps = [
        keep("n % 3 > 0"),
        step("sort", by=[{"column": "k", "descending": True}]),
        step("row_number", column="rank"),
        calc("x", "1 / (n % 50000)", on_error="reject"),
        select("n", "rank"),
    ]
    ranked = enumerate(sorted((n for n in NUMBERS if n % 3), key=key, reverse=True), 1)
    assert result(*steps) == spelled((n, rank) for rank, n in ranked if n % 50_000)
    assert sorted((each["row"], each["data"]["n"]) for each in kitchen.read("out.rejects.ndjson")) == [
        (n, n) for n in (50_000, 100_000, 200_000, 250_000)
    ]


def test_a_join_and_a_union_keep_the_order_of_both_tables(kitchen, result):
    other = kitchen.table("other", "k,tag\n" + "".join(f"{n % 900},{n}\n" for n in range(1000)))
    steps = step("join", table="other", kind="inner", keys={"k": "k"}), step("union", table="other"), select("n", "tag")
    joined = [(n, tag) for n in NUMBERS if key(n) < 900 for tag in range(key(n), 1000, 900)]
    assert result(*steps, others=[other]) == spelled([*joined, *(("", tag) for tag in range(1000))])


def test_filling_and_unpivoting_keep_the_order(result):
    steps = step("fill_down", columns=["rare"]), step("unpivot", columns=["n", "rare"]), select("value")
    assert result(*steps) == spelled((value,) for n in NUMBERS for value in (n, n - (n - 1) % 997))


def test_the_last_of_each_duplicate_is_found(result):
    steps = step("remove_duplicates", columns=["k"], keep="last"), select("n")
    assert result(*steps) == spelled((n,) for n in NUMBERS[-1009:])


def test_groups_and_their_rows_are_in_order(result):
    columns = {"a": "first(n)", "b": "last(n)", "c": "string_agg(n, ' ')", "d": "sum(sqrt(n))", "e": "stddev(n)"}
    grouped = step("aggregate", group_by=["k"], columns=columns)
    rows, groups = result(grouped), [NUMBERS[start::1009] for start in range(1009)]
    assert [row[:4] for row in rows] == spelled((key(ns[0]), ns[0], ns[-1], " ".join(map(str, ns))) for ns in groups)
    assert float(rows[0][4]) == pytest.approx(math.fsum(map(math.sqrt, groups[0])))
    assert result(grouped) == rows


def test_a_stop_names_the_source_row_after_a_sort(kitchen, large_file):
    steps = step("sort", by=[{"column": "k"}]), calc("x", "1 / (n - 234567)")
    assert "row 234567" in kitchen.failure(None, *steps, source={"type": "csv", "path": str(large_file)})


@pytest.mark.parametrize("size", [{"rows": 150_000}, {"percent": 50}])
def test_a_sample_is_in_order_and_the_same_with_one_thread(result, monkeypatch, size):
    steps = step("sample", **size), select("n")
    chosen = [int(n) for (n,) in result(*steps)]
    assert chosen == sorted(chosen) and len(chosen) == pytest.approx(ROWS / 2, rel=0.01)
    monkeypatch.setitem(duck._CONFIG, "threads", 1)
    assert [int(n) for (n,) in result(*steps)] == chosen


def test_a_preview_has_the_order_of_the_run(kitchen, large_file, result):
    other = kitchen.table("other", "k,tag\n" + "".join(f"{n % 900},{n}\n" for n in range(1000)))
    other["steps"] = [step("sort", by=[{"column": "tag", "descending": True}])]
    steps = [
        step("sort", by=[{"column": "k"}]),
        step("join", table="other", keys={"k": "k"}),
        step("fill_down", columns=["rare"]),
        step("remove_duplicates", columns=["rare", "tag"]),
        step("row_number", column="place"),
        select("n", "tag", "place"),
    ]
    document = kitchen.document(None, *steps, others=[other], source={"type": "csv", "path": str(large_file)})
    context = Context(Folder(kitchen.folder), "validate")
    with context, previewing(Plan(context, document).table(1), whole=True) as preview:
        page = preview.page(len(steps), 1200, 100)
    assert [tuple(cell or "" for cell in row) for row in page.rows] == result(*steps, others=[other])[1200:1300] != []


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_limit_keeps_order_and_row_numbers_and_counts_every_row(kitchen, large_file, monkeypatch, form):
    monkeypatch.setitem(duck._CONFIG, "threads", 4)
    source = {"type": "csv", "path": str(large_file)}
    if form == "parquet":  # which is read again for the counts
        kitchen.run(source=source, target=(source := {"type": form, "path": "large.parquet"}))
    steps = step("limit", rows=150_000, skip=100_000), calc("x", "1 / (n - 234567)", on_error="reject"), select("n")
    text = kitchen.csv(None, *steps, source=source)
    assert text.split()[1:] == [str(n) for n in NUMBERS[100_000:250_000] if n != 234_567]
    assert [each["row"] for each in kitchen.read("out.rejects.ndjson")] == [234_567]
    counts = [(each.rows_in, each.dropped, each.rejected) for each in kitchen.report.steps]
    assert counts == [(ROWS, 150_000, 0), (150_000, 0, 1), (149_999, 0, 0)]


def test_a_row_beyond_a_limit_still_fails_in_an_earlier_step(kitchen, large_file):
    steps = calc("x", "1 / (n - 299999)"), step("limit", rows=1)
    assert "row 299999" in kitchen.failure(None, *steps, source={"type": "csv", "path": str(large_file)})


@pytest.fixture(scope="module")
def stored_file(large_file):
    path = large_file.with_suffix(".parquet")
    duckdb.connect().execute(f"COPY (SELECT n, k, rare FROM '{large_file}') TO '{path}' (ROW_GROUP_SIZE 20000)")
    return path


@pytest.fixture
def stored(stored_file, monkeypatch):
    """A Parquet source, which is scanned again where the rows of another would be held."""
    monkeypatch.setitem(duck._CONFIG, "threads", 4)
    return {"type": "parquet", "path": str(stored_file)}


def numbers_of(kitchen, source, *steps, **more):
    return [int(line) for line in kitchen.csv(None, *steps, select("n"), source=source, **more).split()[1:]]


UNIQUE_N = step("check", rules=[{"column": "n", "unique": True}, {"column": "rare", "unique": True}])
APPEND = step("union", table="more")


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([UNIQUE_N], NUMBERS),
        ([APPEND], [*NUMBERS, 7, 0]),
        ([APPEND, step("remove_duplicates", columns=["n"], keep="last")], [*NUMBERS[:6], *NUMBERS[7:], 7, 0]),
        ([UNIQUE_N, step("remove_duplicates", columns=["k"], keep="last")], NUMBERS[-1009:]),
        ([step("delay", ms=0)], NUMBERS),
    ],
)
def test_rows_that_are_scanned_again_keep_their_order(kitchen, stored, steps, expected):
    assert numbers_of(kitchen, stored, *steps, others=[kitchen.table("more", "n\n7\n0\n")]) == list(expected)


@pytest.mark.parametrize("after", [[], [step("limit", rows=1)], [step("delay", ms=0)]])
def test_a_repeat_stops_the_run_at_its_row_whatever_follows(kitchen, stored, after):
    check = step("check", rules=[{"column": "k", "unique": True}])
    assert "row 1010" in kitchen.failure(None, check, select("n"), *after, source=stored).replace(",", "")


def test_a_row_that_fails_before_a_delay_is_named(kitchen, stored):
    steps = calc("x", "1 / (n - 250000)"), step("delay", ms=0)
    assert "row 250000" in kitchen.failure(None, *steps, source=stored).replace(",", "")


def test_a_long_chain_of_steps_gives_each_row_its_first_fate(kitchen):
    turn = calc("n", "n - 1"), calc("x", "1 / n", on_error="reject"), keep("n <> 100")
    given = "n\n" + "".join(f"{n}\n" for n in (3, 119, 50, 101, 20))
    assert [row["n"] for row in kitchen.records(given, *turn * 20)] == [30]
    assert [each["row"] for each in kitchen.read("out.rejects.ndjson")] == [1, 5]
