import datetime
import zipfile
from decimal import Decimal

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from tests.engine.looking import look
from tests.kitchen import Kitchen
from transformers import limits
from transformers.reading import sheet
from transformers.targets import excel

DAY, NOON = datetime.date(2024, 1, 31), datetime.datetime(2024, 1, 31, 12, 0, 1, 250_000)
FORMATS = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm", datetime.time: "hh:mm"}
FORMATS[datetime.timedelta] = "[h]:mm"
SOURCE = {"type": "excel", "path": "in.xlsx"}
TARGET = {"type": "excel", "path": "out.xlsx"}


def save(kitchen, rows=None, *, path="in.xlsx", hidden=(), **sheets):
    with xlsxwriter.Workbook(kitchen.folder / path) as book:
        styles = {kind: book.add_format({"num_format": code}) for kind, code in FORMATS.items()}
        for name, content in (sheets or {"Data": rows}).items():
            page = book.add_worksheet(name)
            page.hide() if name in hidden else page.activate()
            for row, cells in enumerate(content):
                for at, cell in enumerate(cells):
                    if cell in ("#N/A", "#DIV/0!"):
                        page.write_formula(row, at, "=1/0", None, cell)
                    else:
                        page.write(row, at, cell, styles.get(type(cell)))


def opened(kitchen, rows=None, **more):
    if rows is not None:
        save(kitchen, rows)
    return look(kitchen, **SOURCE | more)


def column(*cells):
    return [["k", "v"], *(["x", cell] for cell in cells)]


@pytest.mark.parametrize(
    ("cells", "kind", "gives"),
    [
        ([1, None, -0.0, 12345678901, 2**53], "integer", ["1", None, "0", "12345678901", "9007199254740992"]),
        ([0.1 + 0.7, 1.1 * 1.1, 1.234, 7], "decimal", ["0.800", "1.210", "1.234", "7.000"]),
        ([1 / 3], "decimal", ["0.333333333333333"]),
        ([2.9999999999999996], "integer", ["3"]),
        ([1e-7, 12345678901.25], "decimal", ["0.0000001", "12345678901.2500000"]),
        ([1e20], "decimal", ["100000000000000000000"]),
        ([6.626e-34, 1], "float", ["6.626e-34", "1.0"]),
        ([1e300], "float", ["1e+300"]),
        ([True, False], "boolean", ["true", "false"]),
        ([DAY], "date", ["2024-01-31"]),
        ([DAY, NOON], "datetime", ["2024-01-31T00:00:00", "2024-01-31T12:00:01.25"]),
        ([datetime.time(9, 30)], "time", ["09:30:00"]),
        ([datetime.timedelta(hours=36, minutes=5)], "text", ["36:05:00"]),
        (["007", "12", " a\n"], "text", ["007", "12", " a\n"]),
        (["12", "13"], "text", ["12", "13"]),
        ([12, "x", 0.1 + 0.7, DAY, True], "text", ["12", "x", "0.8", "2024-01-31", "true"]),
        ([1, True], "text", ["1", "true"]),
        ([1.5, "#DIV/0!"], "text", ["1.5", "#DIV/0!"]),
        ([1, " "], "integer", ["1", None]),
    ],
)
def test_a_column_has_the_type_of_its_cells(kitchen, cells, kind, gives):
    found = opened(kitchen, column(*cells))
    assert (found.kinds[1], [row[1] for row in found.values]) == (kind, gives)


@pytest.mark.parametrize(
    ("cells", "gives"),
    [
        ([1.5, "#N/A", "-"], ["1.5", None, None]),
        (["12", "13"], ["12", "13"]),
        ([1.234, "2,5"], ["1.234", "2.500"]),
        ([1.5, "2"], ["1.5", "2.0"]),
        ([1.5, "007"], ["1.5", "7.0"]),
        ([DAY, "25/04/2024"], ["2024-01-31", "2024-04-25"]),
        ([NOON, "25/04/2024"], ["2024-01-31T12:00:01.25", "2024-04-25T00:00:00"]),
        ([1, 2, "about 3"], ["1", "2", None]),
    ],
)
def test_one_click_gives_a_mixed_column_its_type(kitchen, cells, gives):
    choice = opened(kitchen, column(*cells)).readings["v"].choices[0]
    assert [row[1] for row in opened(kitchen, **choice.settings).values] == gives


