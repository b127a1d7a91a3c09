import pytest

from tests.engine.looking import look
from transformers import copies
from transformers.context import GLIMPSE_ROWS

TABLE = "id,name,price\n1,Pan,2.50\n2,Lid,0.75\n3,Pot,9.00\n"
VALUES = [("1", "Pan", "2.50"), ("2", "Lid", "0.75"), ("3", "Pot", "9.00")]


@pytest.mark.parametrize(
    ("above", "below", "said"),
    [
        ("Price list\n\n", "", "above the header (rows: 1, from row 1): Price list"),
        ("Price list,,\n,,\n", ",,\n,,\n", "Price list"),
        ("\n\n", "\n\n", ""),
        ("Shop,North\nDate,2024-01-31\n\n", "", "Shop North / Date 2024-01-31"),
        ('"Prices\nof ""May"""\n', "", 'Prices of "May"'),
        ("# made by a program\n# version 2\n", "", "# version 2"),
        ("", "\nAll prices include tax\n", "below the table (rows: 1, from row 6): All prices include tax"),
        ("", "Source: our own count,,\n", "Source: our own count"),
        ("", '____\n"See\nabove"\n', "____ / See above"),
        ("", "(3 rows)\n", "(3 rows)"),
        ("```csv\n", "```\n", "```"),
    ],
)
def test_titles_and_footnotes_are_skipped_and_reported(kitchen, above, below, said):
    found = look(kitchen, above + TABLE + below, careful=False)
    assert (found.names, found.values) == (["id", "name", "price"], VALUES)
    assert said in found.said


def test_a_short_last_row_is_data(kitchen):
    found = look(kitchen, "name,city\nAnn,Leeds\nBo van Dam\n")
    assert found.values == [("Ann", "Leeds"), ("Bo van Dam", None)]
    assert "rows: 1, the first in line 3" in found.said


def test_a_header_may_go_on_with_units(kitchen):
    found = look(kitchen, "Areas\n;;Area\n;;km²\n2015;01;15,5\n2015;02;-\n2015;03;7,25\n2015;04;1,5\n", nulls=["-"])
    assert found.names == ["column_1", "column_2", "Area km²"]
    assert found.values[:2] == [("2015", "01", "15.50"), ("2015", "02", None)]


def test_names_are_made_unique(kitchen):
    assert look(kitchen, 'a,A,," b\nc "\nx,x,x,x\n').names == ["a", "A_2", "column_3", "b c"]


@pytest.mark.parametrize("content", ["1,Pan\n2,Lid\n", "Pan,2.50\nLid,0.75\n", "2024-01-31,7\n2024-02-29,8\n"])
def test_a_first_row_that_is_like_the_others_is_data(kitchen, content):
    found = look(kitchen, content)
    assert (found.names, len(found.values)) == (["column_1", "column_2"], 2)
    assert "The first row looks like data" in found.said
    assert len(look(kitchen, header_row=1).values) == 1


@pytest.mark.parametrize(
    "content",
    [
        "land,2023,2024\nFR,5,6\n",
        "2023,2024\n5,6\n",
        "0,1,2\n5,6,9\n",
        "size,10,50\nS,1,2\n",
        "land,2024-01-31\nFR,5\n",
    ],
)
def test_numbers_and_dates_can_be_headings(kitchen, content):
    assert look(kitchen, content).names == content.split()[0].split(",")


def test_the_rows_can_be_set(kitchen):
    assert look(kitchen, "x,y,z\n" + TABLE, header_row=2, first_row=4, footer_rows=1).values == VALUES[1:2]
    assert look(kitchen, "a,b\nc,d\n", header_row=0).values == [("a", "b"), ("c", "d")]
    assert look(kitchen, "a,b\n1,2\n\nSource: us\n", footer_rows=0).values[-1] == ("Source: us", None)
    assert "Row 9 is empty" in kitchen.problems(TABLE, reading={"header_row": 9})[0]
    assert "must start below the header" in kitchen.problems(TABLE, reading={"first_row": 1})[0]


@pytest.mark.parametrize("careful", [False, True])
@pytest.mark.parametrize(
    ("content", "column", "said"),
    [(TABLE + "Total,,12.25\n", "id", "looks like a total"), (TABLE.replace("\n", "\n,,EUR\n", 1), "price", "units")],
)
def test_totals_and_units_are_kept_until_the_user_agrees(kitchen, content, column, said, careful):
    found = look(kitchen, content, careful=careful)
    assert len(found.values) == 4
    assert said in found.said
    (choice,) = found.readings[column].choices
    assert look(kitchen, **choice.settings).values == VALUES


def test_a_wildcard_joins_files_by_column_name(kitchen):
    kitchen.write("part10.csv", "Notes\nB;c\n2,5;Köln\n".encode("cp1252"))
    kitchen.write("part2.csv", "a,b,\nx,7,\n")
    found = look(kitchen, path="part*.csv")
    assert (found.names, found.values) == (["a", "b", "c"], [("x", "7.0", None), (None, "2.5", "Köln")])
    assert "part10.csv: Skipped above the header" in found.said


def test_among_several_files_a_fault_names_its_own(kitchen):
    kitchen.write("p1.csv", "a,b\n1,2\n")
    kitchen.write("p2.csv", "a,b\n1,2\n3,4,5\n6,7\n8,9\n")
    assert "line = 3 (p2.csv)" in kitchen.failure(reading={"path": "p*.csv"})
    kitchen.write("p3.csv", "")
    assert "p3.csv: The file is empty" in kitchen.problems(reading={"path": "p*.csv"})[0]


@pytest.mark.parametrize(
    "name", ["a[1].csv", "a*.csv", "a?.csv", 'it\'s "a".csv', "a=1.csv.gz", "a\\1.csv", "ä{1}.csv"]
)
def test_a_files_name_is_only_a_name(kitchen, name):
    kitchen.write("a1.csv", "n\n0\n")
    kitchen.write(name, "n\n1\n")
    assert kitchen.rows(reading={"path": name}) == [(1,)]


def test_a_glimpse_has_the_first_rows_until_the_copy_is_made(kitchen, monkeypatch):
    monkeypatch.setattr(copies, "_COPIED_AT_ONCE_BYTES", 1000)
    keep = kitchen.folder / "copies"
    first = look(kitchen, "n,m\n" + "1,a\n" * (GLIMPSE_ROWS + 5) + "0.5,b\n", purpose="glimpse", keep=keep)
    assert (first.partial, first.awaits_copy, first.kinds[0]) == (True, True, "integer")
    assert len(first.values) == GLIMPSE_ROWS
    assert look(kitchen, keep=keep).kinds[0] == "decimal"
    later = look(kitchen, purpose="glimpse", keep=keep)
    assert (later.partial, later.awaits_copy, later.count) == (False, False, GLIMPSE_ROWS + 6)


def test_a_copy_keeps_what_the_source_said(kitchen):
    keep = kitchen.folder / "copies"
    made = look(kitchen, "Title\nday,n\n03/04/2024,1\n05/06/2024,2\n", keep=keep)
    again = look(kitchen, keep=keep)
    assert again.readings["day"].choices
    assert (again.readings, again.said, again.detected) == (made.readings, made.said, made.detected)
    assert look(kitchen, "day,n\n25/04/2024,1\n", keep=keep).values == [("2024-04-25", "1")]
