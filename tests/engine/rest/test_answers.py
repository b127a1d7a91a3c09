import gzip
from decimal import Decimal

import pytest

from tests.api import reply
from tests.kitchen import select

from .calling import column, get, post


def test_values_keep_their_types_and_digits_both_ways(kitchen, api):
    api.answer = lambda call: reply(call.body)
    body = '{"id": ${id}, "p": ${price}, "day": ${day}, "code": ${code}, '
    body += '"o": {"n": 1.10, \n "big": 12345678901234567890123}}'
    columns = [
        column("a", "$.id", "integer"),
        column("b", "$.p", "decimal", scale=2),
        column("c", "$.day", "date"),
        column("d", "$.code"),
        column("e", "$.o", "json"),
        column("f", "$..big"),
        column("g", "$.missing.deeper", "integer"),
        column("h", "$.o[?@ < 2]", "json"),
    ]
    csv = "id,price,day,code\n9007199254740993,12345678901234567.10,2024-02-29,007\n"
    kitchen.run(csv, post(api, body=body, columns=columns), select(*"abcdefgh"))
    assert (kitchen.folder / "out.ndjson").read_text() == (
        '{"a":9007199254740993,"b":12345678901234567.10,"c":"2024-02-29","d":"007",'
        '"e":{"n":1.10,"big":12345678901234567890123},"f":"12345678901234567890123","g":null,"h":[1.10]}\n'
    )


def test_an_exponent_is_read_exactly(kitchen, api):
    api.answer = lambda call: reply("[1.2E7, 1.5e-3]")
    step = get(api, columns=[column("a", "$[0]", "integer"), column("b", "$[1]", "decimal"), column("c", "$[1]")])
    assert kitchen.rows("id\n1\n", step) == [(1, 12_000_000, Decimal("0.0015"), "1.5e-3")]


BAD = {
    "html": (lambda: reply("<html>"), "not JSON"),
    "blank": (lambda: reply(""), "not JSON"),
    "bytes": (lambda: reply(b'{"n": "\xff"}'), "not JSON"),
    "half": (lambda: reply(r'{"n": "\ud800"}'), "not JSON"),
    "nan": (lambda: reply('{"n": NaN}'), "not JSON"),
    "deep": (lambda: reply("[" * 5000 + "]" * 5000), "nested more than"),
    "twice": (lambda: reply('{"n": 1, "n": 2}'), "given twice"),
    "fraction": (lambda: {"n": 1.5}, "cannot be converted to integer"),
    "object": (lambda: {"n": {}}, "cannot be converted to integer"),
    "huge": (lambda: {"n": 2**63}, "cannot be converted to integer"),
    "packed": (lambda: reply(gzip.compress(b" " * 17_000_000, 1), Content_Encoding="gzip"), "larger than allowed"),
    "gone": (lambda: reply(b"no \x00\xff such thing", 404), "such thing"),
}


def test_bad_answers_are_row_errors(kitchen, api):
    api.answer = lambda call: BAD[call.last][0]() if call.last in BAD else {"n": 7}
    step = get(api, columns=[column("n", "$.n", "integer")], on_error="reject")
    assert kitchen.rows("\n".join(["id", *BAD, "good"]), step) == [("good", 7)]
    rejects = kitchen.read("out.rejects.ndjson")
    for (name, (_make, words)), reject in zip(BAD.items(), rejects, strict=True):
        assert words in str(reject), name


def test_an_emptied_row_loses_all_outputs_but_the_status(kitchen, api):
    api.answer = lambda call: {"n": call.last, "echo": "x"}
    step = get(
        api, columns=[column("echo", "$.echo"), column("n", "$.n", "integer")], status_column="s", on_error="empty"
    )
    assert kitchen.rows("id\n1\nb\n", step) == [("1", "x", 1, 200), ("b", None, None, 200)]


def test_other_encodings_and_no_content(kitchen, api):
    answers = {
        "mark": reply('\ufeff{"echo": "é"}'),
        "latin": reply('{"echo": "é"}'.encode("latin-1"), Content_Type="application/json; charset=iso-8859-1"),
        "wide": reply('{"echo": "é"}'.encode("utf-16")),
        "none": reply(status=204),
    }
    api.answer = lambda call: answers[call.last]
    assert [echo for _id, echo in kitchen.rows("\n".join(["id", *answers]), get(api))] == ["é", "é", "é", None]


@pytest.mark.parametrize(("rows", "price"), [("$.lines[*]", "$.lines[*].price"), ("$.lines", "@.price")])
def test_a_list_becomes_rows(kitchen, api, rows, price):
    api.answer = lambda call: {"echo": "e", "lines": [{"price": n + 0.5} for n in range(int(call.last))]}
    step = get(api, rows=rows, columns=[column("echo", "$.echo"), column("price", price, "decimal")])
    full = [(2, "e", Decimal("0.5")), (2, "e", Decimal("1.5")), (1, "e", Decimal("0.5"))]
    assert kitchen.rows("id\n2\n0\n1\n", step) == [*full[:2], (0, "e", None), full[2]]
    assert kitchen.rows("id\n2\n0\n1\n", step | {"skip_empty": True}) == full


def test_several_matches_do_not_fit_one_value(kitchen, api):
    api.answer = lambda call: [1, 2]
    assert "finds 2 values" in kitchen.failure("id\n1\n", get(api, columns=[column("n", "$[*]")]))


def test_a_table_without_rows_or_without_columns(kitchen, api):
    assert kitchen.rows("id\n", get(api)) == []
    assert kitchen.rows(None, get(api, path="/one"), source=None) == [("one",)]
    assert len(api.calls) == 1


def test_every_problem_is_listed_and_nothing_is_sent(kitchen, api):
    step = get(api, path="/${nope}", columns=[column("a", "name"), column("b", "@.x")])
    places = [each.split("“")[2].split("”")[0] for each in kitchen.problems("id\n1\n", step)]
    assert places == ["path", "columns.1.path", "columns.2.path"]
    assert api.calls == []