def test_pins_and_nulls_apply_to_every_kind_of_cell(kitchen):
    assert opened(kitchen, column(10115, DAY), columns={"V": "text"}).values == [("x", "10115"), ("x", "2024-01-31")]
    assert opened(kitchen, column(-999, 1.5, "NA"), nulls=["-999", "NA"]).values == [
        ("x", None),
        ("x", "1.5"),
        ("x", None),
    ]
    pin = {"type": "date", "format": "yyyyMMdd"}
    assert opened(kitchen, column(20240425, DAY), columns={"v": pin}).values == [
        ("x", "2024-04-25"),
        ("x", "2024-01-31"),
    ]
    save(kitchen, column(1, 2.75))
    failure = kitchen.failure(source=SOURCE | {"columns": {"v": "integer"}})
    assert "row 2" in failure
    assert "2.75" in failure
    assert "no column “vv”" in kitchen.problems(source=SOURCE | {"columns": {"vv": "text"}})[0]


def test_titles_and_footnotes_are_skipped_wherever_the_table_lies(kitchen):
    rows = [[], [None, "Stock"], [], [None, "id", None, 2024], [None, 1, None, 0], [], [None, 2, None, 5]]
    found = opened(kitchen, [*rows, [], [None, "Counted in late May"]])
    assert (found.names, found.values) == (["id", "2024"], [("1", "0"), ("2", "5")])
    assert found.detected == {"sheet": "Data", "header_row": 4}
    assert "from row 2): Stock" in found.said
    assert "from row 9): Counted in late May" in found.said
    assert opened(kitchen, header_row=4, footer_rows=2).values == [("1", "0")]


def test_a_footnote_beside_an_indented_table_is_skipped(kitchen):
    found = opened(kitchen, [["Stock"], [None, "id", "n"], [None, 1, 2], [None, 3, 4], [], [None, "Source: our count"]])
    assert (found.names, found.values) == (["id", "n"], [("1", "2"), ("3", "4")])


def test_rows_of_labels_below_the_header_are_skipped_in_one_click(kitchen):
    labels = [[None, "Hours"], ["Unit", "thousands"], ["Start", DAY], ["Series", "A8"]]
    found = opened(kitchen, labels + [[DAY, 1.5]] * 9)
    (choice,) = found.readings["Hours"].choices
    assert opened(kitchen, **choice.settings).values == [("2024-01-31", "1.5")] * 9


def test_every_row_has_a_say_and_none_is_lost(kitchen, monkeypatch):
    monkeypatch.setattr(sheet, "_CELLS_PER_CHUNK", 500)
    rows = [["n", "m"], *([n, n] for n in range(1500)), [0.5, "x"], [], ["Source: our count"]]
    found = opened(kitchen, rows)
    assert found.values == [(f"{n}.0", str(n)) for n in range(1500)] + [("0.5", "x")]
    assert len(opened(kitchen, footer_rows=1400).values) == 102


@pytest.mark.parametrize(("late", "gives"), [(7, "7"), (True, "true"), (DAY, "2024-01-31"), ("#N/A", "#N/A")])
def test_a_late_cell_among_texts_keeps_its_value(kitchen, monkeypatch, late, gives):
    monkeypatch.setattr(sheet, "_CELLS_PER_CHUNK", 20)
    assert opened(kitchen, column(*["a"] * 200, late)).values == [("x", "a")] * 200 + [("x", gives)]


def test_blank_rows_are_left_out_of_every_chunk_and_still_numbered(kitchen, monkeypatch):
    monkeypatch.setattr(sheet, "_CELLS_PER_CHUNK", 14)
    rows = [row for n in range(100) for row in ([n, n], [" ", None], [None, 0], *[[]] * 9)]
    found = opened(kitchen, [["n", "m"], *rows, [1, 2], [], ["Source: our count"]])
    assert found.values == [row for n in range(100) for row in ((str(n), str(n)), (None, "0"))] + [("1", "2")]
    assert "from row 1204): Source" in found.said


def test_a_table_without_a_header_may_start_below_and_beside_the_corner(kitchen):
    assert opened(kitchen, [[], [], [None, 1, 2], [None, 3, 4]], header_row=0).values == [("1", "2"), ("3", "4")]


