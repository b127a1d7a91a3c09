"""The page on deployment, with a PostgreSQL and a Redis on loopback in place of those that it names."""

import json
import re
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.request import urlopen

import psycopg

from tests.cluster import until
from tests.manual.blocks import runs
from tests.manual.terminal import environment, shell, started
from tests.servers import free_port, program


def new_database(server, name):
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server.rpartition('/')[0]}/{name}"


def health(port):
    with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health/") as response:
        return json.load(response)


@runs(
    "deployment",
    starting="stockpot serve --web-only",
    check="check --deploy",
    healthy='"status"',
    backup="pg_dump",
    restore="pg_restore",
)
def test_from_starting_to_restoring(tmp_path, postgres_url, starting, check, healthy, backup, restore):
    port, redis_port = free_port(), free_port()
    exports, commands = starting.split("\n\n")
    own = {
        "STOCKPOT_DATA": str(tmp_path / "data"),
        "STOCKPOT_DATABASE_URL": new_database(postgres_url, "deployed"),
        "STOCKPOT_REDIS_URL": f"redis://127.0.0.1:{redis_port}/0",
    }
    shown = dict(re.findall(r"(?m)^(STOCKPOT_\w+)=(.*)", shell(f"{exports}\nenv", tmp_path)))
    assert {name for name in shown if name.endswith("_URL")} <= own.keys() <= shown.keys()
    variables = shown | own | {"PATH": f"{environment(tmp_path)['PATH']}:{Path(program('pg_dump')).parent}"}

    with ExitStack() as stack:
        redis = f"{program('redis-server')} --bind 127.0.0.1 --port {redis_port} --save '' --logfile redis.log"
        for command in [redis, *commands.replace("8000", str(port)).splitlines()]:
            stack.enter_context(started(command, tmp_path, **variables))
        assert "no issues" in shell(check, tmp_path, **variables)
        until(lambda: health(port) == json.loads(healthy))
    shell(backup, tmp_path, **variables)

    empty = {"STOCKPOT_DATA": str(tmp_path / "new"), "STOCKPOT_DATABASE_URL": new_database(postgres_url, "restored")}
    shell(restore, tmp_path, **variables | empty)
    assert (tmp_path / "new/connections.key").read_bytes() == (tmp_path / "data/connections.key").read_bytes()
    shell("python -m django migrate --check --settings stockpot.settings", tmp_path, **variables | empty)
