import socket
import struct
import threading
import traceback
from contextlib import closing

import pytest

from tests import servers
from tests.databases import only
from transformers.databases import check_connection, list_tables
from transformers.environment import Folder
from transformers.planning.plan import validate
from transformers.problems import Invalid


def refusal(address):
    """The message, which like its traceback must hold nothing of the address."""
    with pytest.raises(Invalid) as refused:
        check_connection(address)
    told = "".join(traceback.format_exception(refused.value))
    assert not [secret for secret in (servers.USER, "s3cret", "127.0.0.1", "wrong") if secret in told]
    return str(refused.value)


@only("postgres", "mariadb")
def test_a_failure_to_connect_names_its_cause_and_nothing_secret(pantry):
    url = pantry.address
    server, _slash, _database = url.rpartition("/")
    check_connection(url)
    assert "refused the login" in refusal(url.replace("s3cret", "wrong"))
    assert "no database of the name" in refusal(f"{server}/wrong")
    assert "cannot be reached" in refusal(f"{server.rpartition(':')[0]}:{servers.free_port()}/wrong")
    assert refusal(f"{url}?wrong=s3cret")
    assert "must start with" in refusal(url.replace("://", "wrong://"))


@pytest.mark.parametrize("scheme", ["postgresql", "mysql"])
def test_a_silent_server_times_out(scheme):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"{scheme}://wrong:s3cret@127.0.0.1:{silent.getsockname()[1]}/wrong?connect_timeout=1"
        assert "did not answer in time" in refusal(url)


@only("postgres", "mariadb")
def test_a_servers_message_loses_the_user_and_the_host(kitchen, pantry):
    query = {"postgres": "SELECT current_user::text::int", "mariadb": f"SELECT `{servers.USER}@127.0.0.1`"}[pantry.kind]
    with pytest.raises(Invalid, match="The database says") as refused:
        kitchen.run(source=pantry.query(query))
    assert servers.USER not in str(refused.value) and "127.0.0.1" not in str(refused.value)


def test_a_mysql_server_that_asks_for_a_file_gets_none(tmp_path):
    secret, received = tmp_path / "secret.txt", []
    secret.write_text("the recipe")

    def serve():
        with closing(listener.accept()[0]) as client:

            def answer(number, payload):
                client.sendall(struct.pack("<I", len(payload))[:3] + bytes([number]) + payload)
                received.append(client.recv(65536))

            abilities = struct.pack("<HBHHB", 0xA288, 45, 2, 0, 21)
            answer(0, b"\x0a8.0.0\0\1\0\0\0" + b"saltsalt\0" + abilities + bytes(10) + b"saltsaltsalt\0")
            answer(2, b"\0\0\0\2\0\0\0")
            answer(1, b"\0\0\0\2\0\0\0")
            answer(1, b"\xfb" + bytes(secret))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        assert "asked for a local file" in refusal(f"mysql://a:b@127.0.0.1:{listener.getsockname()[1]}/c")
        thread.join()
    assert len(received) == 4 and b"the recipe" not in b"".join(received)


@only("sqlite")
def test_a_sqlite_url_works_only_where_files_are_not_confined(kitchen, pantry, monkeypatch):
    pantry.sql("CREATE TABLE t (id int)", "INSERT INTO t VALUES (1)")
    monkeypatch.setenv("STOCKPOT_CONNECTION_LOCAL", f"sqlite:///{pantry.address}")
    source = {"type": "database", "connection": "local"}
    assert kitchen.rows(source=source) == [(1,)]
    [problem] = validate(kitchen.document(source=source), Folder(kitchen.folder, confined=True))
    assert "SQLite URL cannot be used here" in str(problem.message)
    assert "SQLite URL cannot be used here" in refusal(f"sqlite:///{pantry.address}")


@only("sqlite")
def test_a_folder_connection_confines_a_sqlite_file(kitchen, pantry, monkeypatch):
    pantry.sql("CREATE TABLE t (id int)")
    (kitchen.folder / "shelf").mkdir()
    monkeypatch.setenv("STOCKPOT_CONNECTION_SHELF", str(kitchen.folder / "shelf"))
    outside = pantry.table("t", connection="shelf", path="../pantry.db")
    assert ["leads outside" in each for each in kitchen.problems(source=outside, target=outside)] == [True, True]
    kitchen.run("id\n1\n", target=pantry.table("u", connection="shelf"))
    assert list_tables(kitchen.folder / "shelf/pantry.db") == ["u"]


def test_a_file_that_is_no_database_is_refused(kitchen):
    kitchen.write("notes.db", "Buy leeks.\n" * 20)
    assert "not a SQLite database" in kitchen.problems(source={"type": "database", "path": "notes.db"})[0]
    with pytest.raises(Invalid, match="no such file"):
        list_tables(kitchen.folder / "missing.db")
