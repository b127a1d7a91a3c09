"""Each value transformer alone in a cookbook, from Parquet to a Parquet file of the id and its result."""

from dataclasses import replace
from typing import Any

from .case import Case, Settings

_THREADS = """
import collections, pyarrow
def code(count):
    digits = ""
    while count or not digits:
        count, last = divmod(count, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[last] + digits
    return str(len(digits) - 1) + digits
table = db.sql("SELECT id, topic, parent FROM given").to_arrow_table()
threads, children, codes = {}, collections.Counter(), []
for id, topic, parent in zip(*(column.to_pylist() for column in table.columns)):
    before = children[topic, parent]
    children[topic, parent] += 1
    threads[topic, id] = f"{threads[topic, parent]}.{code(before)}" if parent else code(before + 1)
    codes.append(threads[topic, id] + "/")
made = pyarrow.table({"id": table["id"], "result": codes})
"""
_FIRST_SEEN = """SELECT id, new AS result FROM given JOIN (
    SELECT postcode, row_number() OVER (ORDER BY min(n)) AS new
    FROM (SELECT postcode, row_number() OVER () AS n FROM given) GROUP BY postcode) USING (postcode) ORDER BY id"""


def _value(name: str, sources: str, settings: Settings, sql: str, *then: Settings, **more: Any) -> Case:
    chain = [{"type": name.partition(".")[0], **settings}, *then]
    mappings = [
        {"sources": ["id"], "targets": ["id"]},
        {"sources": sources.split(), "targets": ["result"], "transformers": chain},
    ]
    recipes = [{"mode": "all_to_all", "mappings": mappings}]
    cookbook = {"type": "cookbook", "columns": [{"name": "id"}, {"name": "result"}], "recipes": recipes}
    return Case(f"value.{name}", [cookbook], f"SELECT id, {sql} AS result FROM given", data="assorted", **more)


CASES = [
    _value("condition", "units", {"if": "value > 4", "then": "value * 2"}, "if(units > 4, units * 2, units)"),
    _value("constant", "", {"value": "2024-01-31", "as": "date"}, "DATE '2024-01-31'"),
    _value(
        "convert.date", "spelled_day", {"to": "date", "format": "dd/MM/yyyy"}, "strptime(spelled_day, '%d/%m/%Y')::DATE"
    ),
    _value(
        "convert.decimal",
        "spelled_price",
        {"to": "decimal", "format": "1.234,56", "scale": 2},
        "CAST(replace(replace(spelled_price, '.', ''), ',', '.') AS DECIMAL(18,2))",
    ),
    _value("counter", "", {"start": 41}, "row_number() OVER () + 40"),
    _value("date_part", "moment", {"to": "date"}, "CAST(moment AS DATE)"),
    _value("decode", "coded", {}, "decode(from_base64(coded))"),
    _value("default", "rebate", {"value": 0}, "coalesce(rebate, 0)"),
    _value("encode", "email", {}, "to_base64(encode(email))"),
    _value("extract", "email", {"pattern": "@(.+)"}, "regexp_extract(email, '@(.+)', 1)"),
    _value("format_date", "day", {"format": "d MMM yyyy"}, "strftime(day, '%-d %b %Y')"),
    _value("formula", "price units", {"formula": "value1 * value2"}, "price * units"),
    _value("hash", "email", {"method": "sha256"}, "sha256(email)"),
    _value("join", "given_name family_name", {"separator": " "}, "concat(given_name, ' ', family_name)"),
    _value("json_object", "article units", {"labels": ["name", "n"]}, "json_object('name', article, 'n', units)"),
    _value("largest.numbers", "id topic", {}, "CAST(greatest(id, topic) AS VARCHAR)"),
    _value("largest.text", "postcode topic", {}, "if(postcode::BIGINT >= topic, postcode, CAST(topic AS VARCHAR))"),
    _value("letter_case", "family_name", {"to": "upper"}, "upper(family_name)"),
    _value(
        "lookup",
        "state",
        {"values": {"new": "open", "sent": "closed"}},
        "CASE state WHEN 'new' THEN 'open' WHEN 'sent' THEN 'closed' ELSE state END",
    ),
    replace(_value("new_id", "postcode", {}, ""), query=_FIRST_SEEN),
    _value("nullify", "email", {}, "CAST(NULL AS VARCHAR)"),
    _value("pad", "id", {"length": 9}, "lpad(CAST(id AS VARCHAR), 9, '0')"),
    _value("parse_integer", "postcode", {}, "CAST(postcode AS BIGINT)"),
    _value("pick", "given_name family_name", {"positions": [-1]}, "family_name"),
    _value("replace", "email", {"search": "Shop", "with": "store"}, "replace(email, 'Shop', 'store')"),
    _value(
        "replace.regex",
        "email",
        {"search": r"(\w+)@(\w+)", "with": "$2/$1", "regex": True},
        r"regexp_replace(email, '(\w+)@(\w+)', '\2/\1', 'g')",
    ),
    _value("round", "price", {"places": 1}, "round(price, 1)"),
    _value(
        "split", "email", {"separator": "@"}, "trim(string_split(email, '@')[2])", {"type": "pick", "positions": [2]}
    ),
    _value("substring", "email", {"start": 6, "length": 4}, "substring(email, 6, 4)"),
    replace(_value("thread_code", "id topic parent", {}, "", work=_THREADS), query="FROM made"),
    _value(
        "time_offset",
        "stamp",
        {"offset": "+05:30"},
        "strftime(make_timestamp(epoch_us(CAST(stamp AS TIMESTAMPTZ))) + INTERVAL 330 MINUTE, "
        "'%Y-%m-%dT%H:%M:%S+05:30')",
    ),
    _value(
        "timestamp",
        "seconds",
        {"unit": "seconds", "zone": "Europe/Berlin"},
        "timezone('Europe/Berlin', to_timestamp(seconds))",
    ),
    _value("timestamp_unit", "seconds", {}, "seconds * 1000"),
    _value("to_json", "article units", {}, "json_array(article, units)"),
    _value("trim", "padded", {}, "trim(padded)"),
    _value("uuid", "", {}, "CAST(uuid() AS VARCHAR)", by_chance=True),
]
