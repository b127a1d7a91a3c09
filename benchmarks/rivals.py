"""The `orders` job in Stockpot and two other visual tools, each with its defaults, and the rows that each gets wrong.

DUCKLE and FLOWFILE name virtual environments that have those packages. Each tool's pipeline is saved first, and then
run by its command line, which starts no server.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import duckdb

from . import orders
from .harness import Work, compare, sql

_COLUMNS = orders.STEPS[-1]["columns"]
_DUCKLE = f"""
import duckle
job = duckle.read_csv("orders.csv")
job.transform("xf.addcol", name="net", expression="round(price * units * (1 - coalesce(rebate, 0)), 2)")
job.transform("xf.filter", predicate="state <> 'void' AND net >= 40")
job.transform("xf.addcol", name="buyer", expression="upper(family_name) || ', ' || given_name")
job.transform("xf.addcol", name="host", expression="regexp_extract(lower(email), '@(.+)$', 1)")
job.transform("xf.addcol", name="period", expression="strftime(day, '%Y-%m')")
job.select(*{_COLUMNS}).write_csv("result.csv").save("duckle.json")
"""
_FLOWFILE = f"""
import flowfile
def add(job, name, formula):
    return job.with_columns(flowfile_formulas=[formula], output_column_names=[name])
job = add(flowfile.read_csv("orders.csv"), "net", "round([price] * [units] * (1 - ifnull([rebate], 0)), 2)")
job = job.filter(flowfile_formula="[state] != 'void' and [net] >= 40")
job = add(job, "buyer", "concat(uppercase([family_name]), ', ', [given_name])")
job = job.with_columns(flowfile.col("email").str.to_lowercase().str.extract("@(.+)$", 1).alias("host"))
job = add(job, "period", "format_date([day], '%Y-%m')")
job.select(*{_COLUMNS}).write_csv("result.csv").save_graph("flowfile.yaml")
"""
_LOCAL = {"FLOWFILE_TELEMETRY": "0", "FLOWFILE_OFFLOAD_TO_WORKER": "0", "WORKER_HOST": "127.0.0.1"}


def measure(folder: Path, scale: float) -> None:
    if not {"DUCKLE", "FLOWFILE"} <= os.environ.keys():
        raise SystemExit(__doc__)
    rows = int(5_000_000 * scale)
    source = orders.write(folder / "orders.csv", rows)

    def command(*words: object) -> Work:
        environment = os.environ | _LOCAL | {"HOME": str(folder)}
        return lambda: subprocess.run(
            [str(word) for word in words], cwd=folder, env=environment, check=True, capture_output=True
        )

    for name, run in _saved_pipelines(folder, command).items():
        (folder / "result.csv").unlink(missing_ok=True)
        compare(f"{name}, {rows:,} rows", run, sql(orders.by_hand(source, folder / "right.csv")))
        _count_wrong_rows(folder / "result.csv", folder / "right.csv")


def _saved_pipelines(folder: Path, command: Callable[..., Work]) -> dict[str, Work]:
    ends = {"source": {"type": "csv", "path": "orders.csv"}, "target": {"type": "csv", "path": "result.csv"}}
    table = {"name": "orders", "steps": orders.STEPS} | ends
    (folder / "stockpot.json").write_text(json.dumps({"format": 1, "tables": [table]}))
    duckle, flowfile = (Path(os.environ[name]).resolve() / "bin" for name in ("DUCKLE", "FLOWFILE"))
    command(duckle / "python", "-c", _DUCKLE)()
    command(flowfile / "python", "-c", _FLOWFILE)()
    return {
        "Stockpot": command(sys.executable, "-m", "stockpot", "run", "stockpot.json"),
        "Duckle": command(duckle / "duckle", "--pipeline", "duckle.json"),
        "Flowfile": command(flowfile / "flowfile", "run", "flow", "flowfile.yaml"),
    }


def _count_wrong_rows(result: Path, right: Path) -> None:
    """Amounts are compared as numbers, so that 8.5 for 8.50 is not wrong."""
    given, wanted = (
        f"(SELECT * REPLACE (CAST(net AS DECIMAL(38, 10)) AS net) FROM read_csv('{path}', all_varchar=true))"
        for path in (result, right)
    )
    [(total, wrong, amounts, postcodes)] = duckdb.execute(f"""
        SELECT count(wanted.id), count_if(given IS DISTINCT FROM wanted), count_if(given.net <> wanted.net),
               count_if(given.postcode <> wanted.postcode)
        FROM {given} AS given FULL JOIN {wanted} AS wanted USING (id)""").fetchall()
    print(f"  {wrong:,} of {total:,} rows are wrong: {amounts:,} amounts and {postcodes:,} postcodes", flush=True)
