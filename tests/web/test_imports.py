import io
import json
import zipfile

from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile

from pipelines.editing import drafts
from pipelines.models import Pipeline

RULE = '{"source": "a", "target": "b"}\n'
READER = {"_op": "test-reader", "fetcher_data_file_path": "fixtures/data.json"}
TRANSFORM = {"_op": "transform", "rules": ["shop:rules/copy.txt"]}


def job(*operations, **more):
    return json.dumps({"name": "Shop", "operations": [READER, *operations], **more}).encode()


def send(client, files):
    uploads = [SimpleUploadedFile(name, content) for name, content in files.items()]
    return client.post("/pipelines/import/", {"file": uploads}, follow=True).content.decode()


def test_a_job_comes_with_its_files_and_shows_its_notes(client, owner):
    data = job(TRANSFORM, {"_op": "drop_field", "field": "<b>"})
    page = send(client, {"data.json": b'[{"a": 1}]', "job.json": data, "copy.txt": RULE.encode()})
    assert "Operation 3 (drop_field): No record has the field “&lt;b&gt;”" in page
    pipeline = Pipeline.objects.get()
    [table] = drafts.document_of(pipeline)["tables"]
    assert (pipeline.name, table["source"]["path"], table["steps"][0]["rules"]) == ("Shop", "data.json", RULE)
    assert sorted(pipeline.uploads.values_list("name", flat=True)) == ["copy.txt", "data.json"]


def test_rules_are_found_in_a_bundle_that_was_uploaded_before(client, owner):
    owner.user_permissions.add(Permission.objects.get(codename="use_commands"))
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as bundle:
        bundle.writestr("rules/copy.txt", RULE)
    send(client, {"job.json": job(), "shop.zip": packed.getvalue()})
    send(client, {"job.json": job(TRANSFORM)})
    assert drafts.document_of(Pipeline.objects.latest("pk"))["tables"][0]["steps"][0]["rules"] == RULE


def test_rules_come_neither_from_strangers_nor_from_the_server(client, make, stranger, tmp_path):
    make(files={"copy.txt": RULE}, user=stranger)
    (tmp_path / "copy.txt").write_text(RULE)
    page = send(client, {"job.json": job(TRANSFORM, {"_op": "match", "rules": [str(tmp_path / "copy.txt")]})})
    assert page.count("copy.txt” is missing") == 2
    assert Pipeline.objects.get().owner == stranger


def test_a_script_needs_the_permission(client, owner):
    assert "permission" in send(client, {"job.json": job({"_op": "script", "command": "cat"})})
    assert not Pipeline.objects.exists()


def test_two_jobs_at_once_are_refused(client, owner):
    assert "Choose one pipeline file" in send(client, {"a.json": job(), "b.json": job()})
