import json
import subprocess
import sys
from decimal import Decimal

import duckdb
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests import values
from tests.databases import KINDS, only
from tests.kitchen import calc, select
from transformers.databases import list_tables
from transformers.environment import Folder
from transformers.problems import Cancelled
from transformers.running.run import run
from transformers.running.watch import Observer
from transformers.targets.database import DatabaseWriter


def typed(kind, *texts):
    """Arguments for a run whose one column `v` holds these values."""
    csv = "id,v\n" + "".join(f"{at},{'' if text is None else f'<{text}>'}\n" for at, text in enumerate(texts))
    return csv, calc("v", f"CAST(trim(v, '<>') AS {kind})"), select("v")


@only(*KINDS)
@settings(max_examples=5, phases=[Phase.generate])  # shrinking would take minutes
@given(data=st.data())
def test_every_type_makes_the_round_trip(kitchen, pantry, data):
    scale, without = data.draw(values.SCALES), "\0" * (pantry.kind == "postgres")
    # MariaDB and SQLite store zero without a sign.
    floats = values.BY_KIND["float"].map(lambda value: value if pantry.kind == "postgres" else value + 0.0)
    records = data.draw(values.records(30, text=values.texts(without), decimal=values.decimals(scale), float=floats))
    types = {"decimal": f"DECIMAL(38,{scale})", "integer": "BIGINT", "float": "DOUBLE", "instant": "TIMESTAMPTZ"}
    casts = ", ".join(f'CAST(? AS {types.get(kind, kind)}) AS "{kind}"' for kind in values.BY_KIND)
    select_all = " UNION ALL ".join([f"SELECT {casts}"] * len(records))
    texts = [values.spelled(record[kind]) for record in records for kind in values.BY_KIND]
    duckdb.execute(f"COPY ({select_all.replace('AS json', 'AS text')}) TO '{kitchen.folder}/in.parquet'", texts)
    source, as_json = {"type": "parquet", "path": "in.parquet"}, calc("json", 'CAST("json" AS json)')

    pantry.clear()
    kitchen.run(None, as_json, source=source)
    expected = (kitchen.folder / "out.ndjson").read_bytes()
    for mode in ("create", "append"):
        kitchen.run(None, as_json, source=source, target=pantry.table("t", mode))
    kitchen.run(source=pantry.table("t"))
    assert (kitchen.folder / "out.ndjson").read_bytes() == expected * 2


