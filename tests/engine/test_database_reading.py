import re
import threading
from contextlib import closing
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.databases import KINDS, only
from transformers.context import GLIMPSE_ROWS, Context
from transformers.databases import list_tables
from transformers.databases.mysql import Mysql
from transformers.databases.postgres import Postgres
from transformers.databases.sqlite import Sqlite
from transformers.databases.statement import parse
from transformers.environment import Folder
from transformers.planning.plan import Plan
from transformers.problems import Cancelled, Invalid
from transformers.running.run import run
from transformers.running.watch import Observer

MANY = {
    "postgres": "SELECT n FROM generate_series(1, {}) AS n",
    "mariadb": "SELECT CAST(seq AS SIGNED) AS n FROM seq_1_to_{}",
    "sqlite": "WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < {}) SELECT n FROM s",
}


def planned(kitchen, source, purpose, copies=None, **more):
    """The source's `Rows`, and its values."""
    environment = Folder(kitchen.folder)
    environment.copies = copies
    with Context(environment, purpose) as context:
        plan = Plan(context, kitchen.document(source=source, **more)).whole()
        assert not plan.problems
        rows = plan.tables[0].source
        ids = ", ".join(column.id for column in rows.columns)
        return rows, context.database.execute(f"SELECT {ids} FROM ({rows.relation})").fetchall()


def column(kitchen, pantry, declared, *values):
    """The type and the values that a column is read as. Validation, preview and run must agree on the type."""
    pantry.sql(f"CREATE TABLE t (v {declared})", "INSERT INTO t VALUES " + ", ".join(f"({v})" for v in values))
    types = {planned(kitchen, pantry.table("t"), each)[0].columns[0].type for each in ("validate", "glimpse", "run")}
    [type] = types
    return type.kind, [value for (value,) in kitchen.rows(source=pantry.table("t"))]


@pytest.mark.parametrize(
    ("pantry", "declared", "stored", "kind", "read"),
    [
        ("postgres", "numeric", ["1.5", "-0.125", "10"], "decimal", [Decimal("1.5"), Decimal("-0.125"), 10]),
        ("postgres", "numeric", ["1.5", "'NaN'"], "text", ["1.5", "NaN"]),
        ("postgres", "numeric(60,2)", ["1e50"], "text", [f"{10**50}.00"]),
        ("postgres", "numeric(60,30)", ["1e20"], "decimal", [10**20]),
        ("postgres", "real", ["0.1", "'NaN'", "'-Infinity'"], "float", [Decimal("0.1"), "nan", "-inf"]),
        ("postgres", "int[]", ["'{1,NULL}'"], "text", ["{1,NULL}"]),
        ("postgres", "bytea", ["'\\x00ff'"], "text", ["\\x00ff"]),
        ("postgres", "interval", ["'1 month 2 s'"], "text", ["1 mon 00:00:02"]),
        ("postgres", "text", ["NULL", "''", "E'\\uFEFF\\r\\n\"'"], "text", [None, "", '\ufeff\r\n"']),
        ("postgres", "json", ["E'{\"a\":\\n 1.10}'"], "json", [{"a": Decimal("1.10")}]),
        ("postgres", "timestamptz", ["'2024-07-01 00:30+02'"], "instant", ["2024-06-30T22:30:00Z"]),
        ("mariadb", "bigint unsigned", [2**64 - 1, 1], "decimal", [2**64 - 1, 1]),
        ("mariadb", "int(5) zerofill", [42], "integer", [42]),
        ("mariadb", "decimal(65,30)", ["12345678901.25", 1], "decimal", [Decimal("12345678901.25"), 1]),
        ("mariadb", "boolean", [0, 1, "NULL"], "boolean", [False, True, None]),
        ("mariadb", "boolean", [0, 7], "integer", [0, 7]),
        ("mariadb", "float", [16777216, 0.1], "float", [16777216, Decimal("0.1")]),
        ("mariadb", "time", ["'100:00:00'", "'-01:00:00'"], "text", ["100:00:00", "-01:00:00"]),
        ("mariadb", "bit(10)", [513], "integer", [513]),
        ("mariadb", "varbinary(4)", ["x'00ff'"], "text", ["\\x00ff"]),
        ("mariadb", "json", ["'[1.10, 2]'"], "json", [[Decimal("1.10"), 2]]),
        ("mariadb", "timestamp NULL", ["'2024-07-01 00:30'"], "instant", ["2024-07-01T07:30:00Z"]),
        ("sqlite", "", [1, "'1'", 1.5, "x'ff'", "NULL"], "json", [1, "1", Decimal("1.5"), {"hex": "ff"}, None]),
        ("sqlite", "integer", [1, "'n/a'"], "json", [1, "n/a"]),
        ("sqlite", "", [2**53 + 1, 0.5], "json", [2**53 + 1, Decimal("0.5")]),
        ("sqlite", "", [2, 0.5], "float", [2, Decimal("0.5")]),
        ("sqlite", "decimal(10,2)", [19.99, 5, 0.125], "decimal", [Decimal("19.99"), 5, Decimal("0.125")]),
        ("sqlite", "date", ["'2024-01-31'", "'soon'"], "text", ["2024-01-31", "soon"]),
        ("sqlite", "datetime", ["'2024-07-01 00:30:00+02:00'"], "instant", ["2024-06-30T22:30:00Z"]),
        ("sqlite", "boolean", [0, 2], "integer", [0, 2]),
        ("sqlite", "text", ["'007'", "'1'"], "text", ["007", "1"]),
    ],
    indirect=["pantry"],
)
def test_a_column_gets_a_type_that_holds_its_values(kitchen, pantry, declared, stored, kind, read):
    assert column(kitchen, pantry, declared, *stored) == (kind, read)


