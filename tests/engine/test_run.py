import csv
import json

import pytest

from tests.kitchen import calc, keep, select
from transformers.environment import Folder
from transformers.problems import Cancelled, RunFailed
from transformers.running.run import run
from transformers.running.watch import Observer

ROWS = "id,a,b\n1,6,2\n2,1,0\n3,,0\n4,9,3\n5,7,0\n"


def counts(report):
    return [(step.rows_in, step.out, step.dropped, step.rejected) for step in report.steps]


def files(kitchen):
    return sorted(path.name for path in kitchen.folder.iterdir())


def copy_table(name, path, *steps):
    source, target = {"type": "csv", "path": "in.csv"}, {"type": "csv", "path": path}
    return {"name": name, "source": source, "steps": list(steps), "target": target}


def test_stop_names_the_step_the_row_and_the_values(kitchen):
    message = kitchen.failure(ROWS, keep("id > 2"), calc("q", "a / b", name="Share"))
    assert message == "Table “result”, step 2 (Share), row 5: Division by zero. (a = 7, b = 0)"
    assert files(kitchen) == ["in.csv"]


def test_reject_sets_rows_aside_as_they_entered_the_step(kitchen):
    steps = [calc("a", "a * 2"), calc("a", "a / b", name="Share", on_error="reject"), keep("a > 0"), select("id")]
    assert kitchen.rows(ROWS, *steps) == [(1,), (4,)]
    assert counts(kitchen.report) == [(5, 5, 0, 0), (5, 3, 0, 2), (3, 2, 1, 0), (2, 2, 0, 0)]
    first, second = kitchen.read("out.rejects.ndjson")
    data = {"id": 2, "a": 2, "b": 0}
    assert first == {"step": "Share", "row": 2, "reason": "Division by zero.", "values": {"a": 2, "b": 0}, "data": data}
    assert second["row"] == 5


def test_empty_keeps_and_counts_the_row(kitchen):
    steps = [keep("id < 5"), calc("q", "coalesce(a / b, 0)", on_error="empty"), keep("a / b > 9", on_error="empty")]
    assert kitchen.rows(ROWS, *steps[:2], select("q")) == [(3,), (None,), (0,), (3,)]
    assert kitchen.report.steps[1].as_json()["emptied"] == 1
    assert kitchen.rows(ROWS, *steps, select("id")) == [(2,)]
    assert files(kitchen) == ["in.csv", "out.ndjson"]


def test_a_row_that_is_gone_cannot_fail_a_later_step(kitchen):
    steps = [calc("q", "a / b", on_error="reject"), calc("r", "a % b", on_error="empty"), calc("s", "a // b")]
    assert len(kitchen.rows(ROWS, *steps)) == 3
    assert kitchen.report.steps[1].as_json()["emptied"] == 0


def test_a_failure_counts_even_if_its_column_is_dropped(kitchen):
    assert "Division by zero" in kitchen.failure(ROWS, calc("q", "a / b"), select("id"))


def test_a_disabled_step_passes_every_row(kitchen):
    assert counts(kitchen.run(ROWS, keep("nonsense(", enabled=False))) == [(5, 5, 0, 0)]


def test_a_sources_rejects_count_as_read(kitchen):
    report = kitchen.run("a\n1\nx\n3\n", reading={"columns": {"a": "integer"}, "on_error": "reject"}).as_json()
    assert (report["read"], report["written"], report["rejected"]) == (3, 2, 1)
    [reject] = kitchen.read("out.rejects.ndjson")
    assert (reject["step"], reject["data"]) == ("source", {"a": "x"})


def test_rejects_keep_their_row_numbers_in_a_file_read_by_several_cores(kitchen):
    rows = "id,pad\n" + "".join(f"{n},{'x' * 60}\n" for n in range(1, 300_001))
    steps = [keep("id % 2 = 0"), calc("q", "1 / (id % 7000)", on_error="reject"), keep("false")]
    kitchen.run(rows, *steps)
    found = [(each["row"], each["data"]["id"]) for each in kitchen.read("out.rejects.ndjson")]
    assert found == [(n, n) for n in range(7000, 300_001, 7000)]


