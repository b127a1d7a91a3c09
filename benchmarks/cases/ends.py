"""Sources, which are read into Parquet, and targets, which are written from it. Database clients use text files."""

import json
from pathlib import Path

from .case import Case, Settings

_READ_EXCEL = """
import duckdb, pyarrow, python_calamine
names, *records = python_calamine.load_workbook(source).get_sheet_by_index(0, load_merged_cells=False).to_python()
sheet = pyarrow.table({name: [record[at] or None for record in records] for at, name in enumerate(names)})
typed = ", ".join(f"CAST({name} AS {type}) AS {name}" for name, type in columns.items())
duckdb.connect().execute(f"COPY (SELECT {typed} FROM sheet) TO '{target}'")
"""
_WRITE_EXCEL = """
import duckdb, xlsxwriter
with xlsxwriter.Workbook(target, {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
    sheet = book.add_worksheet()
    sheet.write_row(0, 0, list(columns))
    for number, record in enumerate(duckdb.connect().execute(f"FROM '{source}'").fetchall(), 1):
        sheet.write_row(number, 0, record)
"""
_READ_SQLITE = """
import duckdb, pyarrow, sqlite3
cursor, parts = sqlite3.connect(source).execute("SELECT * FROM orders"), []
while records := cursor.fetchmany(5_000):
    parts.append(pyarrow.table(dict(zip(columns, zip(*records)))))
table = pyarrow.concat_tables(parts, promote_options="permissive")
typed = ", ".join(f"CAST({name} AS {type}) AS {name}" for name, type in columns.items())
duckdb.connect().execute(f"COPY (SELECT {typed} FROM \\"table\\") TO '{target}'")
"""
_WRITE_SQLITE = """
import duckdb, sqlite3
texts = ", ".join(f"CAST({name} AS VARCHAR) AS {name}" for name in ("day", "price", "rebate"))
result = duckdb.connect().execute(f"SELECT * REPLACE ({texts}) FROM '{source}'")
with sqlite3.connect(target) as file:
    file.execute(f"CREATE TABLE result ({', '.join(columns)})")
    while records := result.fetchmany(5_000):
        file.executemany(f"INSERT INTO result VALUES ({', '.join('?' * len(columns))})", records)
"""
_LOAD = "import subprocess\nsubprocess.run(client, check=True)"
_DUMP = "import subprocess\nsubprocess.run(client, check=True, stdout=open(target, 'wb'))"
_READ_MARIADB = """
import duckdb, subprocess
subprocess.run(client, check=True, stdout=open(f"{target}.tsv", "wb"))
options = f"auto_detect=false, header=true, delim='\\t', quote='', nullstr='NULL', columns={columns}"
duckdb.connect().execute(f"COPY (FROM read_csv('{target}.tsv', {options})) TO '{target}'")
"""
_READ_API = """
import duckdb, json, pyarrow, urllib.request
records = []
for page in range(1, rows):
    if not (found := json.load(urllib.request.urlopen(f"{api}/products?rows={rows}&page={page}"))):
        break
    records += found
listed = pyarrow.Table.from_pylist(records)
duckdb.connect().execute(f"COPY (FROM listed) TO '{target}'")
"""
_READ_INLINE = """
import duckdb, json, pyarrow
listed = pyarrow.Table.from_pylist(json.load(open(source)))
duckdb.connect().execute(f"COPY (FROM listed) TO '{target}'")
"""
_GENERATED = [
    {"name": "id", "generator": "sequence"},
    {"name": "units", "generator": "integer", "min": 1, "max": 8},
    {"name": "price", "generator": "decimal", "min": 1, "max": 400},
    {"name": "day", "generator": "date", "min": "2023-01-01", "max": "2024-12-31"},
    {"name": "state", "generator": "choice", "values": ["new", "sent", "void"]},
]
_GENERATE = """
db.execute(f'''CREATE VIEW made AS SELECT n + 1 AS id, 1 + CAST(hash(n, 1) % 8 AS BIGINT) AS units,
    CAST(100 + hash(n, 2) % 39901 AS DECIMAL(12,0)) * 0.01 AS price,
    DATE '2023-01-01' + CAST(hash(n, 3) % 731 AS INTEGER) AS day,
    ['new', 'sent', 'void'][1 + CAST(hash(n, 4) % 3 AS INTEGER)] AS state FROM range({rows}) AS numbers(n)''')
"""


def _listing(file: Path, rows: int) -> Settings:
    return {"type": "rest_api", "url": "{{api}}/products", "query": {"rows": str(rows)}, "paging": "page"}


CASES = [
    Case("source.csv", source="csv"),
    Case("source.ndjson", source="ndjson"),
    Case("source.ndjson.floats", data="measurements", source="ndjson"),
    Case("source.json", source="json"),
    Case("source.parquet"),
    Case("source.excel", source="excel", program=_READ_EXCEL, rows=100_000),
    Case("source.database.postgres", source="postgres", target="csv", program=_DUMP),
    Case("source.database.mariadb", source="mariadb", program=_READ_MARIADB),
    Case("source.database.sqlite", source="sqlite", program=_READ_SQLITE),
    Case("source.rest_api", data="products", reads=_listing, program=_READ_API, rows=200_000),
    Case(
        "source.rows",
        data="products",
        source="json",
        reads=lambda file, rows: {"type": "rows", "rows": json.loads(file.read_text())},
        program=_READ_INLINE,
        rows=20_000,
    ),
    Case(
        "source.generated",
        reads=lambda file, rows: {"type": "generated", "size": rows, "columns": _GENERATED},
        work=_GENERATE,
        query="FROM made",
        by_chance=True,
    ),
    Case("source.table", reads=lambda file, rows: {"type": "table", "table": "orders"}, others=["orders"]),
    *(Case(f"target.{form}", target=form) for form in ("csv", "ndjson", "json", "parquet")),
    Case("target.excel", target="excel", program=_WRITE_EXCEL, rows=50_000),
    Case("target.database.postgres", source="csv", target="postgres", program=_LOAD),
    Case("target.database.postgres_keyed", source="csv", target="postgres", keyed=True, program=_LOAD),
    Case("target.database.mariadb", source="csv", target="mariadb", keyed=True, program=_LOAD),
    Case("target.database.sqlite", target="sqlite", program=_WRITE_SQLITE),
]