def test_the_sheet_with_the_table_is_chosen(kitchen):
    save(
        kitchen,
        Old=column(0),
        Empty=[],
        Cover=[["Report"], ["2024"]],
        Sales=column(1),
        More=column(2, 3),
        hidden=["Old"],
    )
    found = opened(kitchen)
    assert (found.detected["sheet"], found.options["sheet"]) == ("Sales", ["Empty", "Cover", "Sales", "More", "Old"])
    assert "“Sales” was read" in found.said
    assert opened(kitchen, sheet="old").values == [("x", "0")]
    assert "Did you mean “Sales”?" in kitchen.problems(source=SOURCE | {"sheet": "Sale"})[0]
    assert "The sheet is empty" in kitchen.problems(source=SOURCE | {"sheet": "Empty"})[0]


def test_without_a_header_the_widest_row_counts(kitchen):
    assert opened(kitchen, [["a"]] * 1100 + [["b", 1]], header_row=0).values[-1] == ("b", "1")


def test_a_header_alone_gives_no_rows(kitchen):
    found = opened(kitchen, [["a", "b"]])
    assert (found.names, found.values) == (["a", "b"], [])


def test_a_wildcard_joins_workbooks_by_column_name(kitchen):
    save(kitchen, [["a", "b"], [1, DAY]], path="p[1].xlsx")
    save(kitchen, [["c", "A"], ["x", 2.5]], path="p2.xls")
    assert kitchen.rows(source=SOURCE | {"path": "p*"}) == [("x", 2.5, None), (None, 1, "2024-01-31")]


