"""The files and servers that cases need. Each is made when it is first asked for, and then kept."""

import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path

import duckdb

from . import data, orders
from .databases import ORDER_COLUMNS, SERVERS, Server

COPY_OPTIONS = {"parquet": "FORMAT parquet", "csv": "FORMAT csv", "ndjson": "FORMAT json", "json": "FORMAT json, ARRAY"}
SUFFIXES = {"excel": "xlsx", "sqlite": "db"}


class Supplies:
    def __init__(self, stack: ExitStack, folder: Path) -> None:
        self.stack, self.folder = stack, folder
        self._servers: dict[str, Server] = {}

    def file(self, name: str, rows: int, form: str = "parquet") -> Path:
        """For a database server, the file from which the table of the same name was loaded."""
        file = self.folder / f"{name}_{rows}.{SUFFIXES.get(form, form)}"
        if file.exists():
            return file
        if form != "parquet":
            query = f"FROM '{self.file(name, rows)}'"
        elif name == "orders":
            query = orders.made_up(rows)
        else:
            query = f"WITH orders AS (FROM '{self.file('orders', rows)}') {data.QUERIES[name]}"
        with duckdb.connect() as db:
            db.execute("SET enable_progress_bar = false")
            if form == "excel":
                _write_workbook(db.execute(query), file)
            elif form == "sqlite":
                _write_sqlite(db.execute(f"SELECT CAST(COLUMNS(*) AS VARCHAR) {query}"), file)
            else:
                db.execute(f"COPY ({query}) TO '{file}' ({COPY_OPTIONS.get(form, 'FORMAT csv')})")
        if form in SERVERS:
            (server := self.server(form)).create(file.stem)
            server.ask(server.loading(file.stem, file))
            server.settle()
        return file

    def columns(self, name: str, rows: int) -> dict[str, str]:
        with duckdb.connect() as db:
            return {row[0]: row[1] for row in db.execute(f"DESCRIBE FROM '{self.file(name, rows)}'").fetchall()}

    def server(self, name: str) -> Server:
        if name not in self._servers:
            self._servers[name] = SERVERS[name](self.stack.enter_context(SERVERS[name].start()))
        return self._servers[name]

    @cached_property
    def api(self) -> str:
        command = [sys.executable, str(Path(__file__).with_name("mock_api.py"))]
        server = self.stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        self.stack.callback(server.terminate)
        assert server.stdout
        return server.stdout.readline().strip()


def _write_workbook(result: duckdb.DuckDBPyConnection, file: Path) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([list(orders.COLUMNS), *result.fetchall()]):
            sheet.write_row(number, 0, row)


def _write_sqlite(result: duckdb.DuckDBPyConnection, file: Path) -> None:
    with closing(sqlite3.connect(file)) as database, database:
        database.execute(f"CREATE TABLE orders ({ORDER_COLUMNS})")
        while records := result.fetchmany(10_000):
            database.executemany(f"INSERT INTO orders VALUES ({', '.join('?' * len(orders.COLUMNS))})", records)
