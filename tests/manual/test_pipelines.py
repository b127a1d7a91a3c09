"""Pipelines, and parts of them, do what their pages say."""

import json
import re
import sqlite3
import zipfile
from contextlib import closing
from datetime import date
from decimal import Decimal

import pytest
from python_calamine import CalamineWorkbook

from tests.kitchen import calc, keep
from tests.manual.blocks import SHOWN_STEPS, parsed, runs
from tests.manual.terminal import shell
from transformers.environment import Folder
from transformers.running.run import run


def sql(file, script, query="SELECT 1"):
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(script)
        return connection.execute(query).fetchall()


def cookbook(columns, mappings):
    return {"type": "cookbook", "columns": [{"name": name} for name in columns], "recipes": [{"mappings": mappings}]}


@pytest.mark.parametrize(("step", "rows"), SHOWN_STEPS, ids=[str(step) for step, _rows in SHOWN_STEPS])
def test_a_step_gives_the_rows_that_are_shown(kitchen, step, rows):
    titles_and_rows = re.split(r"(?:\A|\n(?=#))# (.+)\n", rows.text)[1:]
    tables = dict(zip(titles_and_rows[::2], titles_and_rows[1::2], strict=True))
    given, result, steps = tables.pop("given"), tables.pop("result"), parsed(step.text)
    others = [kitchen.table(name, csv) for name, csv in tables.items()]
    assert kitchen.csv(given, *(steps if isinstance(steps, list) else [steps]), others=others) == result


@runs("pipeline-file", pipeline="name: Orders", source="type: table")
def test_the_pipeline_file(kitchen, pipeline, source):
    kitchen.write("customers.csv", "id,name\n7,Ida\n")
    kitchen.write("orders.csv", "customer_id,zip,price,quantity\n7,10115,19.99,3\n7,10115,49.99,1\n")
    document = parsed(pipeline)
    document["tables"].insert(0, {"name": "copy", "target": {"type": "ndjson", "path": "copy.ndjson"}} | parsed(source))
    run(document, Folder(kitchen.folder))
    order = {"customer_id": 7, "zip": "10115", "price": Decimal("19.99"), "quantity": 3}
    assert kitchen.read("out.ndjson") == [order | {"total": Decimal("59.97"), "name": "Ida"}]
    assert kitchen.read("copy.ndjson") == kitchen.read("out.ndjson")


@runs("pipeline-file", report='"status"')
def test_the_report(kitchen, report):
    rows = "n\n" + "1\n" * 640 + "-1\n" * 358 + "0\n" * 2
    kitchen.write("p.json", json.dumps(kitchen.document(rows, keep("1 / n > 0", on_error="reject"), name="orders")))
    shell("stockpot run p.json --report report.json", kitchen.folder)
    assert json.loads((kitchen.folder / "report.json").read_text()) == json.loads(report)


@runs("types", message="Division by zero")
def test_the_message_of_a_failing_row(kitchen, message):
    rows, steps = "amount,units\n" + "7,1\n" * 4 + "7,0\n", [keep("true"), calc("s", "amount / units", name="Share")]
    assert kitchen.failure(rows, *steps, name="orders") == message.strip()


@runs("files", ends="sales-*.csv")
def test_from_csv_files_to_a_workbook(kitchen, ends):
    kitchen.write("sales-10.csv", "zip,day\n-,03/04/2024\n")
    kitchen.write("sales-2.csv", "day,ZIP\n01/02/2024,10115\n")
    kitchen.run(**parsed(ends))
    sheet = CalamineWorkbook.from_path(kitchen.folder / "sales.xlsx").get_sheet_by_name(
        "Sales", load_merged_cells=False
    )
    assert sheet.to_python() == [["day", "ZIP"], [date(2024, 2, 1), "10115"], [date(2024, 4, 3), ""]]


@runs("json-and-parquet", feed="feed.json", rows="type: rows")
def test_json_sources(kitchen, feed, rows):
    kitchen.write("feed.json", '{"data": {"items": [{"ordered": "2024-02-28"}], "others": [{"a": 1}]}}')
    assert kitchen.csv(None, calc("ordered", "ordered + 2"), **parsed(feed)) == "ordered\n2024-03-01\n"
    assert kitchen.csv(**parsed(rows)) == "country,rate\nDE,0.19\nFR,0.20\n"


