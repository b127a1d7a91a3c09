"""`stockpot run` from CSV to CSV, against the same job as one hand-written query."""

import filecmp
from pathlib import Path

from . import orders
from .harness import compare, pipeline, sql


def measure(folder: Path, scale: float) -> None:
    source, ours, theirs = folder / "orders.csv", folder / "ours.csv", folder / "theirs.csv"
    table = {"name": "orders", "source": {"type": "csv", "path": source.name}, "steps": orders.STEPS}
    table["target"] = {"type": "csv", "path": ours.name}
    for rows in (1_000, int(5_000_000 * scale)):
        orders.write(source, rows)
        compare(f"orders, {rows:,} rows", pipeline(folder, [table]), sql(orders.by_hand(source, theirs)))
        assert filecmp.cmp(ours, theirs, shallow=False), "the results differ"
