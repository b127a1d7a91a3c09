import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from pipelines.editing import drafts
from pipelines.environment import WebEnvironment
from pipelines.models import Pipeline
from stockpot.data_folder import secret
from transformers.problems import Invalid


def test_the_setup_link_works_once(client, settings, django_user_model):
    link = reverse("setup", args=[secret(settings.SETUP_TOKEN_FILE)])
    account = {"username": "first", "password1": "simmer-gently-42", "password2": "simmer-gently-42"}
    assert client.post(reverse("setup", args=["guess"]), account).status_code == 404
    assert client.post(link, account).status_code == 302
    assert client.post(link, account | {"username": "second"}).status_code == 404
    assert list(django_user_model.objects.values_list("username", "is_superuser")) == [("first", True)]


def test_pages_allow_no_inline_or_foreign_code(client, owner):
    policy = client.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


def test_paths_reach_only_the_pipelines_own_uploads(make, stranger, tmp_path):
    theirs = make(files={"secret.csv": "a\n1\n"}, user=stranger)
    (tmp_path / "server.csv").write_text("a\n1\n")
    environment = WebEnvironment(make(files={"mine.csv": "a\n1\n"}))
    outside = [str(tmp_path / "server.csv"), f"../../{theirs.pk}/uploads/secret.csv", "secret.csv", "..", "../*/s*"]
    for path in outside:
        with pytest.raises(Invalid, match="no file"):
            environment.find(path)
        assert environment.place(path).parent.is_relative_to(environment.pipeline.folder)
    assert [file.name for file in environment.find("some/folder/*.csv")] == ["mine.csv"]


def test_an_import_finds_the_users_uploads_and_nobody_elses(client, make, stranger):
    make(files={"theirs.csv": "a\n1\n"}, user=stranger)
    make(files={"mine.csv": "a\n1\n"})
    text = "format: 1\ntables:\n" + "".join(
        f"- {{name: {name}, source: {{type: csv, path: /data/{name}.csv}}}}\n" for name in ("mine", "theirs")
    )
    client.post("/pipelines/import/", {"file": SimpleUploadedFile("p.yaml", text.encode())})
    imported = Pipeline.objects.latest("pk")
    assert len(drafts.document_of(imported)["tables"]) == 2
    assert [upload.name for upload in imported.uploads.all()] == ["mine.csv"]
