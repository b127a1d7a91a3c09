import pytest

from pipelines.environment import WebEnvironment
from pipelines.models import Connection
from transformers.problems import Invalid

DATABASE = {"name": "crm", "kind": "postgresql", "host": "127.0.0.1", "port": 1, "database": "shop", "user": "ladle"}


def test_the_address_is_encrypted_and_never_shown(client, owner):
    page = client.post("/connections/", DATABASE | {"password": "p@ss/word"}, follow=True).content.decode()
    stored = Connection.objects.get()
    assert "does not work" in page
    assert stored.address == "postgresql://ladle:p%40ss%2Fword@127.0.0.1:1/shop"
    assert not [text for text in ("ladle", "p@ss", "p%40ss", "127.0.0.1") if text in page + stored.encrypted_address]


@pytest.mark.parametrize("host", ["/var/run/postgresql", "%2Ftmp", "a/b?passfile=x", "a,b", ""])
def test_a_host_is_only_a_host(client, owner, host):
    assert "host" in client.post("/connections/", DATABASE | {"host": host}).context["form"].errors


def test_only_administrators_create_folder_connections(client, admin_client, owner, tmp_path, settings):
    (tmp_path / "inbox").mkdir()
    folder = {"name": "inbox", "kind": "folder", "folder": tmp_path / "inbox"}
    assert "kind" in client.post("/connections/", folder).context["form"].errors
    assert "folder" in admin_client.post("/connections/", folder | {"folder": tmp_path}).context["form"].errors
    assert admin_client.post("/connections/", folder).status_code == 302


def test_a_folder_connection_must_be_shared_and_cannot_be_left(admin_client, pipeline, tmp_path):
    inbox = tmp_path / "inbox"
    inbox.mkdir()
    (inbox / "in.csv").write_text("a\n")
    (tmp_path / "outside.csv").write_text("a\n")
    (inbox / "link.csv").symlink_to(tmp_path / "outside.csv")
    admin_client.post("/connections/", {"name": "inbox", "kind": "folder", "folder": inbox})
    with pytest.raises(Invalid, match="no connection"):
        WebEnvironment(pipeline).folder("inbox")

    Connection.objects.update(shared=True)
    folder = WebEnvironment(pipeline).folder("inbox")
    assert folder.find("in.csv") == [inbox / "in.csv"]
    for path in ("../outside.csv", "link.csv", str(tmp_path / "outside.csv"), "../*.csv"):
        for reach in (folder.find, folder.place):
            with pytest.raises(Invalid, match="outside the connection"):
                reach(path)


def test_nobody_replaces_anothers_connection(client, owner, stranger):
    Connection.objects.create(name="crm", kind="postgresql", owner=stranger, address="postgresql://a@b/c")
    assert "name" in client.post("/connections/", DATABASE).context["form"].errors
    assert client.post("/connections/crm/delete/").status_code == 404