def test_rejects_can_be_csv(kitchen):
    kitchen.run(ROWS, calc("q", "a / b", on_error="reject"), rejects={"type": "csv", "path": "bad.csv"})
    with (kitchen.folder / "bad.csv").open() as file:
        first, _second = csv.DictReader(file)
    assert (first["row"], json.loads(first["data"])) == ("2", {"id": 2, "a": 1, "b": 0})


def test_default_rejects_appear_when_needed_and_never_go_stale(kitchen):
    step = calc("q", "a / b", on_error="reject")
    kitchen.run("a,b\n1,1\n", step)
    assert files(kitchen) == ["in.csv", "out.ndjson"]
    kitchen.run(ROWS, step)
    kitchen.run("a,b\n1,1\n", step)
    assert kitchen.read("out.rejects.ndjson") == []


def test_targets_with_one_stem_get_rejects_of_their_own(kitchen):
    step = calc("q", "a / b", on_error="reject")
    kitchen.run(ROWS, step, others=[copy_table("first", "out.csv", step)])
    assert len(kitchen.read("out.1.rejects.ndjson")) == len(kitchen.read("out.2.rejects.ndjson")) == 2


def test_rejects_never_replace_a_source(kitchen):
    [problem] = kitchen.problems(ROWS, rejects={"type": "csv", "path": "./in.csv"})
    assert "would replace a file that this pipeline reads" in problem


def test_a_source_can_be_its_own_target(kitchen):
    kitchen.run("a\n1\n", calc("a", "a + 1"), others=[copy_table("first", "in.csv", calc("a", "a * 10"))])
    assert (kitchen.folder / "in.csv").read_text() == "a\n10\n"
    assert kitchen.read("out.ndjson") == [{"a": 2}]


def test_a_failing_table_leaves_the_others_targets_alone(kitchen):
    kitchen.write("first.csv", "old")
    kitchen.failure(ROWS, calc("q", "a / b"), others=[copy_table("first", "first.csv")])
    assert (kitchen.folder / "first.csv").read_text() == "old"
    assert files(kitchen) == ["first.csv", "in.csv"]


def test_targets_are_put_back_if_a_later_one_cannot_be_replaced(kitchen):
    class Blocking(Observer):
        def publishing(self):
            (kitchen.folder / "out.ndjson").mkdir()

    kitchen.write("old.csv", "old")
    document = kitchen.document(ROWS, others=[copy_table("old", "old.csv"), copy_table("new", "new.csv")])
    with pytest.raises(RunFailed, match="Table “result”, target"):
        run(document, Folder(kitchen.folder), observer=Blocking())
    assert (kitchen.folder / "old.csv").read_text() == "old"
    assert files(kitchen) == ["in.csv", "old.csv", "out.ndjson"]


def test_a_cancelled_run_writes_nothing(kitchen):
    class Cancelling(Observer):
        def cancelled(self):
            return True

    with pytest.raises(Cancelled):
        run(kitchen.document(ROWS), Folder(kitchen.folder), observer=Cancelling())
    assert files(kitchen) == ["in.csv"]


def test_a_type_guessed_from_the_first_rows_gives_way_to_the_last(kitchen):
    rows = "a\n" + "1\n" * 200_000 + "0.5\n"
    assert kitchen.csv(rows, keep("a < 1"), calc("a", "a * 3")) == "a\n1.5\n"


def test_a_guess_that_is_mended_once_can_still_give_way(kitchen):
    rows = "a,b\n" + ",1\n" * 1_100 + "1.5,1\n" * 50 + "2024-01-31,2\n" + "1.5,1,surplus\n" + ",3\n"
    kitchen.write("in.csv", rows)
    source = {"type": "csv", "path": "in.csv", "on_error": "reject"}
    assert kitchen.rows(source=source)[-3:] == [("1.5", 1), ("2024-01-31", 2), (None, 3)]


def test_the_most_steps_run_on_a_wide_table(kitchen):
    header, row = ",".join(f"n{n}" for n in range(300)), ",".join("1" * 300)
    steps = [calc(f"n{n % 300}", f"n{n % 300} + 1") for n in range(500)]
    assert kitchen.rows(f"{header}\n{row}\n", *steps) == [(3,) * 200 + (2,) * 100]
