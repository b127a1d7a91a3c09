"""A running total and a label from CSV to CSV in each engine, against a plain Python loop with the csv module."""

import filecmp
from pathlib import Path

from . import orders
from .harness import compare, pipeline, python

CODE = {
    "javascript": "sold = units + (lastRow ? lastRow.sold : 0);\n`${family_name.toUpperCase()}:${rowNumber}`",
    "python": "sold = units + (lastRow['sold'] if lastRow else 0)\nf'{family_name.upper()}:{rowNumber}'",
}
_COLUMNS = [{"name": "sold", "type": "integer"}, {"name": "label", "type": "text", "result": True}]
_LOOP = """
import csv

def main(given, made):
    rows, writer, sold = csv.reader(given), csv.writer(made, lineterminator="\\n"), 0
    header = next(rows)
    units, family_name = header.index("units"), header.index("family_name")
    writer.writerow(header + ["sold", "label"])
    for number, row in enumerate(rows, 1):
        sold += int(row[units])
        writer.writerow(row + [sold, f"{{row[family_name].upper()}}:{{number}}"])

options = {{"newline": "", "encoding": "utf-8"}}
with open({source!r}, **options) as given, open({target!r}, "w", **options) as made:
    main(given, made)
"""


def measure(folder: Path, scale: float) -> None:
    rows = round(1_000_000 * scale)
    source, ours, theirs = orders.write(folder / "orders.csv", rows), folder / "ours.csv", folder / "theirs.csv"
    loop = python(_LOOP.format(source=str(source), target=str(theirs)))
    for engine, code in CODE.items():
        table = {
            "name": "orders",
            "source": {"type": "csv", "path": str(source)},
            "steps": [{"type": "script", "engine": engine, "code": code, "columns": _COLUMNS}],
            "target": {"type": "csv", "path": str(ours)},
        }
        compare(f"script in {engine}, {rows:,} rows / csv loop", pipeline(folder, [table]), loop)
        if not filecmp.cmp(ours, theirs, shallow=False):
            raise SystemExit(f"The {engine} script and the loop wrote different files.")
