import csv
import gzip
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.looking import look
from tests.kitchen import Kitchen
from transformers import limits

FILLER = "".join(f"{n},name {n}\n" for n in range(1, 1201))


def saved(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


@settings(max_examples=25)
@given(
    st.integers(1, 3).flatmap(
        lambda width: st.lists(
            st.lists(st.text("ab é,;\t|\"'\\\n\r#", max_size=6), min_size=width, max_size=width), min_size=1, max_size=5
        )
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.booleans(),
)
def test_any_table_comes_back_unchanged(tmp_path_factory, texts, delimiter, line_end, quoting, encoding, packed):
    kitchen = Kitchen(tmp_path_factory.mktemp("table"))
    header = ["id", *(f"text {at}" for at in range(len(texts[0])))]
    rows = [[str(number), *cells] for number, cells in enumerate(texts, 1)]
    lines = [saved([row], delimiter=delimiter, quoting=quoting)[:-2] + line_end for row in [header, *rows]]
    content = "".join(lines).encode(encoding)
    # A column of nothing but spaces is empty.
    used = [any(cell.strip(" ") for cell in column) for column in zip(*rows, strict=True)]
    expected = [tuple(cell if cell and keep else None for cell, keep in zip(row, used, strict=True)) for row in rows]
    found = look(kitchen, gzip.compress(content) if packed else content, purpose="glimpse")
    assert (found.names, found.values) == (header, expected)
    assert kitchen.rows() == [(int(row[0]), *row[1:]) for row in expected]


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("sep=;\na,x;b\n1,5;2\n", [("1.5", "2")]),
        ('a, b\nx, y\nz, "p, q"\nw,"r"\n', [("x", "y"), ("z", "p, q"), ("w", "r")]),
        ("a,b\nx, y\n", [("x", " y")]),
        ('a,b\nx, "y"\n', [("x", ' "y"')]),
        ("'a','b'\n'x,1','it''s'\n", [("x,1", "it's")]),
        ('a,b\n"say \\"hi\\", go",C:\\tmp\n', [('say "hi", go', "C:\\tmp")]),
        ('a,b\n"C:\\tmp\\",x\n', [("C:\\tmp\\", "x")]),
        ('a\tb\n"Big" Al\t5" nail\n', [('"Big" Al', '5" nail')]),
        ('a,b\n5" nail,x\n', [('5" nail', "x")]),
        ("Price\n1,5\n2,75\n", [("1.50",), ("2.75",)]),
        ("note\nx\ny; z\nw\nv\n", [("x",), ("y; z",), ("w",), ("v",)]),
        ("a;b\n1,5;2,5\n3,5;4,5\n", [("1.5", "2.5"), ("3.5", "4.5")]),
        ("a,b,\nx,y,\n", [("x", "y")]),
        ("a,b\nx,y,\n", [("x", "y")]),
        ("a,b\r\nx,y\nz,w\rp,q", [("x", "y"), ("z", "w"), ("p", "q")]),
        ("a,b\nx\0,\x1b[0m\n", [("x\0", "\x1b[0m")]),
    ],
)
def test_the_dialect_is_found(kitchen, content, values):
    assert look(kitchen, content).values == values


def test_a_given_dialect_is_obeyed(kitchen):
    assert look(kitchen, 'a§b\n"x§y"\n', delimiter="§", quote="").values == [('"x', 'y"')]
    assert look(kitchen, "a b\nx,1 y\n", delimiter=" ").values == [("x,1", "y")]


@pytest.mark.parametrize("filler", ["", FILLER], ids=["early", "late"])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(
            ("cp1252", text)
            for text in ["Müller", "José", "£5", "5 €", "“it’s”", "Zoë", "Niccolò è qui", "½ cup", "€", "–", "é"]
        ),
        ("cp932", "山田太郎、東京都の会社員です"),
        ("cp1251", "Иван Петров из Москвы"),
        ("koi8-r", "Иван Петров из Москвы"),
        ("cp1250", "Jiří Dvořák z Českých Budějovic"),
        ("cp1250", "Małgorzata Śliwińska z Gdańska"),
        ("gb18030", "张伟住在北京市海淀区"),
        ("utf-16-le", "Müller"),
        ("utf-8", "é"),
    ],
)
def test_the_encoding_is_found_wherever_it_first_shows(kitchen, encoding, text, filler):
    assert look(kitchen, f"id,name\n{filler}0,{text}\n".encode(encoding)).values[-1] == ("0", text)


def test_an_encoding_that_passes_for_ascii_is_found_in_a_run(kitchen):
    assert kitchen.rows("id,name\n1,山田太郎\n".encode("iso2022_jp")) == [(1, "山田太郎")]


def test_a_guessed_encoding_is_mentioned(kitchen):
    assert "read as cp1252" in look(kitchen, "a\nJosé\n".encode("cp1252")).said
    assert look(kitchen, "a\nJose\n").said == ""