@pytest.mark.parametrize(
    ("pantry", "declared", "kind", "good", "bad"),
    [
        *(
            (server, *case)
            for server in ("postgres", "mariadb")
            for case in [
                ("varchar(3)", "text", "é😀a", "abcd"),
                ("varchar(3)", "text", "ab ", "abc "),
                ("char(3)", "text", "abc", "a "),
                ("decimal(5,2)", "decimal(9,3)", "999.990", "1.005"),
                ("decimal(5,2)", "integer", "-999", "1000"),
                ("decimal(5,2)", "float", "0.1", "0.125"),
                ("smallint", "integer", "-32768", "32768"),
                ("bigint", "decimal(9,1)", "2.0", "2.5"),
                ("float4", "float", "0.1", "0.123456789"),
                ("float8", "integer", "9007199254740992", "9007199254740993"),
                ("time(3)", "time", "10:00:00.123", "10:00:00.1234"),
                ("date", "datetime", "2024-01-01T00:00:00", "2024-01-01T00:00:01"),
                ("json", "text", "[1]", "[1"),
            ]
        ),
        ("postgres", "timestamptz(0)", "instant", "2024-01-01T00:00:00Z", "2024-01-01T00:00:00.5Z"),
        ("postgres", "numeric(3,-2)", "integer", "1200", "1250"),
        ("postgres", "money", "decimal(9,3)", "1.250", "1.255"),
        ("postgres", "interval(0)", "text", "00:00:01", "00:00:01.5"),
        ("postgres", "numeric(50,1)", "text", "9" * 49 + ".5", "0.25"),
        ("mariadb", "decimal(50,1)", "text", "-" + "9" * 49 + ".5", "0.25"),
        ("mariadb", "time", "text", "-100:00:00", "100:00:00.5"),
        ("postgres", "inet", "text", "10.1.2.3", "ten"),
        ("postgres", "bytea", "text", "\\x00ff", "plain"),
        ("mariadb", "datetime", "datetime", "2024-01-01T00:00:00", "2024-01-01T00:00:00.5"),
        ("mariadb", "timestamp NULL", "instant", "2024-01-01T00:00:00Z", "1960-01-01T00:00:00Z"),
        ("mariadb", "int unsigned", "integer", "4294967295", "-1"),
        ("mariadb", "year", "integer", "2024", "24"),
        ("mariadb", "enum('a','it''s')", "text", "it's", "A"),
        ("mariadb", "set('a','b')", "text", "b", "B"),
        ("mariadb", "text CHARSET latin1", "text", "é", "😀"),
        ("mariadb", "binary(2)", "text", "\\x00ff", "\\xff"),
        ("sqlite", "decimal(30,2)", "decimal(30,2)", "19.99", "1234567890123456789.01"),
        ("sqlite", "numeric", "decimal(30,2)", "5.00", "1234567890123456800.00"),
        ("sqlite", "numeric", "decimal(30,0)", "9007199254740993", "9223372036854775808"),
        ("postgres", "char(3)", "text", "a  ", "a "),
        ("postgres", "text", "text", "a", "a\0b"),
        ("sqlite", "real", "integer", "1", "9007199254740993"),
        ("sqlite", "integer", "decimal(9,1)", "2.0", "2.5"),
        ("sqlite", "string", "text", "seven", "007"),
        ("sqlite", "json", "json", "[1.10]", "1.10"),
    ],
    indirect=["pantry"],
)
def test_a_value_that_the_column_cannot_hold_is_an_error(kitchen, pantry, declared, kind, good, bad):
    pantry.sql(f"CREATE TABLE t (v {declared})")
    message = kitchen.failure(*typed(kind, good, None, bad), target=pantry.table("t", "append"))
    shown = bad.replace("T", " ").removesuffix("Z") if "timestamp N" in declared else bad
    assert "Row 3 cannot be written (v = " in message and shown in message
    assert pantry.sql("SELECT count(*) FROM t") == [(0,)]
    kitchen.run(*typed(kind, good, None), target=pantry.table("t", "append"))
    assert pantry.sql("SELECT count(*), count(v) FROM t") == [(2, 1)]


@only(*KINDS)
def test_validation_names_every_column_that_does_not_fit_and_writes_nothing(kitchen, pantry):
    assert kitchen.problems("id\n1\n", target=pantry.table("t")) == []
    assert not pantry.address.exists() if pantry.kind == "sqlite" else list_tables(pantry.address) == []
    pantry.sql("CREATE TABLE t (id int, name text, needed int NOT NULL, spare int NOT NULL DEFAULT 1)")
    wrong_type, unknown, needed = kitchen.problems("ID,nmae\none,Ada\n", target=pantry.table("t", "append"))
    assert "“ID” is text here" in wrong_type and "Did you mean “name”?" in unknown and "“needed”" in needed
    assert "exists already" in kitchen.problems("id\n1\n", target=pantry.table("t", "create"))[0]
    assert "identify a row" in kitchen.problems("id\n1\n", target=pantry.table("t", "upsert"))[0]


@only(*KINDS)
def test_odd_names_stay_names(kitchen, pantry):
    csv = '"a""b",`c`,100%s,x; --,$1?\n1,2,3,4,5\n'
    for mode in ("create", "upsert", "replace"):
        kitchen.run(csv, target=pantry.table("Odd \"`'%s", mode, keys=["100%s"]))
    assert kitchen.csv(source=pantry.table("Odd \"`'%s")) == csv


@only("postgres", "mariadb")
def test_a_name_is_never_cut(kitchen, pantry):
    assert "x" * 70 in kitchen.problems("x" * 70 + "\n1\n", target=pantry.table("t"))[0]


@only(*KINDS)
def test_replace_keeps_the_table_itself(kitchen, pantry):
    pantry.sql("CREATE TABLE t (id int)", "CREATE UNIQUE INDEX once ON t (id)", "INSERT INTO t VALUES (9)")
    if pantry.kind == "postgres":
        pantry.sql("GRANT SELECT ON t TO PUBLIC")
    kitchen.run("id\n1\n2\n", target=pantry.table("t", "replace"))
    assert pantry.sql("SELECT id FROM t ORDER BY id") == [(1,), (2,)]
    assert "Row 2 cannot be written" in kitchen.failure("id\n3\n1\n", target=pantry.table("t", "append"))
    if pantry.kind == "postgres":
        assert pantry.sql("SELECT has_table_privilege('public', 't', 'SELECT')") == [(True,)]


