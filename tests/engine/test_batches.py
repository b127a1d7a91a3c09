"""The driver of batch steps, through a step made for the purpose."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from tests.kitchen import calc, keep, select
from transformers import catalogue, schema
from transformers.batches import Answer
from transformers.catalogue import Step
from transformers.context import Context
from transformers.editing.lineage import origins
from transformers.editing.preview import previewing
from transformers.editing.profile import profile
from transformers.environment import Folder
from transformers.formulas.expression import Expr
from transformers.messages import _
from transformers.planning.plan import Plan
from transformers.problems import RunFailed
from transformers.rows import Fault
from transformers.running.spooling import of_about
from transformers.types import INTEGER

NUMBERS = "n,label\n" + "".join(f"{n},row {n}\n" for n in range(1, 8))


def doubling(batches, job):
    for batch in batches:
        yield Answer([pc.multiply(batch["n"], 2)])


@pytest.fixture
def step(monkeypatch):
    def make(process=doubling, *, others=(), on_error="stop", **options):
        def build(flow, settings):
            tables = [flow.table(name) for name in others]
            n = flow.column("n")
            [made] = flow.batch([n], [INTEGER], lambda *given: process(*given, *tables), **options)
            flow.fail([Fault(f"{made.id} = 666", _("Unlucky."), (n,))])
            flow.put("made", Expr(made.id, INTEGER))

        entry = Step(
            label=_("Made"),
            help=_("Made"),
            settings=schema.record({}),
            kind="row-wise",
            build=build,
            summary=str,
            examples=[],
        )
        point = type("Point", (), {"load": lambda: entry})
        monkeypatch.setattr(catalogue, "_entry_points", lambda group: {"made": point})
        return {"type": "made", "on_error": on_error}

    return make


def test_rows_keep_their_order_and_other_columns_across_batches(kitchen, step):
    rows = kitchen.rows(NUMBERS, keep("n <> 2"), step(rows_per_batch=2), keep("made <> 8"), calc("x", "n / 2"))
    assert rows == [(n, f"row {n}", 2 * n, Decimal(n) / 2) for n in (1, 3, 5, 6, 7)]
    assert [(each.rows_in, each.dropped) for each in kitchen.report.steps] == [(7, 1), (6, 0), (6, 1), (5, 0)]


def test_many_rows_stay_in_order_through_two_batch_steps(kitchen, step):
    csv = "n\n" + "".join(f"{n}\n" for n in range(1000, 301_000))
    made = step()
    lines = kitchen.csv(csv, keep("n % 3 > 0"), made, calc("n", "made"), made, select("made")).split()
    assert lines[1:] == [str(4 * n) for n in range(1000, 301_000) if n % 3]


def test_a_failing_row_is_found_in_the_steps_after_a_batch_step(kitchen, step):
    sort = {"type": "sort", "by": [{"column": "n", "descending": True}]}
    failing = calc("x", "1 / (made + length(label) - 11)")
    for between in ([], [sort], [{"type": "remove_duplicates"}]):
        assert "Division by zero. (made = 6, label = row 3)" in kitchen.failure(NUMBERS, step(), *between, failing)


def test_batches_are_evened_out_and_only_short_ones_joined():
    batches = [pa.record_batch({"n": range(rows)}) for rows in (11, 6, 0, 2, 3, 10, 1)]
    assert [each.num_rows for each in of_about(batches, 10)] == [6, 5, 6, 5, 10, 1]


def test_no_rows(kitchen, step):
    assert kitchen.csv(NUMBERS, keep("n > 99"), step()) == "n,label,made\n"


def test_rows_can_multiply_and_come_from_nowhere(kitchen, step):
    def process(batches, job):
        for _batch in batches:
            yield Answer([pa.array([1, 2, 3])], pa.array([0, 0, 1]))
        yield Answer([pa.array([4])])

    assert kitchen.rows("n\n7\n8\n", step(process)) == [(7, 1), (7, 2), (8, 3), (None, 4)]
    assert kitchen.report.steps[0].as_json()["added"] == 2


def test_rows_left_unanswered_get_nulls(kitchen, step):
    def process(batches, job):
        first, _read_ahead = next(batches), next(batches)
        yield Answer([first["n"]])

    rows = kitchen.rows(NUMBERS, step(process, rows_per_batch=2), select("n", "made"))
    assert rows == [(n, n if n < 3 else None) for n in range(1, 8)]


def test_errors_and_rejects_name_the_row_of_the_source(kitchen, step):
    csv = "n,label\n1,a\n0,b\n333,c\n"
    assert "row 3" in kitchen.failure(csv, keep("n > 0"), step(), select("made"))
    kitchen.run(csv, calc("x", "1 / n", on_error="reject"), step(on_error="reject"), select("made"))
    rejects = kitchen.read("out.rejects.ndjson")
    assert [(each["row"], each["data"]["label"]) for each in rejects] == [(2, "b"), (3, "c")]


@pytest.mark.parametrize("effects", [False, True])
def test_a_failing_row_before_the_step_is_named(kitchen, step, effects):
    seen = []

    def process(batches, job):
        for batch in batches:
            seen.append(batch)
            yield Answer([batch["n"]])

    csv = "n\n" + "1\n" * 200_000 + "0\n"
    assert "row 200001" in kitchen.failure(csv, calc("x", "1 / n"), step(process, effects=effects)).replace(",", "")
    assert not (effects and seen)


def test_work_with_effects_runs_once_although_the_first_rows_mislead(kitchen, step):
    starts = []

    def process(batches, job):
        starts.append(job)
        return doubling(batches, job)

    kitchen.run("n,code\n" + "1,1\n" * 200_000 + "1,x\n", step(process, effects=True))
    assert len(starts) == 1


def test_a_failure_names_the_step(kitchen, step):
    def process(batches, job):
        raise RunFailed(_("Out of salt."))

    assert "made" in (message := kitchen.failure(NUMBERS, step(process))) and message.endswith("Out of salt.")


def test_other_tables_and_previews(kitchen, step):
    def process(batches, job, other):
        extra = job.table(other)["extra"][0]
        return (Answer([pc.add(batch["n"], extra)]) for batch in batches)

    steps = keep("n > 5"), step(process, others=["extras"]), select("made")
    others = [kitchen.table("extras", "extra\n100\n")]
    assert kitchen.rows(NUMBERS, *steps, others=others) == [(106,), (107,)]
    with Context(Folder(kitchen.folder), "glimpse") as context:
        table = Plan(context, kitchen.document(NUMBERS, *steps, others=others)).table(1)
        with previewing(table, whole=False) as preview:
            assert [each.out for each in preview.counts(1).steps] == [2]
            assert [each.out for each in preview.counts().steps] == [2, 2, 2]
            page = preview.page(2, 0, 1)
            assert (page.rows, page.changed) == ([["6", "row 6", "106"]], [[False, False, True]])
            assert profile(preview, 3, table.marks[3].columns[0]).largest == "107"
        assert origins(table, 3, table.marks[3].columns[0]) == [("result", "n")]


def test_a_failing_row_after_the_step_ends_it_early(kitchen, step):
    seen = []

    def process(batches, job):
        return doubling((seen.append(batch) or batch for batch in batches), job)

    csv = "n\n1\n333\n" + "1\n" * 2_000_000
    assert "row 2" in kitchen.failure(csv, step(process, effects=True, rows_per_batch=1000))
    assert len(seen) < 2000


def test_counts_before_the_step(kitchen, step):
    kitchen.run("n\n0\n1\n0\n", calc("x", "1 / n", on_error="empty"), step())
    assert kitchen.report.steps[0].as_json()["emptied"] == 2
