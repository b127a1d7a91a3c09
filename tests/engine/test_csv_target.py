import gzip

import pytest

from tests.kitchen import calc

GIVEN = 'name,price,at\n"Pan, ""iron""",-2.50,2024-01-31 10:00\nZoë,,\n'


@pytest.mark.parametrize(
    ("writing", "gives"),
    [
        ({}, 'name,price,at\n"Pan, ""iron""",-2.50,2024-01-31T10:00:00\nZoë,,\n'),
        ({"header": False, "delimiter": "\t"}, '"Pan, ""iron"""\t-2.50\t2024-01-31T10:00:00\nZoë\t\t\n'),
        ({"header": False, "decimal_mark": ","}, '"Pan, ""iron""","-2,50",2024-01-31T10:00:00\nZoë,,\n'),
        (
            {"header": False, "quote": "'", "null_text": "\\N"},
            "'Pan, \"iron\"',-2.50,2024-01-31T10:00:00\nZoë,\\N,\\N\n",
        ),
        ({"header": False, "delimiter": "§"}, '"Pan, ""iron"""§-2.50§2024-01-31T10:00:00\nZoë§§\n'),
        (
            {"quote_all": True, "line_end": "\r\n"},
            '"name","price","at"\r\n"Pan, ""iron""","-2.50","2024-01-31T10:00:00"\r\n"Zoë",,\r\n',
        ),
        ({"preset": "excel"}, '\ufeffname,price,at\r\n"Pan, ""iron""",-2.50,2024-01-31 10:00:00\r\nZoë,,\r\n'),
        (
            {"preset": "excel_semicolon"},
            '\ufeffname;price;at\r\n"Pan, ""iron""";-2,50;2024-01-31 10:00:00\r\nZoë;;\r\n',
        ),
    ],
)
def test_each_dialect_is_written(kitchen, writing, gives):
    assert kitchen.csv(GIVEN, writing=writing) == gives


def test_null_differs_from_empty_text_and_from_its_own_spelling(kitchen):
    assert kitchen.csv("a,b\nx,\n", calc("a", "''")) == 'a,b\n"",\n'
    assert kitchen.csv("a,b\nNULL,\n", writing={"null_text": "NULL"}) == 'a,b\n"NULL",NULL\n'


def test_a_separator_that_is_part_of_a_value_is_quoted(kitchen):
    assert kitchen.csv("a,b\n1.5,x§y\n", writing={"delimiter": "."}) == 'a.b\n"1.5".x§y\n'
    assert kitchen.csv("a,b\n1.5,x§y\n", writing={"delimiter": "§"}) == 'a§b\n1.5§"x§y"\n'


def test_no_rows_leave_the_header(kitchen):
    assert kitchen.csv("a,b\n") == "a,b\n"
    assert kitchen.csv("a,b\n", writing={"preset": "excel"}) == "\ufeffa,b\r\n"


@pytest.mark.parametrize("text", ["=1+1", "+1 555", "-x", "@SUM(A1)", " =1", "\t1", "＝1", "\u00a0=1"])
def test_for_excel_no_text_starts_a_formula(kitchen, text):
    given = f'k,=v\n1,"{text}"\n'
    assert kitchen.csv(given, writing={"preset": "excel"}) == f"\ufeffk,'=v\r\n1,'{text}\r\n"
    assert kitchen.csv(given) == f"k,=v\n1,{text}\n"


@pytest.mark.parametrize(("preset", "other"), [("excel", ";"), ("excel_semicolon", ",")])
def test_nor_does_it_where_excel_splits_at_the_other_separator(kitchen, preset, other):
    written = kitchen.csv(f'k,v\n1,"x{other}=1+1"\n', writing={"preset": preset})
    assert f"{other}=" not in written


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1252"])
def test_any_encoding_can_be_packed(kitchen, encoding):
    kitchen.run("a\nZoë\n", target={"type": "csv", "path": "out.csv.gz", "encoding": encoding})
    assert gzip.decompress((kitchen.folder / "out.csv.gz").read_bytes()).decode(encoding) == "a\nZoë\n"


def test_a_character_that_the_encoding_lacks_fails_the_run(kitchen):
    kitchen.write("out.csv", "old")
    failure = kitchen.failure("a\nx\nŁódź\n", target={"type": "csv", "path": "out.csv", "encoding": "windows-1252"})
    assert "Line 3 holds “Ł”" in failure
    assert sorted(path.name for path in kitchen.folder.iterdir()) == ["in.csv", "out.csv"]
    assert (kitchen.folder / "out.csv").read_text() == "old"


@pytest.mark.parametrize(
    "writing", [{"delimiter": '"'}, {"null_text": "a,b"}, {"null_text": "\r"}, {"encoding": "klingon"}]
)
def test_a_dialect_that_could_not_be_read_back_is_refused(kitchen, writing):
    (problem,) = kitchen.problems("a\n1\n", target={"type": "csv", "path": "out.csv", **writing})
    assert f"setting “{next(iter(writing))}”" in problem
