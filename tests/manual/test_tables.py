"""The formulas, queries and schedules in the manual's tables give what stands beside them."""

from datetime import UTC, datetime

import pytest

from pipelines.automation import cron
from tests.kitchen import calc, keep
from tests.manual.blocks import runs, table
from transformers.formulas.aggregate_functions import EXAMPLE_ROWS

ROW = "price,digits,Unit price,days,x,moment,text\n1.250,1,2.50,3,0.5,2024-07-01T00:30:00,[1]\n"


def results(kitchen, formulas):
    """Each as text, or none if it fails the row."""
    steps = [calc(f"r{at}", f"CAST({each} AS TEXT)", on_error="empty") for at, each in enumerate(formulas)]
    return list(kitchen.rows(ROW, *steps, parameters={"minimum": 50})[0][-len(steps) :])


@pytest.mark.parametrize(
    ("page", "headings", "at"),
    [("formulas", ("Formula", "Result", "Because"), 0), ("kettle", ("In Kettle", "As a formula", "Result"), 1)],
)
def test_a_formula_gives_its_result(kitchen, page, headings, at):
    in_words = {"as many places as price": "1.300"}
    rows = table(page, *headings)
    assert results(kitchen, [row[at].text for row in rows]) == [
        in_words.get(row[at + 1].text, row[at + 1].text) for row in rows
    ]


def test_a_cast_gives_its_result(kitchen):
    in_words = {
        "CAST(x AS FLOAT)": "0.5",
        "CAST(moment AS DATE)": "2024-07-01",
        "CAST(moment AS TIME)": "00:30:00",
        "CAST(moment AS INSTANT)": "2024-07-01T00:30:00Z",
        "CAST(text AS JSON)": "[1]",
    }
    expected = {
        cast: None if result.text.startswith(("fails", "null")) else in_words.get(cast) or result.code[0]
        for casts, result in table("types", "Cast", "Result")
        for cast in casts.code
    }
    assert results(kitchen, expected) == list(expected.values())


def test_each_way_of_writing_a_value_works(kitchen):
    spellings = [each for _what, typed in table("formulas", "To write", "Type") for each in typed.code]
    around = {"INTERVAL": "moment + {}", "--": "1 {}\n"}
    assert None not in results(kitchen, [around.get(each.split()[0], "{}").format(each) for each in spellings])


@runs("functions", rows="item,price")
def test_the_rows_of_the_aggregates_are_those_that_their_examples_are_tested_on(rows):
    assert rows == EXAMPLE_ROWS


def test_each_xlucene_query_runs(kitchen):
    for form, queries in table("rules", "Form", "Example"):
        kind = "geo-point" if form.text == "Places" else "date"
        settings = {"language": "xlucene", "type_config": {"at": kind, "client": "ip"}, "variables": {"who": "Ada"}}
        assert kitchen.rows("n\n1\n", *(keep(f"n:1 OR {each}", **settings) for each in queries.code)) == [(1,)]


def test_each_schedule_fires_when_it_says():
    start = datetime(2024, 8, 10, 12, 1, tzinfo=UTC)  # a Saturday, as is the month's last day
    expressions = [each for cell, _meaning in table("running", "Expression", "Meaning") for each in cell.code]
    times = {each: cron.next_time(cron.checked(each, "UTC", start), "UTC", start) for each in expressions}
    assert {each: f"{time:%a %d %b %H:%M}" for each, time in times.items()} == {
        "*/15 * * * *": "Sat 10 Aug 12:15",
        "0 6 * * MON-FRI": "Mon 12 Aug 06:00",
        "0 22 L * *": "Sat 31 Aug 22:00",
        "0 22 LW * *": "Fri 30 Aug 22:00",
        "0 9 * * MON#1": "Mon 02 Sep 09:00",
        "0 9 * * 5L": "Fri 30 Aug 09:00",
        "0 6 1 * MON": "Mon 12 Aug 06:00",
        "@hourly": "Sat 10 Aug 13:00",
        "@daily": "Sun 11 Aug 00:00",
        "@weekly": "Sun 11 Aug 00:00",
        "@monthly": "Sun 01 Sep 00:00",
        "@yearly": "Wed 01 Jan 00:00",
    }
