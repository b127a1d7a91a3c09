"""The page on REST, against an API on loopback in place of the one that it names."""

from decimal import Decimal

from tests.manual.blocks import parsed, runs
from tests.manual.terminal import shell

NAMED = "https://api.example.com"


@runs("rest", step="type: rest_api\n  connection", connection="export STOCKPOT_CONNECTION")
def test_a_call_for_each_row(kitchen, api, monkeypatch, step, connection):
    exported = connection.replace(NAMED, api.url).replace("…", "sesame")
    monkeypatch.setenv(
        "STOCKPOT_CONNECTION_PRICING", shell(f"{exported}printenv STOCKPOT_CONNECTION_PRICING", kitchen.folder)
    )
    api.answer = lambda call: {"quote": {"cents": 1999}}
    [row] = kitchen.records("shop,currency,product,price\nEly,EUR,lamp,19.90\n", *parsed(step.replace(NAMED, api.url)))
    [call] = api.calls
    assert (call.method, call.target) == ("POST", "/v1/shops/Ely/quotes?currency=EUR")
    assert (call.json, call.headers["Authorization"]) == (
        {"product": "lamp", "price": Decimal("19.90")},
        "Bearer sesame",
    )
    assert (row["cents"], row["status"]) == (1999, 200)


@runs("rest", settings="rows: $.lines")
def test_a_row_for_each_entry(kitchen, api, settings):
    api.answer = lambda call: {"id": "A1", "lines": [{"price": 2.5}, {"price": 4}]}
    step = {"type": "rest_api", "server": api.url, "path": "/orders"} | parsed(settings)
    assert kitchen.csv("n\n1\n", step) == "n,order,price\n1,A1,2.5\n1,A1,4\n"


@runs("rest", source="paging: cursor")
def test_a_table_in_pages(kitchen, api, source):
    answers = {None: {"data": [{"id": 1}], "next_cursor": "x"}, "x": {"data": [{"id": 2}]}}
    api.answer = lambda call: answers[call.query.get("after")]
    assert kitchen.rows(parameters={"since": "May"}, **parsed(source.replace(NAMED, api.url))) == [(1,), (2,)]
    assert api.calls[-1].query == {"limit": "100", "since": "May", "after": "x"}


@runs("rest", recorded="recorded:")
def test_recorded_answers(kitchen, api, recorded):
    def step(name, **request):
        column = {"name": name, "type": "integer", "path": f"$.{name}"}
        common = {"type": "rest_api", "server": api.url, "columns": [column], "on_error": "empty"}
        return common | request | parsed(recorded)

    stock = step("stock", path="/products/${product}", query={"currency": "EUR"}, status_column="status")
    cents = step("cents", path="/quotes", method="POST", body='{"product": "${product}"}')
    assert kitchen.rows("product\nlamp\nsofa\n", stock, cents) == [("lamp", 4, 200, 1999), ("sofa", None, 404, None)]
    assert not api.calls