@runs("databases", pipeline="archive.sqlite")
def test_a_query_into_an_archive(kitchen, monkeypatch, pipeline):
    shop = kitchen.folder / "shop.db"
    sql(
        shop,
        "CREATE TABLE orders (id INTEGER, day DATE); INSERT INTO orders VALUES (1, '2023-12-31'), (2, '2024-01-01')",
    )
    monkeypatch.setenv("STOCKPOT_CONNECTION_SHOP", f"sqlite:///{shop}")
    for _twice in range(2):
        run(parsed(pipeline), Folder(kitchen.folder))
    assert sql(kitchen.folder / "archive.sqlite", "", "SELECT * FROM orders") == [(2, "2024-01-01")]


@runs("running", ends="watermark:")
def test_an_incremental_load(kitchen, monkeypatch, ends):
    for name in ("shop", "warehouse"):
        monkeypatch.setenv(f"STOCKPOT_CONNECTION_{name.upper()}", f"sqlite:///{kitchen.folder / name}")
    orders = "CREATE TABLE orders (id INTEGER PRIMARY KEY, updated_at INTEGER); INSERT INTO orders VALUES "
    sql(kitchen.folder / "shop", orders + "(1, 20), (2, 30)")
    sql(kitchen.folder / "warehouse", orders + "(1, 10)")
    kitchen.run(**parsed(ends))
    assert sql(kitchen.folder / "warehouse", "", "SELECT * FROM orders") == [(1, 20), (2, 30)]


@runs("cookbooks", mapping="key:")
def test_a_mapping_with_a_key(kitchen, mapping):
    countries = kitchen.table("countries", "code,name\nDE,Germany\nFR,France\n")
    assert kitchen.rows("country_code\nFR\n", cookbook(["country"], parsed(mapping)), others=[countries]) == [
        ("France",)
    ]


@runs("cookbooks", mappings="new_id")
def test_new_ids_agree_between_tables(kitchen, mappings):
    user, order = parsed(mappings)
    old = kitchen.table("old customers", "customer_no\nK7\nK3\n")
    users = {
        "name": "users",
        "source": {"type": "table", "table": "old customers"},
        "steps": [cookbook(["id"], [user])],
    }
    users["target"] = {"type": "ndjson", "path": "users.ndjson"}
    assert kitchen.rows("customer\nK3\nK7\n", cookbook(["user_id"], [order]), others=[old, users]) == [(1001,), (1000,)]
    assert kitchen.read("users.ndjson") == [{"id": 1000}, {"id": 1001}]


@runs("commands", step="type: command", program="import json")
def test_a_command_from_a_bundle(kitchen, step, program):
    with zipfile.ZipFile(kitchen.folder / "scoring.zip", "w") as bundle:
        bundle.writestr("score.py", program)
    assert kitchen.csv("name\nLadle\n", *parsed(step)) == "name,score\nLadle,1.25\n"


@runs("scripts", code="range(100)")
def test_a_script_as_the_input(kitchen, code):
    step = {"type": "script", "engine": "python", "code": code, "columns": [{"name": "n", "type": "integer"}]}
    assert kitchen.rows(None, step, source=None) == [(n,) for n in range(100)]


@runs("trying-things-out", pipeline="type: generated")
def test_generated_rows(kitchen, pipeline):
    kitchen.write("p.yaml", pipeline)
    printed = [json.loads(line) for line in shell("stockpot run p.yaml", kitchen.folder).splitlines()]
    assert [row["id"] for row in printed] == [1, 2, 3]
    assert all(re.fullmatch(r"[A-Z]{2}-\d{4}", row["article"]) and row["day"][:4] == "2024" for row in printed)


@runs("pipeline-tests", pipeline="Halves round up", answers="answers:")
def test_a_pipelines_own_tests(kitchen, pipeline, answers):
    call = {"type": "rest_api", "server": "https://shop.invalid", "path": "/products/${product}", "on_error": "reject"}
    call["columns"] = [{"name": "stock", "type": "integer", "path": "$.stock"}]
    test = {
        "name": "Stock",
        "given": [{"product": "lamp"}, {"product": "sofa"}],
        "expect": [{"stock": 4}],
        "rejected": 1,
    }
    kitchen.write("orders.csv", "total,quantity\n1.00,1\n")
    kitchen.write("orders.yaml", pipeline)
    kitchen.write("stock.json", json.dumps(kitchen.document("product\npan\n", call, tests=[test | parsed(answers)])))
    assert "3 passed" in shell("stockpot test orders.yaml stock.json 2>&1", kitchen.folder)
