"""Writes the examples' data files. Everything in them is made up, and the same on every run."""

import csv
import json
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from random import Random

ARTICLES = {
    "Stockpot, 8 l": "64.90",
    "Frying pan": "39.50",
    "Chef's knife": "54.00",
    "Ladle": "7.95",
    "Whisk": "5.49",
    "Sieve": "11.20",
    "Cutting board": "18.75",
}
TOWNS = {
    "Dresden": ("01067", "East"),
    "Leipzig": ("04109", "East"),
    "Hamburg": ("20095", "North"),
    "Lübeck": ("23552", "North"),
    "Köln": ("50667", "West"),
    "Frankfurt am Main": ("60311", "West"),
    "München": ("80331", "South"),
}
TRADES = ["Bistro", "Café", "Kantine", "Hotel", "Bäckerei", "Imbiss"]
PLACES = ["am Markt", "am Hafen", "im Park", "zur Mühle", "an der Brücke", "am Turm", "zur Linde"]
NEW_YEAR = date(2024, 1, 1)


def write_csv(path: Path, header: str, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(","), *rows])


def orders(random: Random) -> list[list[object]]:
    rows = []
    for number in range(300):
        article = random.choice(list(ARTICLES))
        day, customer = NEW_YEAR + timedelta(number * 365 // 300), f"C{random.randint(1, 44):03}"
        discount = random.choice(["", "", "", "0.05", "0.15"])
        status = random.choices(["paid", "open", "cancelled"], [7, 2, 1])[0]
        rows.append([1001 + number, day, customer, article, ARTICLES[article], random.randint(1, 6), discount, status])
    return rows


def customers(random: Random) -> list[list[object]]:
    """Two of those who order are missing."""
    names = random.sample([f"{trade} {place}" for trade in TRADES for place in PLACES], 42)
    towns = random.choices(list(TOWNS), k=len(names))
    return [[f"C{at + 1:03}", name, towns[at], TOWNS[towns[at]][1]] for at, name in enumerate(names)]


def german_export(random: Random) -> str:
    """The town is written only where it changes. Some lines are repeated, and some hold what was typed by mistake."""
    mistakes = {17: (2, "31.02.2024"), 58: (3, "auf Anfrage"), 90: (1, ""), 131: (3, "-20,00"), 170: (4, "?")}
    lines, number = ["Ort;Rechnungs-Nr.;Datum;Betrag;Bezahlt"], 0
    for town, (postcode, _region) in TOWNS.items():
        for line in range(30):
            number += 1
            amount = f"{Decimal(random.randint(900, 480_000)) / 100:,.2f}".translate(str.maketrans(",.", ".,"))
            day = NEW_YEAR + timedelta(random.randrange(366))
            paid = random.choice(["ja", "ja", "J", "nein", "N"])
            cells = ["" if line else f"{postcode} {town}", f"RE-{number:04}", f"{day:%d.%m.%Y}", amount, paid]
            if number in mistakes:
                cells[mistakes[number][0]] = mistakes[number][1]
            lines += [";".join(cells)] * (2 if number % 50 == 0 else 1)
    return "\r\n".join(lines) + "\r\n"


def sensor_readings(random: Random) -> Iterable[str]:
    for day in range(28):
        for room in ("Cold store", "Kitchen", "Pantry"):
            usual = {"Cold store": 4, "Kitchen": 23, "Pantry": 16}[room]
            readings = [
                {"kind": kind, "value": round(random.gauss(middle, spread), 1)}
                for kind, middle, spread in [("temperature", usual, 1.2), ("humidity", 55, 8)] * 2
            ]
            record = {"day": str(NEW_YEAR + timedelta(day)), "sensor": {"room": room, "floor": 0}, "readings": readings}
            yield json.dumps(record) + "\n"


def stock_list(random: Random) -> list[list[object]]:
    """Sorted once, after which new articles were added at the end."""
    codes = random.sample(range(10_000, 99_999), 250)
    return [[f"A-{code}", random.randint(0, 400)] for code in [*sorted(codes[:220]), *codes[220:]]]


def main(folder: Path) -> None:
    header = "order_id,day,customer_id,article,price,quantity,discount,status"
    write_csv(folder / "orders/orders.csv", header, orders(Random(1)))
    write_csv(folder / "sales_by_region/orders.csv", header, orders(Random(2)))
    write_csv(folder / "sales_by_region/customers.csv", "id,name,town,region", customers(Random(3)))
    (folder / "german_export/rechnungen.csv").write_bytes(german_export(Random(4)).encode("cp1252"))
    (folder / "sensor_readings/readings.ndjson").write_bytes("".join(sensor_readings(Random(5))).encode())
    write_csv(folder / "sortedness/stock.csv", "article,units", stock_list(Random(6)))


if __name__ == "__main__":
    main(Path(__file__).parent)