def test_open_document_is_read(kitchen):
    cells = [
        'office:value-type="float" office:value="0.30000000000000004"/>',
        'office:value-type="date" office:date-value="2024-01-31"/>',
        'office:value-type="time" office:time-value="PT09H30M00S"/>',
        'office:value-type="string"><text:p>007</text:p></table:table-cell>',
    ]
    header = [f'office:value-type="string"><text:p>{name}</text:p></table:table-cell>' for name in "abcd"]
    rows = "".join(
        f"<table:table-row>{''.join(f'<table:table-cell {cell}' for cell in row)}</table:table-row>"
        for row in (header, cells)
    )
    with zipfile.ZipFile(kitchen.folder / "in.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Data">{rows}</table:table>')
    assert opened(kitchen, path="in.ods").values == [("0.3", "2024-01-31", "09:30:00", "007")]


def test_what_cannot_be_read_is_refused_with_its_cause(kitchen, monkeypatch):
    def problem(content=None):
        if content is not None:
            kitchen.write("in.xlsx", content)
        return kitchen.problems(source=SOURCE)[0]

    save(kitchen, column(1))
    whole = (kitchen.folder / "in.xlsx").read_bytes()
    assert "damaged or incomplete" in problem(whole[:-200])
    assert "not a workbook" in problem("a,b\n1,2\n")
    assert "not a workbook" in problem("")
    assert "encrypted" in problem(b"\xd0\xcf\x11\xe0" + bytes(2000) + "EncryptionInfo".encode("utf-16-le"))
    with xlsxwriter.Workbook(kitchen.folder / "in.xlsx") as book:
        page = book.add_worksheet()
        page.write("A1", "a")
        page.write("XFD1048576", "stray")
    assert "stray cell" in problem()
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", len(whole) + 1)
    assert "unpacks to more than" in problem(whole)


def written(kitchen, *args, **more):
    kitchen.run(*args, target=TARGET, **more)
    book = CalamineWorkbook.from_path(kitchen.folder / "out.xlsx")
    return book.get_sheet_by_name("Data", load_merged_cells=False).to_python(empty_as_none=True)


def part(kitchen, name):
    with zipfile.ZipFile(kitchen.folder / "out.xlsx") as archive:
        return archive.read(name).decode()


@pytest.mark.parametrize(
    ("kind", "texts", "cells"),
    [
        ("integer", "-999999999999999|1000000000000001|", [-999999999999999, "1000000000000001", None]),
        ("decimal", "0.10|1234567890123.45|12345678901234.56", [0.1, 1234567890123.45, "12345678901234.56"]),
        ("float", "0.30000000000000004|1e-320", [0.30000000000000004, "1e-320"]),
        ("boolean", "true|false", [True, False]),
        ("date", "2024-01-31|1900-03-01|1900-02-28", [DAY, datetime.date(1900, 3, 1), "1900-02-28"]),
        ("datetime", "2024-01-31T12:00:01.25|2024-01-31T12:00:01.0001", [NOON, "2024-01-31T12:00:01.0001"]),
        ("time", "09:30:00|09:30:00.0001", [datetime.time(9, 30), "09:30:00.0001"]),
        ("instant", "2024-01-31T12:00:00+01:00", ["2024-01-31T11:00:00Z"]),
        ("json", "[1.10]", ["[1.10]"]),
    ],
)
def test_a_value_is_a_real_cell_if_excel_can_hold_it_and_else_text(kitchen, kind, texts, cells):
    content = "k,v\n" + "".join(f"x,{text}\n" for text in texts.split("|"))
    assert written(kitchen, content, reading={"columns": {"v": kind}}) == column(*cells)


def test_text_never_becomes_a_formula_link_or_markup(kitchen):
    texts = [
        "=1+1",
        "{=A1}",
        "https://example.com",
        "007",
        "<r>x</r>",
        "<r><t>&</r>",
        "_x0041_",
        "_x0041_x0042_",
        " a ",
    ]
    content = "k,=v\n" + "".join(f"x,{text}\n" for text in texts)
    assert [row[1] for row in written(kitchen, content)] == ["=v", *texts]
    assert "<f>" not in part(kitchen, "xl/worksheets/sheet1.xml")
    assert "hyperlink" not in part(kitchen, "xl/worksheets/sheet1.xml")


def test_a_decimal_shows_its_places(kitchen):
    written(kitchen, "a\n1.500\n")
    assert 'formatCode="0.000"' in part(kitchen, "xl/styles.xml")


def test_what_does_not_fit_a_sheet_fails_the_run(kitchen, monkeypatch):
    assert written(kitchen, f"a\n{'x' * 32_767}\n")[1] == ["x" * 32_767]
    before = (kitchen.folder / "out.xlsx").read_bytes()
    failure = kitchen.failure(f"a\nx\n{'😀' * 16_384}\n", target=TARGET)
    assert "Row 2 has more than 32767 characters in the column “a”" in failure
    monkeypatch.setattr(excel, "_ROWS", 3)
    assert "at most 2 rows" in kitchen.failure("a\n1\n2\n3\n", target=TARGET)
    assert (kitchen.folder / "out.xlsx").read_bytes() == before
    assert sorted(path.name for path in kitchen.folder.iterdir()) == ["in.csv", "out.xlsx"]


@pytest.mark.parametrize("writing", [{"sheet": "a/b"}, {"sheet": "x" * 32}, {"sheet": "'a"}, {"path": "out.xls"}])
def test_names_that_excel_would_refuse_are_refused(kitchen, writing):
    assert f"setting “{next(iter(writing))}”" in kitchen.problems("a\n1\n", target=TARGET | writing)[0]


@settings(max_examples=6)
@given(
    st.lists(
        st.tuples(
            st.integers(-(2**63), 2**63 - 1),
            st.decimals(-(10**20), 10**20, places=3).map(lambda amount: amount + Decimal(0)),
            st.dates(),
            st.datetimes(),
            st.times(),
            st.booleans(),
            st.text(min_size=1).filter(lambda text: text.strip()),
        ),
        min_size=1,
        max_size=5,
    )
)
def test_every_value_survives_the_round_trip(tmp_path_factory, rows):
    kitchen = Kitchen(tmp_path_factory.mktemp("trip"))
    kinds = ["integer", "decimal", "date", "datetime", "time", "boolean", "text"]
    quoted = (",".join('"' + str(value).replace('"', '""') + '"' for value in row) for row in [kinds, *rows])
    pins = {"columns": {kind: kind for kind in kinds}}
    expected = kitchen.rows("\n".join(quoted), reading=pins | {"encoding": "utf-8"})
    kitchen.run(reading=pins | {"encoding": "utf-8"}, target=TARGET)
    assert kitchen.rows(source=TARGET | pins) == expected
