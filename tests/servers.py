"""Real PostgreSQL and MariaDB servers, started on loopback in temporary folders. Neither is in the UTC zone."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from transformers.databases import check_connection
from transformers.problems import Invalid

USER, PASSWORD, DATABASE = "pantry_keeper", "s3cret/sauce", "pantry"
_LOGIN = f"{USER}:{PASSWORD.replace('/', '%2F')}"
_START_SECONDS = 60


def program(name):
    folders = [os.environ.get("PATH", ""), "/usr/sbin", *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))]
    return shutil.which(name, path=os.pathsep.join(folders)) or pytest.skip(f"{name} is not installed.")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _home():
    """A folder, and how to start a program in it. Neither server agrees to run as root."""
    with tempfile.TemporaryDirectory(prefix="stockpot-server-") as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        yield Path(folder), options


@contextmanager
def _serving(command, options, url, stop):
    log = Path(options["cwd"], "server.log")
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, **options) as server:
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _answers(url):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield url
        finally:
            server.send_signal(stop)


def _answers(url):
    try:
        check_connection(url)
    except Invalid:
        return False
    return True


@contextmanager
def postgres():
    initdb, server, port = program("initdb"), program("postgres"), free_port()
    with _home() as (folder, options):
        (folder / "password").write_text(PASSWORD)
        setup = [
            "-D",
            "data",
            "-U",
            USER,
            "--pwfile=password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        ]
        subprocess.run([initdb, *setup], check=True, capture_output=True, **options)
        settings = ["fsync=off", "timezone=Asia/Kathmandu", "datestyle=German", "unix_socket_directories="]
        command = [server, "-D", "data", "-h", "127.0.0.1", "-p", str(port), *(f"--{each}" for each in settings)]
        with _serving(command, options, f"postgresql://{_LOGIN}@127.0.0.1:{port}/postgres", signal.SIGQUIT) as url:
            yield url


@contextmanager
def mariadb():
    install, server, port = program("mariadb-install-db"), program("mariadbd"), free_port()
    with _home() as (folder, options):
        common = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=32M"]
        subprocess.run([install, *common, "--skip-test-db"], check=True, capture_output=True, **options)
        (folder / "setup.sql").write_text(
            f"CREATE DATABASE {DATABASE};\n"
            f"GRANT ALL ON *.* TO {USER}@'127.0.0.1' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n"
        )
        settings = [
            *("bind-address=127.0.0.1", f"port={port}", f"socket={folder}/socket", "skip-name-resolve"),
            *(f"init-file={folder}/setup.sql", "innodb-flush-log-at-trx-commit=0"),
            # With no SQL mode, the server cuts and rounds without complaint.
            *("default-time-zone=-07:00", "sql-mode="),
        ]
        command = [server, *common, *(f"--{each}" for each in settings)]
        with _serving(command, options, f"mariadb://{_LOGIN}@127.0.0.1:{port}/{DATABASE}", signal.SIGKILL) as url:
            yield url


@pytest.fixture(scope="session")
def postgres_url():
    with postgres() as url:
        yield url


@pytest.fixture(scope="session")
def mariadb_url():
    with mariadb() as url:
        yield url
