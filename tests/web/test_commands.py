import io
import json
import zipfile

import pytest
from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile

from pipelines.editing import drafts, revisions
from pipelines.models import Pipeline
from pipelines.running import runs

REFUSAL = "Can use command steps"


@pytest.fixture
def permit(owner):
    def change(allowed):
        owner.user_permissions.set(Permission.objects.filter(codename="use_commands") if allowed else [])

    return change


@pytest.fixture
def trace(tmp_path):
    """What the command has been given so far."""
    return tmp_path / "trace"


@pytest.fixture
def pipeline(make, permit, trace):
    permit(True)
    step = {"type": "command", "command": "tee", "args": ["-a", str(trace)]}
    table = {"name": "t", "source": {"type": "csv", "path": "in.csv"}, "steps": [step]}
    table["tests"] = [{"name": "It", "given": [{"a": 1}], "expect": [{"a": 1}]}]
    return make(table | {"target": {"type": "csv", "path": "out.csv"}}, files={"in.csv": "a\n41\n"})


def steps(pipeline):
    return drafts.document_of(pipeline)["tables"][0]["steps"]


def preview(client, pipeline):
    return client.get(f"{pipeline.get_absolute_url()}tables/0/1/preview/").text


def upload(client, pipeline, path, name="tools.zip", data=None):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("answer", "#!/bin/sh\necho '[{\"a\": 77}]'\n")
    pipeline.refresh_from_db()
    url, headers = f"{pipeline.get_absolute_url()}{path}?name={name}", {"X-Version": str(pipeline.version)}
    return client.post(url, data or file.getvalue(), content_type="application/octet-stream", headers=headers)


def test_a_preview_runs_only_the_settings_that_were_tried(client, post, pipeline, trace):
    assert "not been tried" in preview(client, pipeline) and not trace.exists()
    post(pipeline, "tables/0/1/command/try/")
    assert ">41<" in preview(client, pipeline) and ">41<" in preview(client, pipeline)
    assert trace.read_text() == '[{"a":41}]\n'
    post(pipeline, "tables/0/1/", {"s.command": "tee", "s.args.0.value": f"{trace}2"})
    assert "not been tried" in preview(client, pipeline) and not trace.with_name("trace2").exists()


def test_a_holder_uploads_a_bundle_and_runs_it(client, post, pipeline):
    post(pipeline, "tables/0/1/", {"s.command": "answer"})
    assert "not a usable zip" in upload(client, pipeline, "tables/0/1/command/bundle/", data=b"junk").json()["error"]
    assert upload(client, pipeline, "tables/0/1/command/bundle/").status_code == 200
    assert steps(pipeline) == [{"type": "command", "command": "answer", "asset": "tools.zip"}]
    post(pipeline, "tables/0/1/command/try/")
    assert ">77<" in preview(client, pipeline)


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("tables/0/add/", {"type": "command"}),
        ("tables/0/1/", {"s.command": "true"}),
        ("tables/0/keep-copy/", {"type": "command", "s.command": "true"}),
        ("tables/0/1/command/try/", {}),
    ],
)
def test_others_cannot_add_or_change_one(client, post, pipeline, permit, path, data):
    permit(False)
    before = steps(pipeline)
    assert REFUSAL in client.get(post(pipeline, path, data).url).text
    assert steps(pipeline) == before


@pytest.mark.parametrize(
    ("removal", "way_back"), [("delete", "undo/"), ("delete", "revisions/1/"), ("toggle", "tables/0/1/toggle/")]
)
def test_others_can_take_one_out_but_not_bring_it_back(client, post, owner, pipeline, permit, removal, way_back):
    revisions.apply(pipeline, pipeline.version, owner)
    permit(False)
    post(pipeline, f"tables/0/1/{removal}/")
    assert REFUSAL in client.get(post(pipeline, way_back).url).text
    assert not [step for step in steps(pipeline) if step.get("enabled", True)]


def test_others_cannot_duplicate_one(client, post, pipeline, permit):
    permit(False)
    post(pipeline, "tables/0/1/duplicate/")
    post(pipeline, "tables/0/1/toggle/")
    assert REFUSAL in client.get(post(pipeline, "tables/0/1/duplicate/").url).text
    assert len(steps(pipeline)) == 1


def test_others_cannot_import_one(client, pipeline, permit):
    permit(False)
    file = SimpleUploadedFile("p.json", json.dumps(drafts.document_of(pipeline)).encode())
    assert REFUSAL in client.post("/pipelines/import/", {"file": file}, follow=True).text
    assert Pipeline.objects.count() == 1


@pytest.mark.parametrize("path", ["upload/", "tables/0/upload/", "tables/0/1/command/bundle/"])
@pytest.mark.parametrize("name", ["tools.zip", "tools.ZIP%20"])
def test_others_cannot_upload_a_bundle(client, pipeline, permit, path, name):
    permit(False)
    assert REFUSAL in upload(client, pipeline, path, name).json()["error"]
    assert pipeline.uploads.count() == 1


@pytest.mark.django_db(transaction=True)
def test_nothing_runs_once_the_permission_is_gone(client, post, owner, pipeline, permit, trace):
    post(pipeline, "tables/0/1/command/try/")
    run = revisions.apply(pipeline, pipeline.version, owner, despite_tests=True).runs.create(started_by=owner)
    permit(False)
    assert REFUSAL in preview(client, pipeline)
    assert REFUSAL in client.get(f"{pipeline.get_absolute_url()}tables/0/1/").text
    client.get(f"{pipeline.get_absolute_url()}tables/0/1/columns/0/")
    for path in ("apply/", "run/", "tables/0/tests/results/"):
        assert REFUSAL in post(pipeline, path, {"despite_tests": "1"}).text
    for path in ("tables/0/tests/save/", "tables/0/tests/0/accept/"):
        post(pipeline, path)
    runs.execute(run.pk)
    run.refresh_from_db()
    assert REFUSAL in str(runs.errors_of(run)[0])
    assert not trace.exists()


@pytest.mark.parametrize("allowed", [True, False])
def test_the_palette_offers_the_step_only_with_the_permission(client, pipeline, permit, allowed):
    permit(allowed)
    page = client.get(f"{pipeline.get_absolute_url()}tables/0/source/").text
    assert 'name="type" value="script"' in page and ('name="type" value="command"' in page) == allowed
