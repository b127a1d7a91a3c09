"""Loading and reading a million orders, against PostgreSQL's own client. The servers are started as in the tests."""

import os
from pathlib import Path

from tests import servers

from . import orders
from .harness import Work, compare, pipeline, process

_COLUMNS = ", ".join(f"{name} {type}" for name, type in orders.COLUMNS.items())


def measure(folder: Path, scale: float) -> None:
    rows = int(1_000_000 * scale)
    source = orders.write(folder / "orders.csv", rows)
    with servers.postgres() as url:
        os.environ["STOCKPOT_CONNECTION_SHOP"] = url
        table = {"type": "database", "connection": "shop", "table": "ours"}

        def psql(*commands: str) -> Work:
            return process(servers.program("psql"), url, "-q", *(f"--command={each}" for each in commands))

        ends = {"source": {"type": "csv", "path": source.name}, "target": table | {"mode": "append"}}
        load = pipeline(folder, [{"name": "orders", **ends}])
        for label, key in (("", ""), (" with a primary key", ", PRIMARY KEY (id)")):
            psql("DROP TABLE IF EXISTS ours, theirs", f"CREATE TABLE ours ({_COLUMNS}{key})")()
            psql(f"CREATE TABLE theirs ({_COLUMNS}{key})")()
            compare(
                f"{rows:,} rows into PostgreSQL{label}",
                lambda: psql("TRUNCATE ours")() and load(),
                psql("TRUNCATE theirs", rf"\copy theirs FROM '{source}' CSV HEADER"),
            )

        read = pipeline(folder, [{"name": "orders", "source": table, "target": {"type": "csv", "path": "ours.csv"}}])
        compare(f"{rows:,} rows out of PostgreSQL", read, psql(rf"\copy ours TO '{folder}/theirs.csv' CSV HEADER"))
