import datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.looking import look
from tests.kitchen import Kitchen
from transformers.reading.spellings import NUMBER_FORMATS


def column(*values, delimiter=","):
    return f"k{delimiter}v\n" + "".join(f'x{delimiter}"{value}"\n' for value in values)


def read(kitchen, values, **more):
    found = look(kitchen, column(*values), **more)
    return found.kinds[1], [row[1] for row in found.values]


@pytest.mark.parametrize(
    ("given", "kind", "gives"),
    [
        ("0| -12 ||9223372036854775807", "integer", "0|-12||9223372036854775807"),
        ("1|2.5|-.25", "decimal", "1.00|2.50|-0.25"),
        ("1.234,50|7", "decimal", "1234.50|7.00"),
        ("1,234.5|12,34,567", "decimal", "1234.5|1234567.0"),
        ("1\u00a0234,5", "decimal", "1234.5"),
        ("1'234.50", "decimal", "1234.50"),
        ("1,234|1,234,567", "integer", "1234|1234567"),
        ("0.12345678901234567890123", "decimal", "0.12345678901234567890123"),
        ("1.5e-07|2", "float", "1.5e-07|2.0"),
        ("TRUE|false", "boolean", "true|false"),
        ("03/04/2024|25/04/2024", "date", "2024-04-03|2024-04-25"),
        ("3/4/2024|4/25/2024", "date", "2024-03-04|2024-04-25"),
        ("31.12.2024", "date", "2024-12-31"),
        ("Mar 4, 2024", "date", "2024-03-04"),
        ("4-MAR-2024", "date", "2024-03-04"),
        ("2024-03-04 05:06|2024-03-04T05:06:07.25", "datetime", "2024-03-04T05:06:00|2024-03-04T05:06:07.25"),
        ("4/25/2024 1:05 PM", "datetime", "2024-04-25T13:05:00"),
        ("2024-07-01T00:30:00+02:00", "instant", "2024-06-30T22:30:00Z"),
        ("09:30|9:45:10", "time", "09:30:00|09:45:10"),
    ],
)
def test_a_column_gets_the_type_that_all_its_values_fit(kitchen, given, kind, gives):
    assert read(kitchen, given.split("|")) == (kind, [value or None for value in gives.split("|")])


@pytest.mark.parametrize(
    "given",
    [
        *("007|1", "+4930123", "12E3|7E10", "9223372036854775808", "0x10", "1_000", "１２", "NA|1", "NaN|1.5", "-0"),
        *("1,234|5", "192.168.100.200", "1.5|1,5", "1e400|1.5e-07", "1" * 38 + ".5", "yes|no", "3:45", "24:00"),
        *("03/04/2024", "13/04/2024|04/13/2024", "2024-02-30", "25/04/24", "2024-01-31|2024-01-31 10:00", "infinity"),
        *("2024-01-31T10:00:00.1234567", "2024-01-31T10:00Z|2024-01-31T10:00"),
    ],
)
def test_what_would_lose_something_stays_text(kitchen, given):
    assert read(kitchen, given.split("|")) == ("text", given.split("|"))


def test_where_commas_are_decimal_a_point_before_three_digits_is_unclear(kitchen):
    assert look(kitchen, "a;b\n1.234;2,5\n").kinds == ["text", "decimal"]
    assert look(kitchen, "a;b\n1.234;2.5\n").kinds == ["decimal", "decimal"]


@pytest.mark.parametrize(
    ("early", "late", "first", "last"),
    [
        ("1", "2.125", Decimal("1.000"), Decimal("2.125")),
        ("1", "007", "1", "007"),
        ("1", "99999999999999999999", "1", "99999999999999999999"),
        ("", "2024-01-31", None, "2024-01-31"),
        ("03/04/2024", "04/25/2024", "2024-03-04", "2024-04-25"),
        ("25/04/2024", "31/02/2024", "25/04/2024", "31/02/2024"),
        ("1,234", "0,5", Decimal("1.234"), Decimal("0.5")),
        ("1,234", "1,234,567", 1234, 1234567),
        ("1e-07", "1e-400", "1e-07", "1e-400"),
        ("1e-07", "9007199254740993", "1e-07", "9007199254740993"),
        ("1e-07", "3.0000000000000004E-1", Decimal("1e-7"), Decimal("0.30000000000000004")),
        ("1.25", "-10000000000000000.00", Decimal("1.25"), Decimal("-1e16")),
    ],
)
def test_the_last_row_has_a_say(kitchen, early, late, first, last):
    rows = kitchen.rows(column(*[early] * 1100, late))
    assert (rows[0][1], rows[-1][1]) == (first, last)


