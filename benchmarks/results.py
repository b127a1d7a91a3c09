"""Telling whether two programs gave the same rows in the same order, without keeping either's result."""

import hashlib
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import python_calamine
from pyarrow import parquet

from .job import Job

Page = list[list[str | None]]


def fingerprint(job: Job, folder: Path) -> object:
    """Equal for equal results. The files are deleted."""
    file, rejects = folder / job.target_name, folder / "rejects.ndjson"
    found = [_of_target(job, file)]
    if job.case.rejects_query:
        found.append(_of_relation(f"read_ndjson('{rejects}', columns={{row: 'BIGINT'}})"))
    for each in [*folder.glob("result.*"), rejects]:
        each.unlink(missing_ok=True)
    return found


def count(file: Path) -> int:
    return int(parquet.read_metadata(file).num_rows)


def _of_target(job: Job, file: Path) -> object:
    form = job.case.target
    if server := job.loaded_server:
        return server.fingerprint("result")
    if form == "excel":
        return hash(tuple(map(tuple, python_calamine.load_workbook(file).get_sheet_by_index(0).to_python())))
    if form == "sqlite":
        with closing(sqlite3.connect(file)) as database:
            return hash(tuple(map(hash, database.execute("SELECT * FROM result"))))
    if form == "csv":
        with file.open("rb") as opened:
            return hashlib.file_digest(opened, "sha1").hexdigest()
    return _of_relation(f"'{file}'", values=not job.case.by_chance)


def _of_relation(scan: str, *, values: bool = True) -> object:
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        columns = {row[0]: row[1] for row in db.execute(f"DESCRIBE FROM {scan}").fetchall()}
        cells = ", ".join(_comparable(f'"{name}"', type) for name, type in columns.items()) if values else "0"
        if scan.endswith(".parquet'"):  # which can be numbered on all cores
            rows = f"SELECT hash(file_row_number, {cells}) AS cells FROM {scan}"
        else:
            rows = f"SELECT hash(row_number() OVER (), cells) AS cells FROM (SELECT hash({cells}) AS cells FROM {scan})"
        return list(columns), db.execute(f"SELECT count(*), bit_xor(cells) FROM ({rows})").fetchall()


def _comparable(column: str, type: str) -> str:
    """The width of a number may differ, but not its digits."""
    if type.startswith("DECIMAL"):
        return f"CAST({column} AS DECIMAL(38, {type.partition(',')[2]})"
    return f"CAST({column} AS BIGINT)" if type.endswith(("INT", "INTEGER")) else column


def of_page(job: Job, page: Page) -> object:
    def spelled(text: str | None) -> str | None:
        return text and re.sub(r"^(\d{4}-\d\d-\d\d) (?=\d\d:)", r"\1T", text).replace("\n", "↵")

    return [len(row) if job.case.by_chance else list(map(spelled, row)) for row in page]