@pytest.mark.parametrize(
    ("pantry", "declared", "value"),
    [
        ("postgres", "date", "infinity"),
        ("postgres", "timestamp", "0044-03-15 12:00:00 BC"),
        ("postgres", "numeric(5,2)", "NaN"),
        ("mariadb", "date", "0000-00-00"),
    ],
    indirect=["pantry"],
)
def test_a_value_that_its_type_lacks_is_a_row_error_until_it_is_read_as_text(kitchen, pantry, declared, value):
    pantry.sql(f"CREATE TABLE t (v {declared})", f"INSERT INTO t VALUES (NULL), ('{value}')")
    assert re.search(rf"row 2: .*Read as text.*\(v = {value}\)", kitchen.failure(source=pantry.table("t")))
    assert kitchen.rows(source=pantry.table("t", text_columns=["v"])) == [(None,), (value,)]


@only(*KINDS)
def test_tables_are_listed_and_a_wrong_name_gets_a_suggestion(kitchen, pantry):
    pantry.sql("CREATE TABLE orders (id int)", "CREATE VIEW ids AS SELECT id FROM orders")
    assert list_tables(pantry.address) == ["ids", "orders"]
    assert planned(kitchen, pantry.table("Orders"), "glimpse")[0].options == {"table": ["ids", "orders"]}
    assert kitchen.csv(source=pantry.table("orders")) == "id\n"
    assert "Did you mean “orders”?" in kitchen.problems(source=pantry.table("ordres"))[0]


@only(*KINDS)
def test_parameters_are_values(kitchen, pantry):
    pantry.sql("CREATE TABLE t (name varchar(20), price decimal(9,2))", "INSERT INTO t VALUES ('a%', 5.5), ('b', 9)")
    source = pantry.query("SELECT name, '$who' AS name FROM t WHERE name = $who AND price + 0 > $least; -- $none")
    assert kitchen.records(source=source, parameters={"who": "a%", "least": Decimal("5.25")}) == [
        {"name": "a%", "name_2": "$who"}
    ]
    assert kitchen.rows(source=source, parameters={"who": "' OR ''='", "least": 0}) == []
    assert "There is no parameter “who”." in kitchen.problems(source=source)[0]


