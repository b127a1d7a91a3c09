"""What formulas give, and what they say when they are wrong."""

import csv
import io

import pytest

from tests.kitchen import Kitchen, calc, select
from transformers.environment import Folder
from transformers.formulas.syntax import spell, split_assignment
from transformers.planning.plan import validate

ROW = {
    "n": "7",
    "zero": "0",
    "price": "2.50",
    "tiny": "1.5e-07",
    "name": "Größe {0}",
    "Unit Price": "3",
    "paid": "true",
    "day": "2024-01-31",
    "clock": "13:45:10",
    "moment": "2024-01-31 13:45:10.5",
    "sent": "2024-01-31T23:45:10Z",
    "data": '{"a":[1.10]}',
    "zone": "asia/tokyo",
    "blank": "",
}
FAILS = "fails"
RESULTS = {
    # Names, literals and parameters
    'N + "unit price" + `Unit Price`': "13",
    """name || ' {0} {x} '' "v1" c0 --'""": """Größe {0} {0} {x} ' "v1" c0 --""",
    "replace(name, '{0}', '{1}')": "Größe {1}",
    "$quote || -$three": "it's {0}-3",
    "round(price / 3, $three)": "0.833",
    "$nothing + 1": None,
    "'1' + n": "8",
    "tiny = 1.5e-7": "true",
    # Division
    "1 / 3": "0.333333333333",
    "2 / 3 * 3": "2",
    "round(2.01 / 2, 2)": "1.01",
    "round(-1 / 8, 2)": "-0.13",
    "round(1 / 3, 20)": "0.33333333333333333333",
    "round(CAST(1.005 AS FLOAT), 2)": "1.01",
    "round(price, zero)": "3.00",
    "n / zero": FAILS,
    "tiny % zero": FAILS,
    "blank / zero": None,
    # Casts never round
    "CAST(price AS INTEGER)": FAILS,
    "CAST(price * 2 AS INT)": "5",
    "CAST('1.5' AS INT)": FAILS,
    "CAST('0x10' AS INT)": FAILS,
    "CAST('19.999' AS DECIMAL(9, 2))": FAILS,
    "CAST(n AS DECIMAL(2, 2))": FAILS,
    "CAST(tiny AS DECIMAL)": "0.00000015",
    "CAST(n AS BOOLEAN)": FAILS,
    "CAST(' ' AS INTEGER)": None,
    "TRY_CAST(name AS INTEGER)": None,
    "CAST(sent AS TIMESTAMP(3))": "2024-01-31T23:45:10",
    # Nulls
    "blank AND false": "false",
    "blank OR paid": "true",
    "NOT blank": None,
    "n NOT IN (1, NULL)": None,
    "blank IS DISTINCT FROM 1": "true",
    "blank + 1 > day": None,
    "year(blank - 1) + hour(blank) + (blank - day)": None,
    "greatest(blank, n, price)": "7.00",
    "locate('a', blank)": None,
    # A part that is not reached cannot fail
    "zero <> 0 AND n / zero > 1": "false",
    "NOT paid OR zero = 0 OR n / zero > 1": "true",
    "paid AND blank AND n / zero > 1": FAILS,
    "CASE WHEN zero = 0 THEN 0 WHEN n / zero > 1 THEN n % zero END": "0",
    "CASE zero WHEN 1 THEN 1 ELSE n / zero END": FAILS,
    "coalesce(blank, n, n / zero)": "7",
    "coalesce(blank, n / zero, n)": FAILS,
    "iferror(n / zero + 1, -1)": "-1",
    "round(TRY(n / zero), 2)": None,
    # Flink SQL's spellings
    "CHAR_LENGTH(name)": "9",
    "IF(paid IS TRUE, 'a', 'b')": "a",
    "SUBSTRING(name FROM 2 FOR 3) || POSITION('ö' IN name)": "röß3",
    "TRIM(BOTH 'G' FROM name)": "röße {0}",
    "name SIMILAR TO 'G(r|l)_ße%'": "true",
    "'ab' SIMILAR TO 'a.'": "false",
    "'5%' LIKE '_!%' ESCAPE '!'": "true",
    "DATE_FORMAT(moment, 'yyyy-MM-dd HH:mm:ss.SSS')": "2024-01-31 13:45:10.500",
    "TIMESTAMPDIFF(DAY, DATE '2024-01-01', day)": "30",
    "TIMESTAMPADD(HOUR, n, day)": "2024-01-31T07:00:00",
    "DATEDIFF(day, DATE '2024-01-01')": "30",
    "day + INTERVAL '1' MONTH": "2024-02-29",
    "day + INTERVAL (price) DAY": FAILS,
    "EXTRACT(YEAR FROM day)": "2024",
    "TO_DATE('2024-01-31 10:00:00')": "2024-01-31",
    "TO_DATE('31.01.2024 9:05', 'dd.MM.yyyy H:mm')": "2024-01-31",
    "TO_TIMESTAMP_LTZ(1500, 3)": "1970-01-01T00:00:01.5Z",
    "FROM_UNIXTIME(UNIX_TIMESTAMP('31.01.2024', 'dd.MM.yyyy'), 'yyyy/MM/dd')": "2024/01/31",
    "JSON_VALUE(data, 'lax $.a[0]')": "1.10",
    # Dates, patterns and JSON
    "day < '2024-01-31 10:00:00' AND sent > '2024-01-31'": "true",
    "EXTRACT(EPOCH FROM clock - TIME '13:00:00')": "2710",
    "unix_timestamp(TIMESTAMP '9999-12-31 23:59:59.999999')": "253402300799",
    "overlay('abc' PLACING 'X' FROM 0)": FAILS,
    "make_date(10000, 1, 1)": FAILS,
    "sent AT TIME ZONE zone": "2024-02-01T08:45:10",
    "sent AT TIME ZONE name": FAILS,
    "regexp_replace('ab', '(a)', '\\1' || blank)": None,
    "regexp_replace('ab', '(a)', lower('\\1$1'))": "\\1$1b",
    "regexp_replace('ab', lower('(A)'), '$1$1')": "aab",
    "regexp_extract(name, 'x')": None,
    "data -> 'a' ->> 0": "1.10",
    "json_length(data)": None,
    "length(split(name, ' '))": "2",
    # Long formulas
    " + ".join(["n * 2"] * 200): "2800",
    " || ".join(["n"] * 200): "7" * 200,
    " OR ".join(f"n + 1 = {each}" for each in range(300)): "true",
    "abs(" * 90 + "n" + ")" * 90: "7",
}
PROBLEMS = {  # the words of the message, and the characters that it points at
    "nmae || 'é' || prize": [("Did you mean “name”?", "nmae"), ("Did you mean “price”?", "prize")],
    "'é' || uper(nme)": [("Did you mean “upper”?", "uper(nme)"), ("Did you mean “name”?", "nme")],
    "round(n, places)": [("no column “places”", "places")],
    "year(dya + 1)": [("Did you mean “day”?", "dya")],
    "name * 2 + missing": [("needs numbers", "name * 2"), ("no column “missing”", "missing")],
    'name = "paid up"': [("If it is text, put it in 'single quotes'.", '"paid up"')],
    "name = 7": [("do not go together", "name = 7")],
    "name & 'a'": [("Join text with ||", "name & 'a'")],
    "$tree": [("Did you mean “three”?", "$tree")],
    "n = NULL": [("IS NULL", "n = NULL")],
    "left(name)": [("left(text, count)", "left(name)")],
    "log(n)": [("ln(x), log10(x)", "log(n)")],
    "day = '31.01.2024'": [("Write it like '2024-01-31'", "day = '31.01.2024'")],
    "date_format(clock, 'yyyy')": [("no date to show", "date_format(clock, 'yyyy')")],
    "regexp_extract(name, '(?=a)')": [("cannot look ahead", "regexp_extract(name, '(?=a)')")],
    "regexp_extract(name, 'r\\C')": [("not valid", "regexp_extract(name, 'r\\C')")],
    "CAST(n AS intger)": [("Did you mean “integer”?", "CAST(n AS intger)")],
    "sum(n)": [("sums up many rows", "sum(n)")],
    "(SELECT * FROM 'in.csv')": [("cannot read files", "(SELECT * FROM 'in.csv')")],
    "current_setting('threads')": [("no function", "current_setting('threads')")],
    "n; SELECT 1": [("one expression", None)],
    "n FROM 'in.csv'": [("one expression", None)],
    "1,5 * n": [("decimal point", "1,5")],
    "n +": [("ends too early", "+")],
    "(n": [("bracket is opened", "(n")],
    "name || 'a": [("quote is opened", "'a")],
    "CASE WHEN paid THEN 1": [("closed with END", "CASE")],
    "1 < n < 9": [("AND", None)],
    "moment - day": [("cannot hold an interval", None)],
    "(" * 101 + "n" + ")" * 101: [("100 levels", None)],
    "+".join("n" * 5000): [("too many operations", None)],
    "CASE " * 40 + "n" + " WHEN 1 THEN 2 WHEN 2 THEN 3 END" * 40: [("too many operations", None)],
}
SETTING = {
    "reading": {"columns": {"data": "json"}},
    "parameters": {"quote": "it's {0}", "three": 3, "nothing": None},
}