@only(*KINDS)
def test_upsert_updates_by_key_and_adds_the_rest(kitchen, pantry):
    pantry.sql(
        "CREATE TABLE t (shop varchar(9), id int, name varchar(9) UNIQUE, note text)",
        "INSERT INTO t VALUES ('a', 1, 'old', 'kept'), ('b', 1, 'other', 'kept')",
    )
    target = pantry.table("t", "upsert", keys=["shop", "id"])
    kitchen.run("shop,id,name\na,1,new\na,2,added\n", target=target)
    expected = [("a", 1, "new", "kept"), ("a", 2, "added", None), ("b", 1, "other", "kept")]
    assert pantry.sql("SELECT * FROM t ORDER BY shop, id") == expected
    twice = kitchen.failure("shop,id,name\nc,1,x\nc,2,y\nc,1,z\n", target=target)
    assert "Row 3 cannot be written (shop = c, id = 1). Row 1 has the same key." in twice
    assert "A key cannot be null" in kitchen.failure("shop,id,name\nc,1,x\nc,,y\n", target=target)
    assert "The database says" in kitchen.failure("shop,id,name\nc,1,other\n", target=target)
    assert pantry.sql("SELECT * FROM t ORDER BY shop, id") == expected


def three_targets(kitchen, pantry, last_id):
    """A pipeline that replaces a table, makes one, and appends to a third that takes no negative id."""
    pantry.sql("CREATE TABLE a (id int)", "CREATE TABLE c (id int CHECK (id >= 0))", "INSERT INTO a VALUES (7)")
    others = [
        kitchen.table("a", "id\n1\n") | {"target": pantry.table("a", "replace")},
        kitchen.table("b", "id\n2\n") | {"target": pantry.table("b")},
    ]
    csv = "id\n" + "".join(f"{id}\n" for id in [*range(50_000), last_id, 1])
    return kitchen.document(csv, others=others, target=pantry.table("c", "append"))


def assert_untouched(pantry):
    assert list_tables(pantry.address) == ["a", "c"]
    assert pantry.sql("SELECT id, (SELECT count(*) FROM c) FROM a") == [(7, 0)]


@only(*KINDS)
def test_a_load_that_fails_halfway_changes_nothing(kitchen, pantry):
    *others, last = three_targets(kitchen, pantry, -1)["tables"]
    assert "Row 50001 cannot be written" in kitchen.failure(others=others, **last)
    assert_untouched(pantry)
    if pantry.kind == "mariadb":
        assert pantry.sql("SHOW TABLES") == [("a",), ("c",)]


@only(*KINDS)
def test_a_cancelled_load_changes_nothing(kitchen, pantry, monkeypatch):
    observer, finish, finished = Observer(), DatabaseWriter.finish, []
    monkeypatch.setattr(DatabaseWriter, "finish", lambda *arguments: finished.append(finish(*arguments)))
    observer.cancelled = lambda: len(finished) >= 2
    with pytest.raises(Cancelled):
        run(three_targets(kitchen, pantry, 0), Folder(kitchen.folder), observer=observer)
    assert_untouched(pantry)


@only(*KINDS)
def test_a_killed_load_changes_nothing_and_the_next_commits_everything(kitchen, pantry):
    document = three_targets(kitchen, pantry, 0)
    code = """if True:
        import json, os, pathlib, sys
        from transformers import environment
        from transformers.running import run
        from transformers.targets.database import DatabaseWriter
        DatabaseWriter.publish = lambda self: os.kill(os.getpid(), 9)
        run.run(json.loads(sys.argv[1]), environment.Folder(pathlib.Path(sys.argv[2])))"""
    assert subprocess.run([sys.executable, "-c", code, json.dumps(document), kitchen.folder]).returncode == -9
    assert_untouched(pantry)
    run(document, Folder(kitchen.folder))
    assert pantry.sql("SELECT a.id, b.id, (SELECT count(*) FROM c) FROM a, b") == [(1, 2, 50_002)]
    if pantry.kind == "mariadb":
        assert pantry.sql("SHOW TABLES") == [("a",), ("b",), ("c",)]


