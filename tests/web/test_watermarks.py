import pytest

from pipelines.editing import drafts
from pipelines.models import Run
from pipelines.models.triggers import Watermark
from pipelines.running import runs
from pipelines.running.watermarks import RunWatermarks
from tests.databases import KINDS, only
from tests.kitchen import calc
from transformers.problems import Cancelled


@pytest.fixture
def load(pantry, connected, owner):
    """Runs a pipeline over the database, and gives the column `n` of its result, or else its error."""
    pipeline = drafts.create(owner, {"name": "Load", "tables": []})
    if pantry.kind == "sqlite":
        (pipeline.folder / "uploads").mkdir(parents=True, exist_ok=True)
        pantry.address = pipeline.folder / "uploads" / pantry.address.name

    def run(source, **parameters):
        steps = [calc("check", "1 / $divisor"), {"type": "select_columns", "columns": ["n"]}]
        table = {"name": "t", "source": source, "steps": steps, "target": {"type": "csv", "path": "out.csv"}}
        document = {"format": 1, "parameters": {"divisor": 1, "least": 0}, "tables": [table]}
        revision = pipeline.revisions.create(number=pipeline.revisions.count() + 1, document=document)
        runs.execute((made := runs.start(revision, owner, parameters)).pk)
        made.refresh_from_db()
        if errors := runs.errors_of(made):
            return str(errors[0])
        return sorted(map(int, (made.folder / "out.csv").read_text().split()[1:]))

    return run


@only(*KINDS)
@pytest.mark.parametrize(
    ("declared", "values"),
    [
        ("bigint", [2**53, 2**53 + 1, 2**53 + 2]),
        ("decimal(10,2)", ["9.5", "10.25", "10.26"]),
        ("timestamp(6)", [f"'2024-07-01 00:30:00.00000{each}'" for each in (1, 2, 3)]),
    ],
)
def test_a_watermark_moves_only_on_success(pantry, load, declared, values):
    source = pantry.table("events", watermark="MARK")
    pantry.sql(f"CREATE TABLE events (n integer, mark {declared})")
    assert load(source) == []
    pantry.sql(f"INSERT INTO events VALUES (1, {values[0]}), (2, {values[1]})")
    assert load(source) == [1, 2]
    pantry.sql(f"INSERT INTO events VALUES (3, {values[2]})")
    assert "zero" in load(source, divisor="0")
    assert load(source) == [3]
    assert load(source) == []


@only(*KINDS)
def test_a_query_has_a_watermark_for_each_set_of_values(pantry, load, post):
    pantry.sql("CREATE TABLE events (n integer)", "INSERT INTO events VALUES (1), (2), (3)")
    source = pantry.query("SELECT n FROM events WHERE n >= $least -- the rest;", watermark="n")
    assert [load(source, least=each) for each in ("3", "1", "3")] == [[3], [1, 2, 3], []]
    watermark = Watermark.objects.first()
    post(watermark.pipeline, f"automation/watermarks/{watermark.pk}/reset/")
    assert load(source, least="3") == [3]


@only("sqlite")
@pytest.mark.parametrize("values", [("'009'", "'010'"), ("2460492.1", "2460492.1000000006"), ("'9'", "'99'")])
def test_sqlite_compares_text_as_text_and_floats_exactly(pantry, load, values):
    pantry.sql("CREATE TABLE events (n integer, mark)")
    for number, value in enumerate(values):
        pantry.sql(f"INSERT INTO events VALUES ({number}, {value})")
        assert [load(pantry.table("events", watermark="mark")) for _ in range(2)] == [[number], []]


@only("postgres")
def test_a_column_that_would_lose_rows_is_refused(pantry, load):
    pantry.sql(
        "CREATE TABLE events (n integer, name text, day date)", "INSERT INTO events VALUES (NULL, 'a', 'infinity')"
    )
    reasons = {"n": "Some rows have no “n”", "name": "needs an exact number", "day": "no later row", "nam": "“name”"}
    for column, reason in reasons.items():
        assert reason in load(pantry.table("events", watermark=column))


def test_a_second_run_waits_for_the_first(make):
    revision = make().revisions.create(number=1, document={})
    first, second = (revision.runs.create(status="running") for _ in range(2))
    assert RunWatermarks(first).take("a", "", bool) is None
    with pytest.raises(Cancelled):
        RunWatermarks(second).take("b", "", lambda: True)
    Watermark.objects.filter(key="a").update(value=7)
    Run.objects.filter(pk=first.pk).update(status="succeeded")
    assert RunWatermarks(second).take("a", "", lambda: True) == 7
