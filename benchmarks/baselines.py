"""The hand-written programs that Stockpot is compared with. They are told the types, and check nothing.

A case's code may use the names `source`, `target`, `columns`, `rows`, `api` and `client`.
The last is the command with which a database's own client prints the source or loads the target.
"""

from pathlib import Path

from editor import grid
from transformers.context import GLIMPSE_ROWS

from .job import Job
from .supplies import COPY_OPTIONS


def run(job: Job, folder: Path) -> str:
    """A program that writes the job's result into the folder."""
    case, target = job.case, folder / job.target_name
    if case.program:
        return _names(job, job.rows, target) + case.program
    copies = [f"COPY ({case.query}) TO '{target}' ({COPY_OPTIONS[case.target]})"]
    if case.rejects_query:
        copies.append(f"COPY ({case.rejects_query}) TO '{folder}/rejects.ndjson' (FORMAT json)")
    ending = "".join(f"db.execute({copy!r})\n" for copy in copies)
    return f"{_names(job, job.rows, target)}{_opening(job, _scan(job))}{case.work}\n{ending}"


def preview(job: Job) -> str:
    """A program that leaves a page of text in `page`. Like a preview, it counts what becomes of the first rows."""
    case = job.case
    scan = f"'{job.supplies.file(case.data, job.rows)}' LIMIT {GLIMPSE_ROWS}"
    query, work = (case.preview_query, "") if case.preview_query else (case.query, case.work)
    count = f"SELECT count(*) FROM ({query})"
    page = f"SELECT left(CAST(COLUMNS(*) AS VARCHAR), 1000) FROM ({query}) LIMIT {grid.ROWS}"
    ending = f"db.execute({count!r}).fetchall()\npage = db.execute({page!r}).fetchall()"
    return f"{_names(job, min(job.rows, GLIMPSE_ROWS), Path())}{_opening(job, scan)}{work}\n{ending}"


def _names(job: Job, rows: int, target: Path) -> str:
    names = {"source": str(job.source), "target": str(target), "rows": rows, "api": job.supplies.api}
    names["columns"] = job.supplies.columns(job.case.data, job.rows) if job.case.program else {}
    if server := job.server:
        sql = server.loading("result", job.source) if job.loaded_server else server.dumping(job.source.stem)
        names["client"] = [*server.client, sql]
    return "".join(f"{name} = {value!r}\n" for name, value in names.items())


def _opening(job: Job, scan: str) -> str:
    statements = ["SET enable_progress_bar = false", f"CREATE VIEW given AS FROM {scan}"]
    statements += [f"CREATE VIEW {name} AS FROM '{file}'" for name, file in job.others.items()]
    if limit := job.case.memory_limit:
        statements += [f"SET memory_limit = '{limit}'", f"SET temp_directory = '{job.supplies.folder}/spill'"]
    return f"import duckdb\ndb = duckdb.connect()\ndb.execute({'; '.join(statements)!r})\n"


def _scan(job: Job) -> str:
    if job.case.source == "parquet":
        return f"'{job.source}'"
    columns = job.supplies.columns(job.case.data, job.rows)
    if job.case.source == "csv":
        return f"""read_csv('{job.source}', auto_detect=false, header=true, quote='"', escape='"', columns={columns})"""
    columns = {name: "VARCHAR" if type == "DATE" else type for name, type in columns.items()}  # JSON has no dates
    return f"read_json('{job.source}', columns={columns})"
