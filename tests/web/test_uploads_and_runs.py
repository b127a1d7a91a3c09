import io

import pytest

from pipelines.editing import drafts, revisions, uploads
from pipelines.models import Run
from pipelines.refusals import Refused
from pipelines.running import runs, supervision
from transformers.editing import preview


def upload(client, pipeline, name, data):
    return client.post(f"{pipeline.get_absolute_url()}upload/?name={name}", data, "application/octet-stream")


def queued(pipeline):
    return runs.start(revisions.apply(pipeline, pipeline.version, pipeline.owner), pipeline.owner)


def test_an_upload_never_replaces_another(client, pipeline):
    upload(client, pipeline, "../in.csv", b"z\n9\n")
    assert {each.name: each.path.read_bytes() for each in pipeline.uploads.all()} == {
        "in.csv": b"a\n1\n",
        "in (2).csv": b"z\n9\n",
    }
    assert drafts.document_of(pipeline)["tables"][1]["source"] == {"type": "csv", "path": "in (2).csv"}


def test_an_oversized_or_cut_off_upload_is_refused(client, pipeline, settings):
    with pytest.raises(Refused, match="interrupted"):
        uploads.receive(pipeline, "cut.csv", io.BytesIO(b"a"), 5)
    settings.UPLOAD_BYTES = 3
    assert "at most 3" in upload(client, pipeline, "big.csv", b"a\n1\n2\n").json()["error"]
    assert pipeline.uploads.count() == 1


def test_applying_twice_makes_one_revision(pipeline):
    assert queued(pipeline).revision == queued(pipeline).revision


def test_a_run_uses_its_revision_and_ignores_a_second_delivery(post, pipeline):
    run = queued(pipeline)
    post(pipeline, "tables/0/1/delete/")
    runs.execute(run.pk)
    finished = Run.objects.get().finished
    runs.execute(run.pk)
    assert Run.objects.get().finished == finished
    assert (run.folder / "out.csv").read_text() == "a,b\n1,2\n"


def test_a_run_cancelled_in_the_queue_never_starts(pipeline):
    run = queued(pipeline)
    runs.cancel(run)
    runs.execute(run.pk)
    assert Run.objects.get().status == "cancelled" and not run.folder.exists()


def test_a_restart_ends_the_runs_that_were_going(pipeline):
    queued(pipeline)
    Run.objects.update(status="running")
    supervision.recover("here")
    assert [str(error) for error in runs.errors_of(Run.objects.get())] == [
        "The worker stopped before the run had finished."
    ]


def test_deleting_a_pipeline_deletes_its_files(client, pipeline, django_capture_on_commit_callbacks):
    runs.execute(queued(pipeline).pk)
    with django_capture_on_commit_callbacks(execute=True):
        client.post(f"{pipeline.get_absolute_url()}delete/")
    assert not pipeline.folder.exists()


def test_a_preview_stops_at_its_time_limit(client, make, monkeypatch):
    monkeypatch.setattr(preview, "SECONDS", 0)
    step = {"type": "filter", "condition": "levenshtein(repeat('ab', 200) || n, repeat('ba', 200)) > 0"}
    table = {"name": "t", "source": {"type": "csv", "path": "in.csv"}, "steps": [step]}
    pipeline = make(table, files={"in.csv": "n\n" + "".join(f"{n}\n" for n in range(9_000))})
    assert b"was stopped after" in client.get(f"{pipeline.get_absolute_url()}tables/0/1/preview/").content


@pytest.mark.parametrize("name", ["{{month}}.csv", ". .csv", "long" * 60 + ".csv", "v1.2.csv"])
def test_a_file_with_an_odd_name_is_the_one_that_its_table_reads(client, make, name):
    pipeline = make()
    for header in ("first", "second"):
        table = upload(client, pipeline, name, f"{header}\n1\n".encode()).json()["url"]
        assert f"<b>{header}</b>" in client.get(f"{table}preview/").text


def test_a_stale_tab_cannot_replace_a_file(client, pipeline):
    url = f"{pipeline.get_absolute_url()}tables/0/upload/?name=new.csv"
    for version, status in ((pipeline.version + 1, 409), (pipeline.version, 200)):
        assert client.post(url, b"a\n2\n", "text/csv", headers={"X-Version": str(version)}).status_code == status
    assert pipeline.uploads.count() == 2
