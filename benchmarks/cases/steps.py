"""The steps that become SQL. They go from Parquet to Parquet, so that parsing does not hide what a step costs.

Each query gives the same rows in the same order.
"""

from typing import Any

from .. import orders
from .case import Case, Settings

_NUMBERED = "(SELECT *, row_number() OVER () AS n FROM given)"
_ARTICLES = {"Ladle": "tool", "Whisk": "tool", "Sieve": "tool"}
_REGIONS = ["north", "south", "east", "west"]
_PER_REGION = ", ".join(f"sum(price) FILTER (region = '{region}') AS {region}" for region in _REGIONS)
_TOTALS = {"sales": "sum(price * units)", "n": "count(*)", "latest": "max(day)"}
# The report tells how many rows a step dropped, so a query that could stop early counts the rest.
_COUNT = "db.execute('SELECT count(*) FROM given').fetchall()"


def step(name: str, settings: Settings, query: str, **more: Any) -> Case:
    return Case(f"step.{name}", [{"type": name.partition(".")[0], **settings}], query, **more)


def _formulas(name: str, **pairs: tuple[str, str]) -> Case:
    """Each column's formula, and its SQL."""
    steps = [{"type": "calculated_column", "column": column, "formula": pair[0]} for column, pair in pairs.items()]
    items = ", ".join(f"{pair[1]} AS {column}" for column, pair in pairs.items())
    kept = {"type": "select_columns", "columns": ["id", *pairs]}
    return Case(f"step.calculated_column.{name}", [*steps, kept], f"SELECT id, {items} FROM given")


def _mapping(sources: str, target: str, *chain: Settings, **more: Any) -> Settings:
    return {"sources": sources.split(), "targets": [target], "transformers": list(chain), **more}


_MAPPINGS = [
    *(_mapping(name, name) for name in ("id", "postcode", "article", "state")),
    _mapping(
        "price units rebate",
        "net",
        {"type": "formula", "formula": "value1 * value2 * (1 - value3)"},
        {"type": "round", "places": 2},
        atomic=[{"source": "rebate", "type": "default", "value": 0}],
    ),
    _mapping(
        "family_name given_name",
        "buyer",
        {"type": "join", "separator": ", "},
        atomic=[{"source": "family_name", "type": "letter_case", "to": "upper"}],
    ),
    _mapping("email", "host", {"type": "letter_case", "to": "lower"}, {"type": "extract", "pattern": "@(.+)$"}),
    _mapping("day", "period", {"type": "format_date", "format": "yyyy-MM"}),
]
_TYPES = {"id": "integer", "net": "decimal"}
_COOKBOOK = {
    "type": "cookbook",
    "columns": [{"name": name, "type": _TYPES.get(name, "text")} for each in _MAPPINGS for name in each["targets"]],
    "recipes": [{"mappings": _MAPPINGS}],
}

