"""A command step that passes every row through Python, against a plain script that does the same to the CSV file."""

import sys
from pathlib import Path

from . import orders
from .harness import compare, pipeline, python

_PROGRAM = "import json, sys; sys.stdout.write(json.dumps(json.load(sys.stdin)))"
_BY_HAND = """
import csv, itertools, json, subprocess, sys
with open({source!r}, newline="") as source, open({target!r}, "w", newline="") as target:
    reader = csv.DictReader(source)
    writer = csv.DictWriter(target, reader.fieldnames)
    writer.writeheader()
    while batch := list(itertools.islice(reader, 10_000)):
        answer = subprocess.check_output([sys.executable, "-c", {program!r}], input=json.dumps(batch).encode())
        writer.writerows(json.loads(answer))
"""


def measure(folder: Path, scale: float) -> None:
    source, rows = folder / "orders.csv", int(500_000 * scale)
    orders.write(source, rows)
    step = {"type": "command", "command": sys.executable, "args": ["-c", _PROGRAM]}
    table = {"name": "orders", "source": {"type": "csv", "path": source.name}, "steps": [step]}
    table["target"] = {"type": "csv", "path": "ours.csv"}
    by_hand = _BY_HAND.format(source=str(source), target=str(folder / "theirs.csv"), program=_PROGRAM)
    compare(f"command, {rows:,} rows", pipeline(folder, [table]), python(by_hand))