@only(*KINDS)
def test_a_parameter_may_be_null_in_a_query_whose_values_decide_its_types(kitchen, pantry):
    pantry.sql("CREATE TABLE t (name varchar(9), sold boolean, price numeric)", "INSERT INTO t VALUES ('a', true, 2)")
    source = pantry.query("WITH x AS (SELECT * FROM t) SELECT sold, price, price FROM x WHERE $n IS NULL OR name = $n")
    assert kitchen.problems(source=source, parameters={"n": "a"}) == []
    assert [kitchen.rows(source=source, parameters={"n": n}) for n in (None, "b")] == [[(True, 2, 2)], []]


@given(st.sampled_from([Postgres, Mysql, Sqlite]), st.text("$a;'-/*\n \"`", max_size=12))
def test_a_dollar_or_semicolon_in_a_string_is_text(dialect, text):
    string = "'" + text.replace("'", "''") + "'"
    statement = parse(f"SELECT {string}, $a, {string} /* $b; */;", dialect.quoted, {"a": 1})
    assert (statement.sql("?"), statement.values) == (f"SELECT {string}, ?, {string} /* $b; */", (1,))


@only(*KINDS)
def test_a_query_cannot_write(kitchen, pantry):
    pantry.sql("CREATE TABLE t (id int)", "INSERT INTO t VALUES (1)")
    file = kitchen.folder / "other.db"
    queries = ["DELETE FROM t", "DELETE FROM t RETURNING id", "SELECT 1; DELETE FROM t", "DROP TABLE t", "-- nothing"]
    queries += {
        "postgres": ["WITH gone AS (DELETE FROM t RETURNING id) SELECT * FROM gone", "SELECT * INTO u FROM t"],
        "mariadb": ["SELECT 1 INTO @x", f"LOAD DATA LOCAL INFILE '{file}' INTO TABLE t", "SET @x = 1"],
        "sqlite": [f"ATTACH '{file}' AS other", f"VACUUM INTO '{file}'", "WITH x AS (SELECT 1) DELETE FROM t"],
    }[pantry.kind] + ["SELECT file FROM pragma_database_list"]
    for query in queries:
        assert "setting “query”" in kitchen.problems(source=pantry.query(query))[0], query
    assert (pantry.sql("SELECT * FROM t"), list_tables(pantry.address), file.exists()) == ([(1,)], ["t"], False)


@only("mariadb")
@settings(max_examples=15)
@given(
    lengths=st.lists(st.tuples(*[st.sampled_from([None, 0, 1, 250, 251, 252, 8200, 65535, 65536])] * 3), max_size=40),
    repeats=st.sampled_from([1, 9]),
)
def test_cells_of_any_length_arrive_whole(kitchen, pantry, lengths, repeats):
    pantry.clear()
    pantry.sql("CREATE TABLE t (n int PRIMARY KEY, a int, b int, c int)")
    rows = list(enumerate(lengths * repeats))
    with closing(pantry.connect()) as connection:
        connection.cursor().executemany("INSERT INTO t VALUES (%s, %s, %s, %s)", [(n, *each) for n, each in rows])
    cells = ", ".join(f"repeat('{name}', {name}) AS {name}" for name in "abc")
    expected = [
        tuple(None if size is None else name * size for name, size in zip("abc", each, strict=True)) for _, each in rows
    ]
    assert planned(kitchen, pantry.query(f"SELECT {cells} FROM t ORDER BY n"), "run")[1] == expected


@only("mariadb")
def test_text_that_is_not_unicode_is_refused_by_its_column(kitchen, pantry):
    pantry.sql("CREATE TABLE t (note text)", "INSERT INTO t VALUES (x'eda0bdedb880')")
    with pytest.raises(Invalid, match="“note” holds bytes that are not UTF-8"):
        kitchen.run(source=pantry.table("t"))


