"""Each step from CSV to CSV, against a hand-written query that gives the same rows in the same order."""

import filecmp
import os
from pathlib import Path
from typing import Any

import duckdb

from . import orders
from .harness import compare, pipeline, sql

_NUMBERED = "(SELECT *, row_number() OVER () AS n FROM orders)"
_ARTICLES = {"Ladle": "tool", "Whisk": "tool", "Sieve": "tool"}
_REGIONS = ["north", "south", "east", "west"]
_PER_REGION = ", ".join(f"sum(price) FILTER (region = '{region}') AS {region}" for region in _REGIONS)
_TOTALS = {"sales": "sum(price * units)", "n": "count(*)", "latest": "max(day)"}

# The step's settings, and the query.
CASES: dict[str, tuple[dict[str, Any], str]] = {
    "drop_columns": ({"columns": ["state"]}, "SELECT * EXCLUDE state FROM orders"),  # what reading and writing cost
    "sort": (
        {"by": [{"column": "postcode", "descending": True}]},
        f"SELECT * EXCLUDE n FROM {_NUMBERED} ORDER BY postcode DESC, n",
    ),
    "row_number": ({"column": "n"}, f"FROM {_NUMBERED}"),
    "join": (
        {"table": "towns", "keys": {"postcode": "code"}},
        f"SELECT * EXCLUDE (n, code) FROM {_NUMBERED} LEFT JOIN towns ON postcode = code ORDER BY n",
    ),
    "aggregate": (
        {"group_by": ["postcode"], "columns": _TOTALS},
        f"SELECT postcode, {', '.join(f'{each} AS {name}' for name, each in _TOTALS.items())} "
        f"FROM {_NUMBERED} AS numbered GROUP BY postcode ORDER BY min(numbered.n)",
    ),
    "pivot": (
        {"group_by": ["day"], "column": "region", "values": _REGIONS, "formula": "sum(price)"},
        f"SELECT day, {_PER_REGION} FROM {_NUMBERED} GROUP BY day ORDER BY min(n)",
    ),
    "remove_duplicates": (
        {"columns": ["email"]},
        f"SELECT * EXCLUDE n FROM {_NUMBERED} QUALIFY n = min(n) OVER (PARTITION BY email) ORDER BY n",
    ),
    "check": (
        {"rules": [{"column": "id", "unique": True}, {"column": "email", "pattern": ".+@.+"}]},
        f"SELECT * EXCLUDE n FROM {_NUMBERED} WHERE regexp_full_match(email, '.+@.+') "
        "QUALIFY n = min(n) OVER (PARTITION BY id) ORDER BY n",
    ),
    "union": ({"table": "towns"}, "FROM orders UNION ALL BY NAME FROM towns"),
    "fill_down": (
        {"columns": ["rebate"]},
        "SELECT * REPLACE (last_value(rebate IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING) AS rebate) FROM orders",
    ),
    "unpivot": (
        {"columns": ["price", "rebate"]},
        "SELECT * EXCLUDE (price, rebate), unnest(['price', 'rebate']) AS name, unnest([price, rebate]) AS value "
        "FROM orders",
    ),
    "split_column": (
        {"column": "email", "separator": "@", "into": ["account", "host"]},
        "SELECT id, day, given_name, family_name, split_part(email, '@', 1) AS account, "
        "split_part(email, '@', 2) AS host, region, postcode, article, price, units, rebate, state FROM orders",
    ),
    "replace_values": (
        {"column": "article", "values": _ARTICLES},
        f"SELECT * REPLACE (CASE WHEN article IN {tuple(_ARTICLES)} THEN 'tool' ELSE article END AS article) "
        "FROM orders",
    ),
    "change_type": (
        {"column": "postcode", "to": "integer"},
        "SELECT * REPLACE (CAST(postcode AS BIGINT) AS postcode) FROM orders",
    ),
    "flatten_json": (
        {"column": "item", "columns": [{"name": "name"}, {"name": "price", "type": "decimal", "scale": 3}]},
        "SELECT id, item ->> 'name' AS name, CAST(item ->> 'price' AS DECIMAL(18,3)) AS price, tags FROM nested",
    ),
    "explode_json": (
        {"column": "tags", "to": "text"},
        "SELECT id, item, unnest(tags ->> '$[*]') AS tags FROM nested",
    ),
    # These two count the rows that they drop, which the queries do not, and the sample is another one.
    "limit": ({"rows": 1000}, "FROM orders LIMIT 1000"),
    "sample": ({"rows": 1000}, "FROM orders USING SAMPLE 1000"),
}


def measure(folder: Path, scale: float) -> None:
    """STEPS=join,sort in the environment measures only those."""
    rows = int(2_000_000 * scale)
    source, towns, nested = orders.write(folder / "orders.csv", rows), folder / "towns.csv", folder / "nested.ndjson"
    ours, theirs = folder / "ours.csv", folder / "theirs.csv"
    duckdb.execute(f"""
        COPY (SELECT printf('%05d', n) AS code, 'Town ' || n AS town FROM range(90000) AS numbers(n)) TO '{towns}';
        COPY (SELECT id, {{'name': article, 'price': price + 0.001}} AS item, [region, state] AS tags
              FROM {orders.scan(source)}) TO '{nested}' (FORMAT json)""")
    tables = (
        f"WITH orders AS (FROM {orders.scan(source)}), towns AS (FROM read_csv('{towns}', all_varchar=true)), "
        f"nested AS (FROM read_json('{nested}', columns={{id: 'BIGINT', item: 'JSON', tags: 'JSON'}}))"
    )
    for name in os.environ.get("STEPS", ",".join(CASES)).split(","):
        settings, query = CASES[name]
        file = nested if "json" in name else source
        table: dict[str, Any] = {"name": "result", "source": {"type": file.suffix[1:], "path": file.name}}
        table |= {"steps": [{"type": name, **settings}], "target": {"type": "csv", "path": ours.name}}
        others = [{"name": "towns", "source": {"type": "csv", "path": towns.name}}] * ("table" in settings)
        by_hand = sql(f"COPY ({tables} {query}) TO '{theirs}'")
        compare(f"{name}, {rows:,} rows", pipeline(folder, [*others, table]), by_hand)
        assert name == "sample" or filecmp.cmp(ours, theirs, shallow=False), "the results differ"
