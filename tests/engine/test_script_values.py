"""Values on their way through a script: they keep their digits, or the row fails."""

import csv
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

ENGINES = ["python", "javascript"]
TYPED = (
    "i,d,long,f,b,day,clock,moment,instant\n"
    "9007199254740993,19.90,12345678901234567890123456.123456789012,1e-7,true,2024-02-29,13:45:00.000001,"
    "2024-07-01T00:30:00.123456,2024-06-30T22:30:00.5Z\n"
    "-9223372036854775808,-0.01,0.000000000001,1.7976931348623157e308,false,0001-01-01,00:00:00,"
    "9999-12-31T23:59:59,1969-12-31T23:59:59Z\n"
    ",,,,,,,,\n"
)
KINDS = ["integer", "decimal", "decimal", "float", "boolean", "date", "time", "datetime", "instant"]


def step(engine, code, *columns, **more):
    return {"type": "script", "engine": engine, "code": code, "columns": list(columns), **more}


def result(engine, code, kind, **more):
    return step(engine, code, {"name": "out", "type": kind, "result": True, **more})


@pytest.mark.parametrize("engine", ENGINES)
def test_every_type_comes_out_as_it_went_in(kitchen, engine):
    names = TYPED.partition("\n")[0].split(",")
    reading = {"columns": dict(zip(names, KINDS, strict=True))}
    passing = step(engine, "\n".join(f"{name} = {name}" for name in names), *({"name": name} for name in names))
    assert kitchen.records(TYPED, passing, reading=reading) == kitchen.records(TYPED, reading=reading)


@pytest.mark.parametrize("engine", ENGINES)
def test_numbers_inside_json_keep_their_digits(kitchen, engine):
    kitchen.write("in.ndjson", '{"j":{"id":123456789012345678901234567890,"p":0.12345678901234567891,"a":[1,"ü"]}}\n')
    source = {"type": "ndjson", "path": "in.ndjson"}
    passing = step(engine, "j['a'][0] += 1", {"name": "j"})
    expected = kitchen.read("in.ndjson")
    expected[0]["j"]["a"][0] = 2
    assert kitchen.records(None, passing, source=source) == expected


@pytest.mark.parametrize("engine", ENGINES)
@settings(max_examples=3, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.fixed_dictionaries({"t": st.text(), "i": st.integers(-(2**63), 2**63 - 1)}), min_size=30))
def test_any_text_and_integer_survives(kitchen, engine, records):
    kitchen.write("in.ndjson", "".join(json.dumps(record) + "\n" for record in records))
    passing = step(engine, "t, i", {"name": "t"}, {"name": "i"})
    assert kitchen.records(None, passing, source={"type": "ndjson", "path": "in.ndjson"}) == records


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("texts", [[""], ["", "a", ""], ["a\x7fb", "c"], ["a", None]])
def test_texts_are_told_apart(kitchen, engine, texts):
    source = {"type": "rows", "rows": [{"t": text} for text in texts]}
    assert kitchen.rows(None, result(engine, "t", "text"), source=source) == [(text, text) for text in texts]


def outcomes(kitchen, engine, kind, codes, start=""):
    """For each expression, the text of its value or else of its error. One run serves them all."""
    functions = ", ".join(f"lambda: {code}" if engine == "python" else f"() => ({code})" for code in codes)
    script = result(engine, "cases[n]()", kind) | {"start": f"{start}\ncases = [{functions}]", "on_error": "reject"}
    given = "n,big,long\n" + "".join(f"{n},9007199254740993,1234567890123456.78\n" for n in range(len(codes)))
    written = kitchen.csv(given, script, rejects={"type": "ndjson", "path": "rejects.ndjson"})
    passed = {int(row["n"]): row["out"] for row in csv.DictReader(io.StringIO(written))}
    rejects = iter(kitchen.read("rejects.ndjson") if len(passed) < len(codes) else [])
    return [passed[n] if n in passed else f"! {next(rejects)}" for n in range(len(codes))]


NO = "! does not fit"
INEXACT = "! more digits than"
ALIKE = {
    "integer": {"2.0": "2", "' 12 '": "12", "''": "", "1.5": NO, "'x'": NO, "[1]": NO, "'9223372036854775808'": NO}
    | {"2.0 ** 53 + 2": INEXACT, "big": "9007199254740993"},
    "decimal": {"0.1": "0.1", "1e-7": "0.0000001", "'1.50'": "1.5", "0.1 + 0.2": INEXACT, "123456.1 * 3": INEXACT}
    | {"1e-13": "! decimal places", "'1e30'": NO, "long": "1234567890123456.78"},
    "float": {"1": "1.0", "'2.5'": "2.5", "big": INEXACT, "1e308 * 10": NO},
    "text": {"1": "1", "1 == 1": "true", "[1, 'a', big]": '[1,"a",9007199254740993]', "long": "1234567890123456.78"},
    "boolean": {"1": "true", "'false'": "false", "2": NO},
    "date": {"'2024-02-29'": "2024-02-29", "'2023-02-29'": NO, "'2024-01-01T10:00'": NO, "5": NO},
    "time": {"'10:30'": "10:30:00", "'25:00'": NO, "'10:00:00.1234567'": NO},
    "datetime": {"'2024-01-01'": "2024-01-01T00:00:00", "'2024-01-01T10:00Z'": NO},
    "instant": {"'2024-01-01T00:30:00.25+02:00'": "2023-12-31T22:30:00.25Z", "'2024-01-01T10:00'": NO},
    "json": {"'a'": '"a"', "{'k': [long]}": '{"k":[1234567890123456.78]}', "[1e308 * 10]": NO},
}
OWN = {
    ("python", "decimal"): {"long * 1000000 + Decimal('1e-12')": "1234567890123456780000.000000000001"},
    ("python", "date"): {"date(2024, 1, 31) + timedelta(days=1)": "2024-02-01"},
    ("python", "json"): {"{1, 2}": NO},
    ("javascript", "integer"): {"big + 1n": "9007199254740994", "big + 1": "! BigInt", "Number(big)": INEXACT},
    ("javascript", "decimal"): {"long * 2": "! more digits than a number", "(19.99 * 3).toFixed(2)": "59.97"},
    ("javascript", "text"): {"Number(big)": INEXACT, "NaN": NO, "'\\ud800'": NO, "undefined": ""},
    ("javascript", "instant"): {"new Date(2024, 0, 1)": "2024-01-01T00:00:00Z", "new Date(NaN)": NO},
    ("javascript", "json"): {"new Map()": NO, "[Number(big)]": INEXACT},
}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("kind", ALIKE)
def test_a_value_fits_its_column_exactly_or_fails_the_row(kitchen, engine, kind):
    cases = ALIKE[kind] | OWN.get((engine, kind), {})
    start = "from decimal import Decimal\nfrom datetime import date, timedelta" if engine == "python" else ""
    found = dict(zip(cases, outcomes(kitchen, engine, kind, list(cases), start), strict=True))
    for code, expected in cases.items():
        is_expected_error = expected.startswith("! ") and expected[2:] in found[code]
        assert is_expected_error or found[code] == expected, code
