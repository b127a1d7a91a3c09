import gzip
import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from transformers.environment import Folder
from transformers.importers import tensei
from transformers.planning.plan import validate
from transformers.problems import Invalid, RunFailed
from transformers.running.run import run


def dfasdl(id, content):
    return {"id": id, "version": "1", "content": f'<dfasdl xmlns="http://www.dfasdl.org/DFASDL">{content}</dfasdl>'}


def table(id, *cells, more=""):
    return f'<seq id="{id}" {more}><elem id="{id}_row">{"".join(f"<{cell}/>" for cell in cells)}</elem></seq>'


def file(id, *cells, above=""):
    return dfasdl(id, above + table("rows", *(f'{cell} stop-sign=";"' for cell in cells[:-1]), cells[-1]))


def refer(names):
    return [dict(zip(("dfasdlId", "elementId"), name.split("."), strict=True)) for name in names.split()]


def use(name, on="", **options):
    given = {"transformerClassName": f"com.wegtam.tensei.agent.transformers.{name}"}
    return given | {"options": {"params": list(map(list, options.items()))}} | ({"element": refer(on)[0]} if on else {})


def mapping(sources, targets, *chain, key=""):
    return {
        "sources": refer(sources),
        "targets": refer(targets),
        "transformations": [each for each in chain if "element" not in each],
        "atomicTransformations": [each for each in chain if "element" in each],
        "mappingKey": {"name": key},
    }


def export(sources, target, *recipes, mode="MapAllToAll"):
    listed = [{"id": f"r{number}", "mode": mode, "mappings": each} for number, each in enumerate(recipes)]
    return {"id": "test", "sources": sources, "target": target, "recipes": listed}


def imported(given):
    data = gzip.compress(json.dumps(given).encode())
    assert tensei.recognises(data) and tensei.recognises(gzip.decompress(data))
    return tensei.convert(data, None)


def cooked(kitchen, given, **files):
    for name, text in files.items():
        kitchen.write(f"{name}.csv", text)
    run(imported(given).document, Folder(kitchen.folder))
    return (kitchen.folder / "out.csv").read_text()


def test_a_file_is_read_and_written_by_its_elements(kitchen):
    header = '<elem id="head"><str id="h1" stop-sign=";"/><str id="h2"/></elem>'
    cells = ['str id="who" trim="both"', 'num id="cents" precision="2"', 'formatnum id="fee" format="([\\d.,]+) €"']
    source = file("src", *cells, 'datetime id="at"', above=header)
    cells = ['str id="name" defaultstr="nobody"', 'formatnum id="sum"', 'formattime id="day" format="dd.MM.yyyy"']
    mappings = [
        mapping("src.who", "out.name", use("Replace", "src.who", search="'\"', 'a\\,'", count="")),
        mapping("src.cents src.fee", "out.sum", use("ExtractBiggestValue")),
        mapping("src.at", "out.day"),
    ]
    headings = [mapping("src.h1", "out.h1", use("Overwrite", type="String", value="Name"))]
    text = 'w;c;f;a\n "Ada, ;1999;3,5 €;2024-07-01T00:30:00+02:00\n;5;1.200,25 €;\n'
    given = export([source], file("out", *cells, above=header), headings, mappings)
    assert cooked(kitchen, given, src=text) == "Name;sum;day\nAd;19.99;01.07.2024\nnobody;1200.25;\n"


def test_other_files_are_read_by_key_or_by_position(kitchen):
    sources = [
        file("src", 'num id="zip"', 'str id="who"'),
        file("towns", 'num id="zip"', 'str id="town"'),
        file("extra", 'str id="note"'),
    ]
    mappings = [
        mapping("src.zip towns.town src.who", "out.a", use("Concat", separator="/"), key="zip"),
        mapping("extra.note", "out.b"),
    ]
    given = export(sources, file("out", 'str id="a"', 'str id="b"'), mappings)
    files = {"src": "2;x\n1;y\n2;z\n", "towns": "1;Ulm\n2;Kiel\n2;Laboe\n", "extra": "p,q\nr\ns\n"}
    assert cooked(kitchen, given, **files) == "2/Kiel/x;p,q\n1/Ulm/y;r\n2/Kiel/z;s\n"
    with pytest.raises(RunFailed, match="no row with this key"):
        cooked(kitchen, given, extra="p\n")


def test_recipes_for_the_same_columns_add_rows_and_share_a_counter(kitchen):
    sources = [file("one", 'str id="a"'), file("two", 'str id="a"')]
    recipes = [
        [mapping(f"{name}.a", "out.id", use("IDTransformer", start="10")), mapping(f"{name}.a", "out.a")]
        for name in ("one", "two")
    ]
    given = export(sources, file("out", 'num id="id"', 'str id="a"'), *recipes)
    rows = [line.split(";") for line in cooked(kitchen, given, one="x\ny\n", two="z\n").split()]
    assert [name for _id, name in rows] == ["x", "y", "z"] and len({id for id, _name in rows}) == 3


