"""An empty database of each kind, for tests that fill it through its own driver."""

import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import psycopg
import pymysql
import pytest

from tests import servers

KINDS = ["postgres", "mariadb", "sqlite"]


class Pantry:
    def __init__(self, kind, address):
        self.kind, self.address = kind, address
        self.settings = {"type": "database", **({"path": address.name} if kind == "sqlite" else {"connection": kind})}

    def connect(self):
        if self.kind == "postgres":
            return psycopg.connect(self.address, autocommit=True)
        if self.kind == "sqlite":
            return sqlite3.connect(self.address, isolation_level=None)
        login = {"user": servers.USER, "password": servers.PASSWORD, "database": servers.DATABASE}
        return pymysql.connect(host="127.0.0.1", port=urlsplit(self.address).port, autocommit=True, **login)

    def sql(self, *statements):
        """The rows of the last statement."""
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []

    def clear(self):
        if self.kind == "postgres":
            self.sql("DROP SCHEMA public CASCADE", "CREATE SCHEMA public")
        elif self.kind == "mariadb":
            self.sql(f"DROP DATABASE {servers.DATABASE}", f"CREATE DATABASE {servers.DATABASE} CHARSET utf8mb4")
        else:
            self.address.unlink(missing_ok=True)

    def table(self, name, mode=None, **more):
        return {**self.settings, "table": name, **({"mode": mode} if mode else {}), **more}

    def query(self, query, **more):
        return {**self.settings, "query": query, **more}


def only(*kinds):
    return pytest.mark.parametrize("pantry", kinds, indirect=True)


@pytest.fixture
def pantry(request, tmp_path, monkeypatch):
    kind = request.param
    address = tmp_path / "pantry.db" if kind == "sqlite" else request.getfixturevalue(f"{kind}_url")
    monkeypatch.setenv(f"STOCKPOT_CONNECTION_{kind.upper()}", str(address))
    found = Pantry(kind, address)
    found.clear()
    return found
