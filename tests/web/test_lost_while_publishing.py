"""A worker that vanishes just before or after a commit, leaving its files and its open transaction behind."""

import pytest

from pipelines.models import Run
from pipelines.models.triggers import Watermark
from pipelines.running import runs, supervision
from tests.databases import only
from transformers.databases.load import Load
from transformers.writing.writer import FileWriter

ROWS = {"type": "rows", "rows": [{"n": 1}, {"n": 2}]}


class Vanished(BaseException):
    pass


@pytest.fixture
def lost(pantry, connected, make, owner):
    """Gives a run that loads the table `loaded` and writes a file, and whose worker was lost at the commit."""
    pantry.sql("CREATE TABLE loaded (n integer)")
    loads, commit = [], Load.commit

    def run(mode, *, commits, source=ROWS):
        def vanish(load):
            loads.append(load)
            if commits:
                commit(load)
            raise Vanished

        copy = {"name": "copy", "source": {"type": "table", "table": "t"}, "target": {"type": "csv", "path": "o.csv"}}
        document = {
            "format": 1,
            "tables": [{"name": "t", "source": source, "target": pantry.table("loaded", mode)}, copy],
        }
        made = runs.start(make().revisions.create(number=1, document=document), owner)
        with pytest.MonkeyPatch.context() as patch, pytest.raises(Vanished):
            patch.setattr(Load, "commit", vanish)
            patch.setattr(Load, "close", lambda load: None)
            patch.setattr(FileWriter, "discard", lambda writer: None)
            runs.execute(made.pk)
        supervision.rescue()
        return made

    yield run
    for load in loads:
        load.close()


def ended(run):
    runs.execute(run.pk)
    return Run.objects.get(pk=run.pk)


@only("postgres")
@pytest.mark.parametrize("commits", [False, True])
def test_rows_are_appended_once_and_the_watermark_follows(pantry, lost, commits):
    pantry.sql("CREATE TABLE events (n integer)", "INSERT INTO events VALUES (1), (2)")
    run = lost("append", commits=commits, source=pantry.table("events", watermark="n"))
    assert Watermark.objects.get().value is None
    assert (run := ended(run)).status == "succeeded" and run.attempts.count() == (1 if commits else 2)
    assert pantry.sql("SELECT n FROM loaded ORDER BY n") == [(1,), (2,)]
    assert {file.name: file.read_text() for file in run.folder.iterdir()} == {"o.csv": "n\n1\n2\n"}
    assert Watermark.objects.get().value == 2 and runs.report_of(run)[0].written == 2


@only("postgres")
def test_the_next_run_settles_the_watermark_before_it_reads(pantry, lost, owner):
    pantry.sql("CREATE TABLE events (n integer)", "INSERT INTO events VALUES (1)")
    first = lost("append", commits=True, source=pantry.table("events", watermark="n"))
    ended(runs.start(first.revision, owner))
    assert [each.status for each in Run.objects.all()] == ["succeeded"] * 2
    assert pantry.sql("SELECT n FROM loaded") == [(1,)]


@only("postgres")
@pytest.mark.parametrize(("commits", "status", "count"), [(False, "cancelled", 0), (True, "succeeded", 2)])
def test_a_run_counts_as_cancelled_only_if_it_changed_nothing(pantry, lost, commits, status, count):
    runs.cancel(run := lost("append", commits=commits))
    assert ended(run).status == status and pantry.sql("SELECT count(*) FROM loaded") == [(count,)]


@only("mariadb")
@pytest.mark.parametrize(
    ("mode", "reads_itself", "status"),
    [("replace", False, "succeeded"), ("replace", True, "failed"), ("append", False, "failed")],
)
def test_a_server_that_cannot_be_asked_is_loaded_again_only_if_that_is_harmless(
    pantry, lost, mode, reads_itself, status
):
    source = pantry.query("SELECT count(*) + 1 AS n FROM loaded UNION SELECT 2") if reads_itself else ROWS
    assert (run := ended(lost(mode, commits=True, source=source))).status == status
    assert status == "succeeded" or "not started again" in str(runs.errors_of(run)[1])
    assert pantry.sql("SELECT n FROM loaded ORDER BY n") == [(1,), (2,)]