def table():
    text = io.StringIO()
    csv.writer(text).writerows([ROW, ROW.values()])
    return text.getvalue()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    kitchen = Kitchen(tmp_path_factory.mktemp("kitchen"))
    steps = [calc(f"x{n}", f"CAST(({formula}\n) AS TEXT)", on_error="empty") for n, formula in enumerate(RESULTS)]
    [row] = kitchen.rows(table(), *steps, select(*(step["column"] for step in steps)), **SETTING)
    failed = [step.as_json().get("emptied") for step in kitchen.report.steps]
    return {formula: FAILS if fails else value for formula, value, fails in zip(RESULTS, row, failed, strict=False)}


@pytest.mark.parametrize("formula", RESULTS, ids=lambda formula: formula[:50])
def test_a_formula_gives_its_result(results, formula):
    assert results[formula] == RESULTS[formula]


@pytest.mark.parametrize("formula", PROBLEMS, ids=lambda formula: formula[:50])
def test_a_faulty_formula_is_explained_at_its_place(kitchen, formula):
    problems = validate(kitchen.document(table(), calc("x", formula), **SETTING), Folder(kitchen.folder))
    assert [each.span and formula[slice(*each.span)] for each in problems] == [at for _words, at in PROBLEMS[formula]]
    for problem, (words, _at) in zip(problems, PROBLEMS[formula], strict=True):
        assert words in str(problem.message)


def test_a_random_value_is_the_same_wherever_its_column_is_used(kitchen):
    rows = kitchen.rows("n\n1\n2\n", calc("a", "uuid()"), calc("b", "a"), calc("c", "uuid()"))
    assert all(a == b != c for _n, a, b, c in rows)
    assert rows[0][1] != rows[1][1]


@pytest.mark.parametrize("name", ["select", "a b", 'say "hi"', "1st", "größe", "null", "a.b", "current_date", "c0"])
def test_a_spelled_name_means_its_column(kitchen, name):
    assert kitchen.rows(None, calc(name, "1"), calc("x", f"{spell(name)} + 1"), source=None) == [(1, 2)]


@pytest.mark.parametrize(
    ("typed", "parts"),
    [
        ("total = price * quantity", ("total", "price * quantity")),
        ('"a ""b""" = n = 1', ('a "b"', "n = 1")),
        ("n >= 1", None),
        ("CASE WHEN a = 1 THEN 2 END", None),
    ],
)
def test_an_assignment_names_the_column(typed, parts):
    assert split_assignment(typed) == parts
