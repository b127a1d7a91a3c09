"""Each example is run on a copy, and its result compared with one worked out in plain Python."""

import csv
import json
import runpy
import shutil
import statistics
import subprocess
import sys
from collections import defaultdict
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
NAMES = sorted(file.parent.name for file in EXAMPLES.glob("*/pipeline.yaml"))


@pytest.fixture
def run(tmp_path):
    def run(name):
        folder = shutil.copytree(EXAMPLES / name, tmp_path / name, ignore=shutil.ignore_patterns("out"))
        subprocess.run([sys.executable, "-m", "stockpot", "run", folder / "pipeline.yaml"], check=True)
        return folder

    return run


def records(path, encoding="utf-8", **dialect):
    lines = path.read_text(encoding).splitlines()
    if path.suffix == ".ndjson":
        return [json.loads(line, parse_float=Decimal) for line in lines]
    return list(csv.DictReader(lines, **dialect))


def rows(path):
    return [list(record.values()) for record in records(path)]


def cents(amount):
    return Decimal(amount).quantize(Decimal("0.01"), ROUND_HALF_UP)


def live_orders(folder):
    return [
        order
        | {"total": cents(Decimal(order["price"]) * int(order["quantity"]) * (1 - Decimal(order["discount"] or 0)))}
        for order in records(folder / "orders.csv")
        if order["status"] != "cancelled"
    ]


@pytest.mark.parametrize("name", NAMES)
def test_an_example_starts_with_its_description_and_is_tested(name):
    assert (EXAMPLES / name / "pipeline.yaml").read_text("utf-8").startswith("# ")
    assert f"test_{name}" in globals()


def test_the_data_is_what_the_generator_writes(tmp_path):
    for name in NAMES:
        (tmp_path / name).mkdir()
    runpy.run_path(str(EXAMPLES / "make_data.py"))["main"](tmp_path)
    made = list(tmp_path.glob("*/*"))
    assert {file.parent.name for file in made} == set(NAMES)
    assert [file for file in made if file.read_bytes() != (EXAMPLES / file.relative_to(tmp_path)).read_bytes()] == []


def test_orders(run):
    folder = run("orders")
    shown = ["order_id", "day", "article", "quantity", "total"]
    expected = [[str(order[name]) for name in shown] for order in live_orders(folder) if order["total"] >= 50]
    assert rows(folder / "out/large_orders.csv") == expected


def test_sales_by_region(run):
    folder = run("sales_by_region")
    regions = {customer["id"]: customer["region"] for customer in records(folder / "customers.csv")}
    groups = defaultdict(list)
    for order in live_orders(folder):
        groups[regions.get(order["customer_id"], "Unknown")].append(order)
    expected = []
    for region, orders in groups.items():
        sales = sum(order["total"] for order in orders)
        unpaid = cents(sum(order["total"] for order in orders if order["status"] == "open"))
        customers = len({order["customer_id"] for order in orders})
        expected.append([region, len(orders), customers, sales, cents(sales / len(orders)), unpaid])
    expected.sort(key=lambda row: -row[3])
    assert rows(folder / "out/sales_by_region.csv") == [list(map(str, row)) for row in expected]


def test_german_export(run):
    folder = run("german_export")
    lines = records(folder / "rechnungen.csv", "cp1252", delimiter=";")
    rejected = {reject["row"]: reject["step"] for reject in records(folder / "out/rejects.ndjson")}
    assert {lines[row - 1]["Rechnungs-Nr."]: step for row, step in rejected.items()} == {
        "RE-0017": "Read the dates",
        "RE-0058": "Read the amounts",
        "": "Check numbers and amounts",
        "RE-0131": "Check numbers and amounts",
        "RE-0170": "Yes and no",
    }
    expected, place = {}, ""
    for row, line in enumerate(lines, 1):
        place = line["Ort"] or place
        day, amount = "-".join(line["Datum"].split(".")[::-1]), line["Betrag"].replace(".", "").replace(",", ".")
        if row not in rejected:
            paid = str(line["Bezahlt"] in ("ja", "J")).lower()
            expected[line["Rechnungs-Nr."]] = [*place.split(" ", 1), line["Rechnungs-Nr."], day, amount, paid]
    assert rows(folder / "out/invoices.csv") == list(expected.values())


def test_sensor_readings(run):
    folder = run("sensor_readings")
    readings = [
        [record["day"], record["sensor"]["room"], reading["kind"], reading["value"]]
        for record in records(folder / "readings.ndjson")
        for reading in record["readings"]
    ]
    assert rows(folder / "out/readings.ndjson") == readings
    days = defaultdict(lambda: defaultdict(list))
    for day, room, kind, value in readings:
        days[day][room] += [value] * (kind == "temperature")
    assert records(folder / "out/temperatures.csv") == [
        {"day": day} | {room: str(cents(statistics.mean(values))) for room, values in rooms.items()}
        for day, rooms in days.items()
    ]


def test_sortedness(run):
    folder = run("sortedness")
    articles = [record["article"] for record in records(folder / "stock.csv")]
    rho = statistics.correlation(range(len(articles)), [sorted(articles).index(each) for each in articles])
    [result] = records(folder / "out/sortedness.csv")
    assert float(result["rho"]) == pytest.approx(rho, abs=1e-6)
