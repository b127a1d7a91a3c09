"""The data and the job that most benchmarks use: shop orders, made up from their row numbers."""

from pathlib import Path
from typing import Any

import duckdb

COLUMNS = {
    "id": "BIGINT",
    "day": "DATE",
    "given_name": "VARCHAR",
    "family_name": "VARCHAR",
    "email": "VARCHAR",
    "region": "VARCHAR",
    "postcode": "VARCHAR",
    "article": "VARCHAR",
    "price": "DECIMAL(18,2)",
    "units": "BIGINT",
    "rebate": "DECIMAL(18,2)",
    "state": "VARCHAR",
}
STEPS: list[dict[str, Any]] = [
    {"type": "calculated_column", "column": "net", "formula": "round(price * units * (1 - coalesce(rebate, 0)), 2)"},
    {"type": "filter", "condition": "state <> 'void' AND net >= 40"},
    {"type": "calculated_column", "column": "buyer", "formula": "upper(family_name) || ', ' || given_name"},
    {"type": "calculated_column", "column": "host", "formula": "regexp_extract(lower(email), '@(.+)$', 1)"},
    {"type": "calculated_column", "column": "period", "formula": "date_format(day, 'yyyy-MM')"},
    {"type": "select_columns", "columns": ["id", "buyer", "host", "period", "postcode", "article", "net"]},
]
QUERY = """
    SELECT id, upper(family_name) || ', ' || given_name AS buyer, regexp_extract(lower(email), '@(.+)$', 1) AS host,
           strftime(day, '%Y-%m') AS period, postcode, article, net
    FROM (SELECT *, round(price * units * (1 - coalesce(rebate, 0)), 2) AS net FROM given)
    WHERE state <> 'void' AND net >= 40"""


def made_up(rows: int) -> str:
    def pick(salt: int, *values: str | None) -> str:
        listed = ", ".join("NULL" if value is None else f"'{value}'" for value in values)
        return f"[{listed}][1 + CAST(hash(n, {salt}) % {len(values)} AS INTEGER)]"

    return f"""SELECT
        n + 1 AS id,
        DATE '2023-01-01' + CAST(hash(n, 1) % 900 AS INTEGER) AS day,
        {pick(2, "Zoë", "Ravi", "Mei", "Tomás", "Ada", "Yusuf", "Nils")} AS given_name,
        {pick(3, "Okafor", "Lindström", "Chen", "Peña", "Novak", "Haddad", "Baker")} AS family_name,
        'Buyer' || hash(n, 4) % 900000 || '@Shop' || hash(n, 5) % 40 || '.example' AS email,
        {pick(6, "north", "south", "east", "west")} AS region,
        lpad(CAST(hash(n, 7) % 99999 AS VARCHAR), 5, '0') AS postcode,
        {pick(8, "Ladle", "Pan, iron", 'Lid 12"', "Whisk", "Stock cube", "Sieve")} AS article,
        CAST(hash(n, 9) % 40000 + 99 AS DECIMAL(12,0)) * 0.01 AS price,
        CAST(1 + hash(n, 10) % 8 AS BIGINT) AS units,
        CAST({pick(11, None, None, "0.03", "0.15")} AS DECIMAL(18,2)) AS rebate,
        {pick(12, "sent", "sent", "sent", "sent", "sent", "new", "new", "void")} AS state
        FROM range({rows}) AS numbers(n)"""


def write(path: Path, rows: int) -> Path:
    duckdb.execute(f"COPY ({made_up(rows)}) TO '{path}'")
    return path


def scan(path: Path) -> str:
    """How a programmer who knows the types would read the file."""
    return f"""read_csv('{path}', auto_detect=false, header=true, quote='"', escape='"', columns={COLUMNS})"""


def by_hand(source: Path, target: Path) -> str:
    """`STEPS` as one query."""
    return f"COPY (WITH given AS (FROM {scan(source)}) {QUERY}) TO '{target}'"