@only("mariadb")
def test_a_row_of_several_packets_arrives_whole(kitchen, pantry):
    pantry.sql(f"SET GLOBAL max_allowed_packet = {2**25}")
    sizes = [3, 2**24 - 6, 2**24 - 5, 2**24 + 1, 4]  # the second row fills a packet exactly
    query = " UNION ALL ".join(f"SELECT repeat('x', {size}) AS text, NULL AS nothing" for size in sizes)
    assert planned(kitchen, pantry.query(query), "run")[1] == [("x" * size, None) for size in sizes]


@only("mariadb")
def test_a_query_with_single_floats_keeps_its_order(kitchen, pantry):
    pantry.sql("CREATE TABLE t (v float)", "INSERT INTO t VALUES (1), (1234567), (2)")
    assert kitchen.rows(source=pantry.query("SELECT v FROM t ORDER BY v DESC")) == [(1234567,), (2,), (1,)]
    assert kitchen.rows(source=pantry.query("SELECT v FROM t ORDER BY v DESC LIMIT 2")) == [(1234567,), (2,)]


@only(*KINDS)
def test_a_glimpse_fetches_only_the_first_rows(kitchen, pantry):
    pantry.sql("CREATE TABLE t (id int)")
    endless = "SELECT generate_series(1, 2000000000) AS n" if pantry.kind == "postgres" else MANY[pantry.kind]
    rows, values = planned(kitchen, pantry.query(endless.format(2_000_000_000) + " LIMIT 1999999999"), "glimpse")
    assert rows.partial and values == [(n,) for n in range(1, GLIMPSE_ROWS + 1)]
    rows, values = planned(kitchen, pantry.query(MANY[pantry.kind].format(GLIMPSE_ROWS)), "glimpse")
    assert not rows.partial and len(values) == GLIMPSE_ROWS


@only("postgres", "mariadb")
def test_validation_fetches_no_rows(kitchen, pantry):
    failing = {"postgres": "SELECT 1 / (n - 1) FROM generate_series(1, 2) AS n", "mariadb": "SELECT sleep(600) LIMIT 5"}
    assert kitchen.problems(source=pantry.query(failing[pantry.kind])) == []


@only("postgres")
@pytest.mark.parametrize("last", [1, 3, 30_000])
def test_a_query_that_fails_among_its_rows_fails_the_run(kitchen, pantry, last):
    query = f"SELECT 1 / ({last} - n) AS v FROM generate_series(1, {last}) AS n"
    with pytest.raises(Invalid, match="division by zero"):
        kitchen.run(source=pantry.query(query))


@only(*KINDS)
def test_a_slow_query_can_be_cancelled(kitchen, pantry):
    pantry.sql("CREATE TABLE t (id int)")
    slow = {"postgres": "SELECT pg_sleep(600)", "mariadb": "SELECT sum(seq % 7) FROM seq_1_to_99999999999"}
    query = slow.get(pantry.kind) or f"SELECT max(n) FROM ({MANY['sqlite'].format(10**12)})"
    observer, asked = Observer(), threading.Event()
    observer.cancelled = asked.is_set
    threading.Timer(0.2, asked.set).start()
    with pytest.raises(Cancelled):
        run(kitchen.document(source=pantry.query(query)), Folder(kitchen.folder), observer=observer)


@only("sqlite")
def test_kept_copies_follow_the_wal_file_and_the_parameters(kitchen, pantry):
    source, copies = pantry.query("SELECT id FROM t WHERE id >= $least"), kitchen.folder / "copies"
    with closing(pantry.connect()) as other:
        other.executescript("PRAGMA journal_mode = wal; CREATE TABLE t (id int); INSERT INTO t VALUES (1)")
        assert planned(kitchen, source, "glimpse", copies, parameters={"least": 1})[1] == [(1,)]
        other.execute("INSERT INTO t VALUES (2)")
        for purpose in ("glimpse", "run"):
            assert planned(kitchen, source, purpose, copies, parameters={"least": 1})[1] == [(1,), (2,)]
            assert planned(kitchen, source, purpose, copies, parameters={"least": 2})[1] == [(2,)]
    assert kitchen.problems(source=source, parameters={"least": 1}) == []
    assert [file.name for file in kitchen.folder.glob("pantry*")] == ["pantry.db"]
