import socket
from urllib.parse import urlsplit

import pytest

from pipelines.environment import WebEnvironment
from pipelines.models.connections import Connection, Host
from tests.databases import only
from transformers.databases import check_connection, hosts
from transformers.problems import Invalid

DATABASE = {"name": "crm", "kind": "postgresql", "host": "127.0.0.1", "port": 1, "database": "shop", "user": "ladle"}


def test_the_address_is_encrypted_and_never_shown(client, owner):
    Host.objects.create(name="127.0.0.1")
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


@only("postgres", "mariadb")
def test_a_database_at_a_private_address_needs_its_host_allowed(pantry, connected, make, client, admin_client):
    Host.objects.all().delete()
    Connection.objects.update(shared=True)
    pantry.sql("CREATE TABLE jars (n integer)")
    reading = make({"name": "t", "source": pantry.table("jars")})
    writing = make({"name": "t", "source": {"type": "rows", "rows": [{"n": 1}]}, "target": pantry.table("new")})
    host, test = f"127.0.0.1:{urlsplit(pantry.address).port}", f"/connections/{pantry.kind}/test/"

    def answers():
        validated = [client.post(f"/api/pipelines/{each.pk}/validate/") for each in (reading, writing)]
        previewed = client.get(f"/api/pipelines/{reading.pk}/tables/0/preview/")
        listed = client.get(f"/pipelines/{reading.pk}/from-database/")
        return [each.content.decode() for each in (*validated, previewed, listed)]

    assert all("must allow its host" in each and "127.0.0.1" not in each for each in answers())
    assert "Ask an administrator" in client.post(test, follow=True).text
    assert "must allow" in client.post(test, {"allow": host}, follow=True).text
    assert "works." in admin_client.post(test, {"allow": host}, follow=True).text
    assert not any("must allow" in each for each in answers())


@only("postgres")
def test_only_the_owner_and_administrators_learn_a_refused_host(connected, client, stranger):
    Host.objects.all().delete()
    Connection.objects.update(shared=True)
    client.force_login(stranger)
    page = client.post("/connections/postgres/test/", follow=True).text
    assert "must allow its host" in page and "127.0.0.1" not in page


@only("postgres", "mariadb")
def test_a_name_is_resolved_once_so_that_the_checked_address_is_the_one_reached(pantry, monkeypatch):
    asked, resolve = [], socket.getaddrinfo
    monkeypatch.setattr(hosts, "is_public", lambda ip: ip == "127.0.0.1")
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *a, **k: asked.append(host) or resolve("127.0.0.1", *a, **k)
    )
    check_connection(hosts.guarded(pantry.address.replace("127.0.0.1", "localhost"), []))
    assert asked.count("localhost") == 1
