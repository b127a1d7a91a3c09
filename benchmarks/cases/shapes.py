"""Whole jobs, and data of awkward shapes. A wide or long table has about as many bytes as 5 million orders."""

from typing import Any

from .. import orders
from .case import Case, Settings


def _calculated(column: str, formula: str) -> Settings:
    return {"type": "calculated_column", "column": column, "formula": formula}


def _hundred_steps() -> Case:
    """Each round of five builds on the one before. The formulas are also DuckDB's SQL."""
    formulas = {"score": "units", "amount": "price", "label": "region"}
    steps = [_calculated(*each) for each in formulas.items()]
    query = "(SELECT *, units AS score, price AS amount, region AS label FROM given)"
    for turn in range(19):
        formulas = {
            "score": f"(score * 31 + {turn}) % 1000003",
            "amount": f"round(amount * 0.99 + {turn}, 2)",
            "label": "right(label || left(state, 1), 8)",
            "units": "CASE WHEN score % 2 = 0 THEN units + 1 ELSE units END",
        }
        condition = f"score % 500 <> {turn}"
        steps += [*(_calculated(*each) for each in formulas.items()), {"type": "filter", "condition": condition}]
        formulas["amount"] = f"CAST({formulas['amount']} AS DECIMAL(12,2))"
        for column, formula in formulas.items():
            query = f"(SELECT * REPLACE ({formula} AS {column}) FROM {query})"
        # Without OFFSET the filter is pushed down with a copy of every formula below it.
        query = f"(FROM (FROM {query} OFFSET 0) WHERE {condition})"
    steps += [{"type": "drop_columns", "columns": ["email"]}, {"type": "rename_columns", "columns": {"day": "placed"}}]
    return Case("shape.100_steps", steps, f"SELECT * EXCLUDE email RENAME (day AS placed) FROM {query}")


def _rejected(name: str, steps: list[Settings], **more: Any) -> Case:
    failing = "(SELECT row_number() OVER () AS n, * FROM given) WHERE TRY_CAST(units AS BIGINT) IS NULL"
    return Case(
        f"shape.rejected.{name}",
        steps,
        "FROM (SELECT * REPLACE (TRY_CAST(units AS BIGINT) AS units) FROM given) WHERE units IS NOT NULL",
        rejects_query="SELECT 'units' AS step, n AS row, 'Not an integer.' AS reason, {'units': units} AS values, "
        f"struct_pack(*COLUMNS(* EXCLUDE n)) AS data FROM {failing}",
        data="spoiled",
        **more,
    )


_PINNED = {"type": "csv", "columns": {"units": "integer"}, "on_error": "reject"}
_NUMBERED = "(SELECT *, row_number() OVER () AS n FROM given)"
_ITS = ", ".join(f"orders.{name} AS its_{name}" for name in orders.COLUMNS if name != "id")

CASES = [
    Case("shape.orders", orders.STEPS, orders.QUERY, source="csv", target="csv"),
    Case(
        "shape.300_columns",
        [_calculated("total", "field_0 + field_3")],
        "SELECT *, field_0 + field_3 AS total FROM given",
        data="wide",
        source="csv",
        target="csv",
        rows=200_000,
    ),
    Case(
        "shape.long_text",
        [_calculated("size", "length(body)"), {"type": "filter", "condition": "body LIKE '%simmer 1%'"}],
        "SELECT *, length(body) AS size FROM given WHERE body LIKE '%simmer 1%'",
        data="essays",
        source="csv",
        target="csv",
        rows=100_000,
    ),
    Case(
        "shape.mostly_null",
        [_calculated("total", "price * units")],
        "SELECT *, price * units AS total FROM given",
        data="sparse",
        source="csv",
        target="csv",
    ),
    Case(
        "shape.high_cardinality",
        [{"type": "aggregate", "group_by": ["email"], "columns": {"orders": "count(*)", "sales": "sum(price)"}}],
        f"SELECT email, count(*) AS orders, sum(price) AS sales FROM {_NUMBERED} GROUP BY email ORDER BY min(n)",
    ),
    Case(
        "shape.nested_json",
        [{"type": "flatten_json", "column": "buyer", "keep": True, "columns": [{"name": "zip", "path": "$.home.zip"}]}],
        "SELECT id, buyer, buyer ->> '$.home.zip' AS zip, lines FROM given",
        data="nested",
        source="ndjson",
        target="ndjson",
    ),
    _hundred_steps(),
    _rejected("by_step", [{"type": "change_type", "column": "units", "to": "integer", "on_error": "reject"}]),
    _rejected("by_source", [], source="csv", reads=lambda file, rows: _PINNED | {"path": str(file)}),
    # Five million orders take about 900 MB in memory.
    Case(
        "spill.sort",
        [{"type": "sort", "by": [{"column": "email"}]}],
        f"SELECT * EXCLUDE n FROM {_NUMBERED} ORDER BY email, n",
        memory_limit="300MB",
    ),
    Case(
        "spill.join",
        [{"type": "join", "table": "orders", "keys": {"id": "id"}, "prefix": "its_"}],
        f"SELECT own.* EXCLUDE n, {_ITS} FROM {_NUMBERED} AS own LEFT JOIN orders USING (id) ORDER BY n",
        others=["orders"],
        memory_limit="300MB",
    ),
]