@pytest.mark.parametrize(
    ("late", "last"),
    [
        (b"0,M\xfcller\n", (0, "Müller")),
        (b"0,x\r\n", (0, "x")),
        (b'0,"x"\r\n', (0, "x")),
        (b"0,x\r7,y\n", (7, "y")),
        (b"0\n", (0, None)),
        (b"0,x,,\n", (0, "x")),
        (b'0,"x\r\ny"\n', (0, "x\r\ny")),
        (b"0.5,x\n", (0.5, "x")),
        (b"X,x\n", ("X", "x")),
        (b" , \n\n", (1200, "name 1200")),
        (b"\nSource: our own count\n", (1200, "name 1200")),
        (b'\n"Counted in May,\nby us, twice",\n', (1200, "name 1200")),
    ],
)
def test_a_surprise_after_the_first_rows_reads_as_it_would_among_them(kitchen, late, last):
    rows = kitchen.rows(b"id,name\n" + FILLER.encode() + late)
    assert rows[-1] == last
    assert len(rows) == len(look(kitchen, purpose="glimpse").values)


@settings(max_examples=10)
@given(st.text('a1,"\n\r\t\\', max_size=8), st.sampled_from(["\n", "\r\n"]))
def test_a_run_agrees_with_the_preview_on_any_late_line(tmp_path_factory, late, line_end):
    kitchen = Kitchen(tmp_path_factory.mktemp("late"))
    content = f"id,name\n{FILLER}".replace("\n", line_end) + f'x,{late}{line_end}y,"z"{line_end}'
    reading = {"on_error": "reject", "columns": {"id": "text"}}
    if not kitchen.problems(content, reading=reading):
        rows = kitchen.rows(reading=reading)
        assert rows == [row for row in look(kitchen, purpose="glimpse", **reading).values if row != (None, None)]


@pytest.mark.parametrize("filler", ["", FILLER], ids=["early", "late"])
def test_a_faulty_row_is_named_by_its_line(kitchen, filler):
    content, line = f'id,name\n1,"a\nb"\n{filler}2,x,extra\n3,"y"z\n4,w\n', filler.count("\n") + 4
    assert f"more cells than the header has columns. (line = {line}, text = 2,x,extra)" in kitchen.failure(content)
    assert kitchen.rows(reading={"on_error": "reject"})[-1] == (4, "w")
    assert kitchen.report.rejected == 2


@pytest.mark.parametrize(
    ("content", "reading", "words"),
    [
        (b"", {}, "The file is empty"),
        (b"\xef\xbb\xbf\r\n", {}, "The file is empty"),
        (b'a,b\n1,2\n3,"x\n4,5\n', {}, "A quote opens in line 3"),
        (b"PK\x03\x04\x14\x00\x00\x00\x08\x00" + bytes(range(256)), {}, "not a text file"),
        (gzip.compress(FILLER.encode())[:-99], {}, "damaged or incomplete"),
        (b"a\nx\nJos\xe9\n", {"encoding": "utf-8"}, "Line 3 is not valid in the encoding utf-8"),
        ("a\nMüller\nKöln\nZoë\nJosé\n".encode() + b"Jos\xe9\n", {}, "Line 6 is not valid in the encoding utf-8"),
        (b"a\n", {"encoding": "klingon"}, "not a known encoding"),
        (b"a\n", {"encoding": "hex"}, "not a known encoding"),
        (b"a\n", {"delimiter": '"'}, "cannot be a quote"),
        (b"a\n" + b"x" * (limits.LINE_BYTES + 1), {}, "Line 2 is longer than"),
        (b'a\n"' + (b"x" * 9999 + b"\n") * 201, {}, "from line 2 on is longer than"),
        (b"a," * limits.COLUMNS + b"a\n", {}, "at most 2000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_its_cause(kitchen, content, reading, words):
    (problem,) = kitchen.problems(content, reading=reading)
    assert words in problem


def test_gzip_may_unpack_only_so_far(kitchen, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1 << 20)
    assert "unpacks to more than" in kitchen.problems(gzip.compress(b"a,b\n" * 1_000_000))[0]


@pytest.mark.parametrize("cell", ['He said, "no"', "two\nlines", "two\r\nlines"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_what_a_quoted_cell_holds_does_not_make_a_file_irregular(kitchen, cell, line_end):
    rows = [("id", "note"), *((str(n), cell) for n in range(1, 4))]
    found = look(kitchen, saved(rows, lineterminator=line_end).encode())
    assert found.values == rows[1:] and found.files == [str(kitchen.folder / "in.csv")]


def test_an_irregular_file_keeps_control_characters_and_quotes(kitchen):
    rows = [(str(n), cell) for n, cell in enumerate(["a\x1fb", "\x1ea\x1e", " \x1ea", '"a"', ' "a"', "a\rb", "a\nb"])]
    assert look(kitchen, saved([("id", "note"), *rows, ("7",), ("8", "x")]).encode()).values[:-2] == rows