@only("sqlite")
def test_a_failed_load_leaves_no_new_file(kitchen, pantry):
    assert "Row 2" in kitchen.failure("id\n1\n1\n", target=pantry.table("t", keys=["id"]))
    assert [file.name for file in kitchen.folder.iterdir()] == ["in.csv"]


@only(*KINDS)
def test_foreign_keys_decide_the_order_and_replace_never_cascades(kitchen, pantry):
    pantry.sql(
        "CREATE TABLE parent (id int PRIMARY KEY)",
        "CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE)",
        "INSERT INTO parent VALUES (1)",
        "INSERT INTO child VALUES (1)",
    )
    assert "rows of “child”" in kitchen.failure("id\n2\n", target=pantry.table("parent", "replace"))
    child = kitchen.table("child", "id\n2\n") | {"target": pantry.table("child", "replace")}
    kitchen.run("id\n2\n", others=[child], target=pantry.table("parent", "replace"))
    assert pantry.sql("SELECT * FROM parent, child") == [(2, 2)]


@only(*KINDS)
def test_a_table_can_be_replaced_from_itself_with_its_rejects_beside_it(kitchen, pantry):
    pantry.sql("CREATE TABLE t (price decimal(9,2))", "INSERT INTO t VALUES (4), (0)")
    step = calc("price", "round(1 / price, 2)", on_error="reject")
    ends = {"source": pantry.table("t"), "target": pantry.table("t", "replace"), "rejects": pantry.table("bad")}
    kitchen.run(None, step, **ends)
    assert kitchen.rows(source=pantry.table("t")) == [(Decimal("0.25"),)]
    assert [record["row"] for record in kitchen.records(source=pantry.table("bad"))] == [2]


@pytest.mark.parametrize(
    ("pantry", "row"),
    [
        (
            "postgres",
            {"uuid": "gen_random_uuid()", "int[]": "'{1}'", "char(4)": "'ab'", "money": "1234.5", "bit(3)": "'101'"}
            | {"interval": "'1 day'", "jsonb": "'[1.0]'", "timetz": "'10:00+02'", "bytea": "'a'", "numeric": "1.50"},
        ),
        (
            "mariadb",
            {"uuid": "uuid()", "bit(1)": "1", "bit(9)": "300", "year": "2020", "float": "0.1", "json": "'[1]'"}
            | {"blob": "x'00'", "timestamp(3)": "now(3)", "bigint unsigned": "~0", "set('a','b')": "'a,b'"},
        ),
    ],
    indirect=["pantry"],
)
def test_a_databases_own_types_can_be_copied_to_a_table_of_the_same_shape(kitchen, pantry, row):
    columns = ", ".join(f"c{at} {declared}" for at, declared in enumerate(row))
    pantry.sql(
        *(f"CREATE TABLE {name} ({columns})" for name in "ab"), f"INSERT INTO a SELECT {', '.join(row.values())}"
    )
    kitchen.run(source=pantry.table("a"), target=pantry.table("b", "append"))
    assert pantry.sql("SELECT * FROM b") == pantry.sql("SELECT * FROM a")


@only("sqlite")
def test_tables_in_one_file_each_get_their_own_rejects(kitchen, pantry):
    step = calc("id", "1 / id", on_error="reject")
    first = kitchen.table("first", "id\n0\n") | {"steps": [step], "target": pantry.table("a")}
    kitchen.run("id\n1\n0\n", step, others=[first], target=pantry.table("b"))
    assert [kitchen.read(file.name)[0]["row"] for file in sorted(kitchen.folder.glob("*rejects*"))] == [1, 2]


@only("mariadb")
def test_a_table_without_transactions_is_refused(kitchen, pantry):
    pantry.sql("CREATE TABLE t (id int) ENGINE=MyISAM")
    assert "cannot undo a failed load" in kitchen.problems("id\n1\n", target=pantry.table("t", "append"))[0]


@only(*KINDS)
def test_text_that_looks_like_sql_stays_text_in_every_statement(kitchen, pantry):
    odd = ["\\", "'", "\\'", "''", "'); DROP TABLE t; -- ", "%s", "\\N", "NULL", "\x1a\r\n\t", "縗'", None]
    rows = [{"n": n, "v": odd[n % len(odd)], "filler": "x" * 300} for n in range(2000)]
    kitchen.run(source={"type": "rows", "rows": rows}, target=pantry.table("t", "create"))
    assert pantry.sql("SELECT n, v FROM t ORDER BY n") == [(row["n"], row["v"]) for row in rows]
