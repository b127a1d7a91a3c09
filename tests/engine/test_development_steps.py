import ipaddress
import json
import re
import uuid
from collections import Counter
from decimal import Decimal

import pytest

from tests.kitchen import keep
from transformers.environment import Folder
from transformers.generating.generators import GENERATORS, literal_pattern
from transformers.problems import Cancelled
from transformers.running.run import run
from transformers.running.watch import Observer


class Listener(Observer):
    def __init__(self):
        self.lines = []

    def show(self, lines):
        self.lines += lines


def printed(kitchen, csv, *steps):
    run(kitchen.document(csv, *steps), Folder(kitchen.folder), observer=(listener := Listener()))
    return listener.lines


def test_stdout_prints_exact_json_for_the_rows_that_reach_it(kitchen):
    csv = 'id,price,"a ""b"\n1,0.10,\n2,5.00,x\n3,1.50,Größe\n'
    steps = keep("id <> 2"), {"type": "stdout"}, {"type": "stdout", "limit": 1, "skip_nulls": True, "without": ["id"]}
    assert printed(kitchen, csv, *steps) == [
        '{"id":1,"price":0.10,"a \\"b":null}',
        '{"id":3,"price":1.50,"a \\"b":"Größe"}',
        '{"price":0.10}',
    ]
    assert [row["id"] for row in kitchen.read("out.ndjson")] == [1, 3]


def test_stdouts_limit_spans_batches_and_drops_no_row(kitchen):
    lines = printed(kitchen, "n\n" + "".join(f"{n}\n" for n in range(70_000)), {"type": "stdout", "limit": 40_000})
    assert lines == [f'{{"n":{n}}}' for n in range(40_000)]
    assert len(kitchen.read("out.ndjson")) == 70_000


def test_a_long_delay_can_be_cancelled(kitchen):
    class Impatient(Listener):
        def cancelled(self):
            return bool(self.lines)

    document = kitchen.document("a\n1\n", {"type": "stdout"}, {"type": "delay", "ms": 3_600_000})
    with pytest.raises(Cancelled):
        run(document, Folder(kitchen.folder), observer=Impatient())


def source(*columns, **more):
    return {"type": "generated", "size": 300, "columns": list(columns), **more}


def values(kitchen, generator, **settings):
    return [row["x"] for row in kitchen.records(source=source({"name": "x", "generator": generator, **settings}))]


def test_generated_values_depend_on_the_seed_alone(kitchen):
    columns = [{"name": name, "generator": name} for name in GENERATORS if name not in ("choice", "pattern")]
    first = kitchen.records(source=source(*columns))
    assert kitchen.records(source=source(*columns[::-1], size=400))[:300] == first
    assert kitchen.records(source=source(*columns, seed=2)) != first
    assert [row["sequence"] for row in first] == list(range(1, 301))
    assert {uuid.UUID(row["uuid"]).version for row in first} == {4}
    assert len({ipaddress.ip_address(row[name]) for row in first for name in ("ipv4", "ipv6")}) == 600


@pytest.mark.parametrize(
    ("generator", "settings", "expected"),
    [
        ("integer", {"min": -1, "max": 1}, {-1, 0, 1}),
        ("integer", {"min": 2**63 - 2, "max": 2**63 - 1}, {2**63 - 2, 2**63 - 1}),
        ("decimal", {"min": Decimal("0.09"), "max": Decimal("0.1")}, {Decimal("0.09"), Decimal("0.10")}),
        ("date", {"min": "2024-02-28", "max": "2024-02-29"}, {"2024-02-28", "2024-02-29"}),
        ("instant", {"min": "2024-01-01T01:00+01:00", "max": "2024-01-01"}, {"2024-01-01T00:00:00Z"}),
        ("choice", {"values": ["it's", 1, None]}, {"it's", 1, None}),
        ("choice", {"values": ["007"], "null_percent": 50}, {"007", None}),
        ("pattern", {"pattern": literal_pattern("#\\'") + "#"}, {f"#\\'{digit}" for digit in range(10)}),
    ],
)
def test_a_generator_makes_all_of_its_range_and_nothing_else(kitchen, generator, settings, expected):
    assert set(values(kitchen, generator, **settings)) == expected


def test_columns_are_independent(kitchen):
    rows = kitchen.rows(source=source(*({"name": name, "generator": "boolean"} for name in "ab"), size=4000))
    assert sorted(count // 100 for count in Counter(rows).values()) in [[9] * n + [10] * (4 - n) for n in range(4)]


def test_faulty_generators_are_all_named(kitchen):
    columns = [
        {"name": "a", "generator": "integer", "min": 5, "max": 4},
        {"name": "b", "generator": "date", "min": "soon"},
        {"name": "c", "generator": "decimal", "max": Decimal("0.001")},
        {"name": "d", "generator": "uuid", "min": 1},
        {"name": "e", "generator": "choice"},
        {"name": "f", "generator": "integer", "max": 10**30},
    ]
    places = [re.search(r"columns\.[\w.]+", each)[0] for each in kitchen.problems(source=source(*columns))]
    assert places == [f"columns.{each}" for each in ("1.max", "2.min", "3.max", "4.min", "5.values", "6.max")]


def test_a_table_without_columns_prints_empty_records(kitchen):
    document = kitchen.document(None, {"type": "stdout", "skip_nulls": True}, source=None, target=None)
    run(document, Folder(kitchen.folder), observer=(listener := Listener()))
    assert list(map(json.loads, listener.lines)) == [{}]