@pytest.mark.parametrize(
    ("given", "outcomes"),
    [
        ("03/04/2024", ["2024-04-03", "2024-03-04"]),
        ("03.04.2024 10:00", ["2024-04-03T10:00:00", "2024-03-04T10:00:00"]),
        (
            "25/04/68",
            [
                "2068-04-25",
            ],
        ),
        ("25/04/69", ["1969-04-25"]),
        ("1,234|5", ["1234", "1.234"]),
        ("1,234|5,678", ["1234", "1.234"]),
        ("12E3", ["12000.0"]),
        ("3:45", ["03:45:00"]),
        ("007|12", ["7"]),
        ("+1.5|-2.25", ["1.50"]),
        ("1,5|-|n/a", ["1.5"]),
        ("1.5|#DIV/0!", ["1.5"]),
        ("1|2|about 3", ["1"]),
        ("about 3|1|2", [None]),
        ("2024-02-28|2024-02-29|2024-02-30", ["2024-02-28"]),
        ("-$1,234.50|$7", ["-1234.50"]),
        ("1.234,5 €|7 €", ["1234.5"]),
        ("$1,234", ["1.234", "1234"]),
        ("12.5%|7%", ["12.5"]),
        ("(12.50)|3.00", ["-12.50"]),
        ("12,50-|3,00", ["-12.50"]),
        ("−12.5|3", ["-12.5"]),
        ("12345678901234567890123", []),
    ],
)
def test_each_choice_settles_the_doubt_in_its_own_way(kitchen, given, outcomes):
    reading = look(kitchen, column(*given.split("|"))).readings["v"]
    assert reading.doubt
    assert [look(kitchen, **choice.settings).values[0][1] for choice in reading.choices] == outcomes


def test_plain_words_raise_no_doubt(kitchen):
    assert look(kitchen, column("Pan", "7", "x", "Lid 12")).readings["v"].doubt is None


@pytest.mark.parametrize(
    ("given", "pin", "gives"),
    [
        ("1|2", "text", "1|2"),
        ("007|+5|3.0", "integer", "7|5|3"),
        ("1,234|1,234,567", "integer", "1234|1234567"),
        ("1.000", {"type": "integer", "format": "1.234,56"}, "1000"),
        ("1.5|2.500", {"type": "decimal", "scale": 2}, "1.50|2.50"),
        ("Y|no|1", "boolean", "true|false|true"),
        ("20240131", {"type": "date", "format": "yyyyMMdd"}, "2024-01-31"),
        ("2024-01-31|2024-01-31 10:00", "datetime", "2024-01-31T00:00:00|2024-01-31T10:00:00"),
        ("[1.10, 2]", "json", "[1.10,2]"),
    ],
)
def test_a_pinned_type_reads_more_spellings(kitchen, given, pin, gives):
    assert read(kitchen, given.split("|"), columns={"V": pin})[1] == gives.split("|")


@pytest.mark.parametrize(
    ("value", "pin"),
    [
        ("2.75", "integer"),
        ("9223372036854775808", "integer"),
        ("1.005", {"type": "decimal", "scale": 2}),
        ("€5", {"type": "decimal", "format": "$1234.56"}),
        ("(-5)", {"type": "decimal", "format": "(1234.56)"}),
        ("2024-02-30", "date"),
    ],
)
def test_a_value_that_does_not_fit_its_pin_is_a_row_error(kitchen, value, pin):
    failure = kitchen.failure(column(*[""] * 1100, value), reading={"columns": {"v": pin}})
    assert "row 1101" in failure
    assert value in failure


@pytest.mark.parametrize(
    ("content", "pins", "words"),
    [
        (column("03/04/2024"), {"v": "date"}, "more than one way"),
        (column("1,000", "2,000"), {"v": "integer"}, "more than one way"),
        (column("1.000", "2.000", delimiter=";"), {"v": "integer"}, "more than one way"),
        (column("1"), {"vv": "text"}, "Did you mean “v”?"),
        (column("1"), {"v": {"type": "decimal", "format": "#.##"}}, "not a number format"),
        (column("1"), {"v": {"type": "date", "format": "dd.mm.yyyy"}}, "mm is the minute"),
    ],
)
def test_a_pin_that_leaves_a_guess_is_refused(kitchen, content, pins, words):
    assert words in kitchen.problems(content, reading={"columns": pins})[0]


def test_late_rows_settle_what_a_pin_leaves_open(kitchen):
    days = [f"{day:02}/{month:02}/2024" for day in range(1, 14) for month in range(1, 13)]
    assert kitchen.rows(column(*[""] * 1100, *days), reading={"columns": {"v": "date"}})[1101][1] == "2024-02-01"
    prices = ["$1.5"] * 1100 + [f"$0.{n}" for n in range(10, 99)] + [f"x.{n}0000" for n in range(99)] + ["$9.125"]
    reading = {"columns": {"v": {"type": "decimal", "format": "$1234.56"}}, "on_error": "reject"}
    assert kitchen.rows(column(*prices), reading=reading)[-1][1] == Decimal("9.125")


@settings(max_examples=20)
@given(st.lists(st.decimals(-(10**20), 10**20, places=2), max_size=5), st.sampled_from(list(NUMBER_FORMATS.values())))
def test_amounts_come_back_from_every_number_format(tmp_path_factory, amounts, format):
    amounts = [Decimal("1234.56"), *(amount + 0 for amount in amounts)]
    marks = str.maketrans({".": format[0], ",": format[1][:1]})
    found = read(Kitchen(tmp_path_factory.mktemp("amounts")), [f"{each:,f}".translate(marks) for each in amounts])
    assert (found[0], list(map(Decimal, found[1]))) == ("decimal", amounts)


@settings(max_examples=20)
@given(
    st.lists(st.dates(datetime.date(1000, 1, 1)), min_size=1, max_size=4),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"]),
)
def test_dates_are_read_rightly_or_not_at_all(tmp_path_factory, days, pattern):
    texts = [day.strftime(pattern) for day in days]
    clear = any(day.day > 12 for day in days) or not pattern.endswith(("/%Y", ".%Y"))
    expected = ("date", [day.isoformat() for day in days]) if clear else ("text", texts)
    assert read(Kitchen(tmp_path_factory.mktemp("dates")), texts) == expected
