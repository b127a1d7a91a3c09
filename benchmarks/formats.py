"""Reading and writing JSON, NDJSON and Parquet, against DuckDB's own reader and writer given the types."""

from pathlib import Path

import duckdb

from . import orders
from .harness import compare, pipeline, sql

_OPTIONS = {"parquet": "FORMAT parquet", "ndjson": "FORMAT json", "json": "FORMAT json, ARRAY true"}
_JOBS = [
    ("ndjson", "parquet"),
    ("json", "parquet"),
    ("parquet", "parquet"),
    ("parquet", "ndjson"),
    ("parquet", "json"),
]


def measure(folder: Path, scale: float) -> None:
    rows = int(1_000_000 * scale)
    scan = orders.scan(orders.write(folder / "orders.csv", rows))
    for format, options in _OPTIONS.items():
        duckdb.execute(f"COPY (FROM {scan}) TO '{folder}/orders.{format}' ({options})")
    columns = orders.COLUMNS | {"day": "VARCHAR"}  # JSON has no dates
    for source, target in _JOBS:
        _compare(folder, f"{source} to {target}, {rows:,} rows", f"orders.{source}", target, columns)

    # A number like 1.5e-07 is checked for exactness in Python, which is the slowest way that a file is read.
    duckdb.execute(f"COPY (SELECT *, 1e-9 * id AS share FROM {scan}) TO '{folder}/floats.ndjson'")
    _compare(folder, f"ndjson with floats, {rows:,} rows", "floats.ndjson", "parquet", columns | {"share": "DOUBLE"})


def _compare(folder: Path, name: str, file: str, target: str, columns: dict[str, str]) -> None:
    source, ours, theirs = file.partition(".")[2], folder / f"ours.{target}", folder / f"theirs.{target}"
    table = {"name": "orders", "source": {"type": source, "path": file}, "target": {"type": target, "path": ours.name}}
    scan = f"'{folder / file}'" if source == "parquet" else f"read_json('{folder / file}', columns={columns})"
    compare(name, pipeline(folder, [table]), sql(f"COPY (FROM {scan}) TO '{theirs}' ({_OPTIONS[target]})"))
    differing = duckdb.execute(f"SELECT count(*) FROM (FROM '{ours}' EXCEPT ALL FROM '{theirs}')").fetchall()
    assert differing == [(0,)], "the results differ"