CASES = [
    step("noop", {}, "FROM given"),
    step("drop_columns", {"columns": ["state"]}, "SELECT * EXCLUDE state FROM given"),
    step("select_columns", {"columns": ["email", "id"]}, "SELECT email, id FROM given"),
    step("rename_columns", {"columns": {"units": "quantity"}}, "SELECT * RENAME (units AS quantity) FROM given"),
    step("filter", {"condition": "state <> 'void' AND price > 99"}, "FROM given WHERE state <> 'void' AND price > 99"),
    _formulas(
        "numbers",
        net=("round(price * units * (1 - coalesce(rebate, 0)), 2)",) * 2,
        share=("round(price / units, 2)", "CAST(round(decimal_division(price, units), 2) AS DECIMAL(18,2))"),
        code=("id * 7 % 1000 + units",) * 2,
    ),
    _formulas(
        "text",
        buyer=("upper(family_name) || ', ' || given_name",) * 2,
        area=("left(postcode, 2)",) * 2,
        host=("regexp_extract(lower(email), '@(.+)$', 1)",) * 2,
        plain=("replace(trim(article), ',', '')",) * 2,
    ),
    _formulas(
        "dates",
        period=("date_format(day, 'yyyy-MM')", "strftime(day, '%Y-%m')"),
        due=("day + 30",) * 2,
        fiscal=("year(day)",) * 2,
    ),
    Case("step.cookbook", [_COOKBOOK, orders.STEPS[1], orders.STEPS[-1]], orders.QUERY),
    step(
        "sort",
        {"by": [{"column": "postcode", "descending": True}]},
        f"SELECT * EXCLUDE n FROM {_NUMBERED} ORDER BY postcode DESC, n",
    ),
    step("row_number", {"column": "n"}, f"FROM {_NUMBERED}"),
    step(
        "join",
        {"table": "towns", "keys": {"postcode": "code"}},
        f"SELECT * EXCLUDE (n, code) FROM {_NUMBERED} LEFT JOIN towns ON postcode = code ORDER BY n",
        others=["towns"],
    ),
    step(
        "aggregate",
        {"group_by": ["postcode"], "columns": _TOTALS},
        f"SELECT postcode, {', '.join(f'{each} AS {name}' for name, each in _TOTALS.items())} "
        f"FROM {_NUMBERED} AS numbered GROUP BY postcode ORDER BY min(numbered.n)",
    ),
    step(
        "pivot",
        {"group_by": ["day"], "column": "region", "values": _REGIONS, "formula": "sum(price)"},
        f"SELECT day, {_PER_REGION} FROM {_NUMBERED} GROUP BY day ORDER BY min(n)",
    ),
    step(
        "remove_duplicates",
        {"columns": ["email"]},
        f"SELECT * EXCLUDE n FROM {_NUMBERED} WHERE n IN (SELECT min(n) FROM {_NUMBERED} GROUP BY email) ORDER BY n",
    ),
    step(
        "check",
        {"rules": [{"column": "id", "unique": True}, {"column": "email", "pattern": ".+@.+"}]},
        "FROM given WHERE CASE WHEN regexp_full_match(email, '.+@.+') THEN true ELSE error('pattern') END",
        work="assert db.execute('SELECT count(id) = count(DISTINCT id) FROM given').fetchall() == [(True,)]",
    ),
    step("union", {"table": "towns"}, "FROM given UNION ALL BY NAME FROM towns", others=["towns"]),
    step(
        "fill_down",
        {"columns": ["rebate"]},
        "SELECT * REPLACE (last_value(rebate IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING) AS rebate) FROM given",
    ),
    step(
        "unpivot",
        {"columns": ["price", "rebate"]},
        "SELECT * EXCLUDE (price, rebate), unnest(['price', 'rebate']) AS name, unnest([price, rebate]) AS value "
        "FROM given",
    ),
    step(
        "split_column",
        {"column": "email", "separator": "@", "into": ["account", "host"]},
        "SELECT id, day, given_name, family_name, split_part(email, '@', 1) AS account, "
        "split_part(email, '@', 2) AS host, region, postcode, article, price, units, rebate, state FROM given",
    ),
    step(
        "replace_values",
        {"column": "article", "values": _ARTICLES},
        f"SELECT * REPLACE (CASE WHEN article IN {tuple(_ARTICLES)} THEN 'tool' ELSE article END AS article) "
        "FROM given",
    ),
    step(
        "change_type",
        {"column": "postcode", "to": "integer"},
        "SELECT * REPLACE (CAST(postcode AS BIGINT) AS postcode) FROM given",
    ),
    step(
        "flatten_json",
        {"column": "item", "columns": [{"name": "name"}, {"name": "price", "type": "decimal", "scale": 2}]},
        "SELECT id, item ->> 'name' AS name, CAST(item ->> 'price' AS DECIMAL(18,2)) AS price, tags FROM given",
        data="items",
    ),
    step(
        "explode_json",
        {"column": "tags", "to": "text"},
        "SELECT id, item, unnest(tags ->> '$[*]') AS tags FROM given",
        data="items",
    ),
    step("limit", {"rows": 1000}, "FROM given LIMIT 1000", work=_COUNT),
    step(
        "sample",
        {"rows": 1000},
        f"SELECT * EXCLUDE n FROM (FROM {_NUMBERED} ORDER BY hash(n) LIMIT 1000) ORDER BY n",
        by_chance=True,
    ),
]