def test_foreign_keys_follow_generated_ids_between_databases(kitchen, monkeypatch):
    with closing(sqlite3.connect(kitchen.folder / "old.db")) as old:
        old.executescript(
            "CREATE TABLE people (no INTEGER, full_name TEXT); CREATE TABLE sales (buyer INTEGER, total INTEGER);"
            "INSERT INTO people VALUES (70, 'Ada'), (30, 'Mei'); INSERT INTO sales VALUES (30, 5), (NULL, 6), (70, 0);"
        )
    for name in ("old", "new"):
        monkeypatch.setenv(f"STOCKPOT_CONNECTION_{name.upper()}", f"sqlite:///{kitchen.folder}/{name}.db")
    people = table("people", 'num id="no"', 'str id="name" db-column-name="full_name"')
    sales = table("sales", 'num id="buyer"', 'num id="total"', more='filter="total &gt; 0"')
    orders = table("orders", 'num id="user" db-column-name="user_id" db-foreign-key="id"', 'num id="total"')
    users = table("users", 'num id="id" db-auto-inc="true"', 'str id="name"', more='db-primary-key="id"')
    recipes = [mapping("old.buyer old.total", "new.user new.total")], [mapping("old.no old.name", "new.id new.name")]
    given = export([dfasdl("old", people + sales)], dfasdl("new", orders + users), *recipes, mode="MapOneToOne")
    run(imported(given).document, Folder(kitchen.folder))
    with closing(sqlite3.connect(kitchen.folder / "new.db")) as new:
        assert new.execute("SELECT id, name FROM users").fetchall() == [(1, "Ada"), (2, "Mei")]
        assert new.execute("SELECT user_id, total FROM orders").fetchall() == [(2, 5), (None, 6)]


def test_what_is_not_carried_over_is_named_and_a_missing_transformer_stops_the_run(kitchen):
    mappings = [
        mapping("src.a", "out.a", use("Mystery")),
        mapping("src.a", "out.b", use("IfThenElseNumeric", **{"if": "x>1 && x<5"})),
        mapping("src.blob", "out.c"),
    ]
    target = file("out", 'str id="a" unique="true"', 'str id="b"', 'str id="c"')
    result = imported(export([file("src", 'str id="a"', 'bin64 id="blob"', 'str id="z"')], target, mappings))
    notes = "\n".join(map(str, result.notes))
    assert all(word in notes for word in ("Mystery", "x>1 && x<5", "<bin64>", "no flat column “blob”", "unique="))
    kitchen.write("src.csv", "1;2;3\n")
    assert len(validate(result.document, Folder(kitchen.folder))) == 2


def test_a_column_that_is_not_carried_over_keeps_its_place_in_a_file(kitchen):
    source = file("src", 'bin64 id="blob"', 'str id="a"')
    assert (
        cooked(kitchen, export([source], file("out", 'str id="a"'), [mapping("src.a", "out.a")]), src="x;y\n") == "y\n"
    )


SMALL = export([file("src", 'str id="a"')], file("out", 'str id="a"'), [mapping("src.a", "out.a")])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (gzip.compress(b"{}" * 99)[:-9], "cannot be unpacked"),
        (gzip.compress(b" " * 11_000_000), "at most"),
        (SMALL | {"target": None}, "no target"),
        (SMALL | {"recipes": [{"id": "r", "mode": "Other", "mappings": []}]}, "recipes.1.mode"),
        (SMALL | {"recipes": []}, "Nothing in this cookbook"),
        (SMALL | {"target": dfasdl("out", "<seq>")}, "not usable XML"),
        (SMALL | {"target": {"id": "out", "content": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}}, "not usable XML"),
        (SMALL | {"target": dfasdl("out", table("t", 'str id="a" stop-sign=";+"', 'str id="b"'))}, "one separator"),
    ],
    ids=range(8),
)
def test_a_bad_export_is_explained(data, message):
    with pytest.raises(Invalid, match=message):
        tensei.convert(data if isinstance(data, bytes) else json.dumps(data).encode(), None)


@given(
    st.sampled_from(["Replace", "Split", "IfThenElseNumeric", "MergeAndExtractByRegEx", "Overwrite", "DateConverter"]),
    st.dictionaries(
        st.sampled_from(["search", "pattern", "limit", "selected", "if", "then", "regexp", "groups", "type", "format"]),
        st.text("x1,-'(\\=>D ", max_size=6),
    ),
)
def test_any_options_give_a_link_or_a_note(name, options):
    result = imported(
        SMALL | export(SMALL["sources"], SMALL["target"], [mapping("src.a", "out.a", use(name, **options))])
    )
    [converted] = result.document["tables"][0]["steps"][-1]["recipes"][0]["mappings"]
    usable = [link for link in converted.get("transformers", []) if "." not in link["type"]]
    assert usable or any("Recipe “r0”" in str(note) for note in result.notes)


def test_a_refusal_is_placed_in_the_cookbook():
    with pytest.raises(Invalid, match="Cookbook, setting “id”: This is required"):
        tensei.convert(b'{"recipes": []}', None)
