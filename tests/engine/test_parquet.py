import datetime
import uuid
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SOURCE = {"type": "parquet", "path": "in.parquet"}


def save(kitchen, name="in.parquet", options=None, **columns):
    pq.write_table(pa.table(columns), kitchen.folder / name, **options or {})


def written(kitchen, **settings):
    kitchen.run(source=SOURCE | settings)
    return (kitchen.folder / "out.ndjson").read_text().splitlines()


NESTED = pa.struct({"a": pa.list_(pa.decimal128(30, 20)), "A": pa.timestamp("ns", "UTC"), 'q"': pa.string()})


@pytest.mark.parametrize(
    ("value", "type", "expected"),
    [
        (-128, pa.int8(), "-128"),
        (2**32 - 1, pa.uint32(), "4294967295"),
        (2**64 - 1, pa.uint64(), "18446744073709551615"),
        (0.1, pa.float32(), "0.1"),
        (float("nan"), pa.float32(), '"nan"'),
        (Decimal("1.10"), pa.decimal128(5, 2), "1.10"),
        (Decimal("-0.5"), pa.decimal128(38, 38), "-0.5" + "0" * 36),
        (Decimal("1" * 45 + ".5"), pa.decimal256(76, 20), f'"{"1" * 45}.5"'),
        (-1000, pa.timestamp("ns"), '"1969-12-31T23:59:59.999999"'),
        (1000, pa.timestamp("ns", "Asia/Tokyo"), '"1970-01-01T00:00:00.000001Z"'),
        (1, pa.timestamp("ms", "Europe/Berlin"), '"1970-01-01T00:00:00.001Z"'),
        (1000, pa.time64("ns"), '"00:00:00.000001"'),
        (uuid.UUID(int=1).bytes, pa.uuid(), '"00000000-0000-0000-0000-000000000001"'),
        (b"\xff\x00", pa.binary(), '"/wA="'),
        (None, pa.null(), "null"),
        ('{"a": 1.10,\n"b": "x y"}', pa.json_(), '{"a":1.10,"b":"x y"}'),
        ([[1, None], [], None], pa.list_(pa.list_(pa.int64())), "[[1,null],[],null]"),
        ([(1, Decimal("1.10")), (2, None)], pa.map_(pa.int32(), pa.decimal128(5, 2)), '{"1":1.10,"2":null}'),
        (
            {"a": [Decimal("0.12345678901234567891")], "A": 1, 'q"': "\n"},
            NESTED,
            '{"a":[0.12345678901234567891],"A":"1970-01-01T00:00:00.000000001Z","q\\"":"\\n"}',
        ),
    ],
)
def test_each_type_is_read_without_loss(kitchen, value, type, expected):
    save(kitchen, v=pa.array([value, None], type))
    assert written(kitchen) == [f'{{"v":{expected}}}', '{"v":null}']


@pytest.mark.parametrize(
    ("value", "type", "options", "text"),
    [
        (1001, pa.timestamp("ns"), {}, "1970-01-01T00:00:00.000001001"),
        (1001, pa.timestamp("ns", "UTC"), {}, "1970-01-01T00:00:00.000001001Z"),
        (1001, pa.timestamp("ns"), {"use_deprecated_int96_timestamps": True}, "1970-01-01T00:00:00.000001001"),
        (1001, pa.time64("ns"), {}, "00:00:00.000001001"),
        (3_000_000, pa.date32(), {}, "10183-09-21"),
        (2**63 - 1, pa.timestamp("us", "UTC"), {}, "infinity"),
        (2**63 - 1, pa.timestamp("ns"), {}, "infinity"),
        (Decimal("1E-38"), pa.decimal128(38, 38), {}, "0." + "0" * 37 + "1"),
        (3_000_000, pa.date32(), {"write_statistics": False}, "10183-09-21"),
        ("[1,]", pa.json_(), {}, "[1,]"),
        ('{"a":1,}', pa.json_(), {}, '{"a":1,}'),
        ("[-Infinity]", pa.json_(), {}, "[-Infinity]"),
        ("nan", pa.json_(), {}, "nan"),
    ],
)
def test_a_value_that_cannot_be_held_is_a_row_error_unless_pinned_as_text(kitchen, value, type, options, text):
    save(kitchen, options=options, k=[1, 2], v=pa.array([None, value], type))
    failure = kitchen.failure(source=SOURCE)
    assert "row 2" in failure and f"v = {text}" in failure
    assert kitchen.rows(source=SOURCE | {"on_error": "reject"}) == [(1, None)]
    assert kitchen.rows(source=SOURCE | {"columns": {"v": "text"}}) == [(1, None), (2, text)]


@pytest.mark.parametrize("text", ["[1}", '{"a"}', "01", ""])
def test_broken_json_fails_the_run_even_if_no_step_uses_it(kitchen, text):
    save(kitchen, k=[1], v=pa.array([text], pa.json_()))
    assert "Invalid JSON" in kitchen.problems(source=SOURCE)[0]
    save(
        kitchen, options={"row_group_size": 200_000}, k=range(200_001), v=pa.array(["1"] * 200_000 + [text], pa.json_())
    )
    assert "Invalid JSON" in kitchen.failure(None, {"type": "select_columns", "columns": ["k"]}, source=SOURCE)


def test_rows_are_counted_even_if_the_footer_has_another_total(kitchen):
    save(kitchen, k=list(range(50)))
    data = (file := kitchen.folder / "in.parquet").read_bytes()
    footer = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    file.write_bytes(data[:footer] + data[footer:].replace(b"\x16\x64", b"\x16\x00", 1))  # 50 and 0 in Thrift
    assert pq.read_metadata(file).num_rows == 0
    report = kitchen.run(source=SOURCE)
    assert report.source.rows_in == report.written == len(kitchen.read("out.ndjson")) == 50


def test_times_in_older_layouts_are_read(kitchen):
    moments = [datetime.datetime(9999, 12, 31, 23, 59, 59), None]
    options = {"use_deprecated_int96_timestamps": True, "write_time_adjusted_to_utc": True}
    times = {unit: pa.array([1001, None], pa.time64(unit)) for unit in ("us", "ns")}
    save(kitchen, options=options, at=moments, **times)
    assert kitchen.rows(source=SOURCE) == [
        ("9999-12-31T23:59:59", "00:00:00.001001", "00:00:00.000001001"),
        (None,) * 3,
    ]


def test_variants_intervals_and_shapes_are_read(kitchen):
    select = "SELECT {'d': 0.1234567890123456789012}::VARIANT v, INTERVAL 3 DAY i, 'POINT(1 2)'::GEOMETRY g"
    duckdb.execute(f"COPY ({select}) TO '{kitchen.folder}/in.parquet'")
    assert kitchen.rows(source=SOURCE) == [({"d": Decimal("0.1234567890123456789012")}, "3 days", "POINT (1 2)")]


def test_bytes_can_be_read_as_text(kitchen):
    save(kitchen, v=["é".encode(), b"\xff"])
    assert kitchen.rows(source=SOURCE | {"binary": "hex"}) == [("c3a9",), ("ff",)]
    assert kitchen.rows(source=SOURCE | {"binary": "text", "on_error": "reject"}) == [("é",)]


def test_files_are_joined_by_name_and_numbers_widened(kitchen):
    save(kitchen, "a1.parquet", id=[1], n=[2], f=[1])
    save(kitchen, "a2.parquet", id=[2], n=[3], f=[2**53 + 1])
    save(kitchen, "a3.parquet", n=[Decimal("0.25")], ID=[3], f=[0.5], late=["x"])
    source = SOURCE | {"path": "a*.parquet", "on_error": "reject"}
    assert kitchen.csv(source=source) == "id,n,f,late\n1,2.00,1.0,\n3,0.25,0.5,x\n"
    assert kitchen.read("out.rejects.ndjson")[0]["values"] == {"f": "9007199254740993"}


def test_a_column_whose_type_differs_between_files_needs_a_pin(kitchen):
    save(kitchen, "a1.parquet", day=[datetime.date(2024, 1, 2)])
    save(kitchen, "a2.parquet", day=["2024-01-03"])
    source = SOURCE | {"path": "a*.parquet"}
    assert "“day” is date in one file and text in another" in kitchen.problems(source=source)[0]
    assert kitchen.rows(source=source | {"columns": {"day": "date"}}) == [("2024-01-02",), ("2024-01-03",)]


def test_names_that_differ_only_in_case_stay_apart(kitchen):
    save(kitchen, a=[1], A=[2], p1=[3])
    assert kitchen.records(source=SOURCE) == [{"a": 1, "A_2": 2, "p1": 3}]


def test_another_kind_of_file_is_refused(kitchen):
    kitchen.write("in.parquet", "a,b\n1,2\n" * 10)
    assert "not a readable Parquet file" in kitchen.problems(source=SOURCE)[0]


def test_the_target_marks_instants_and_json(kitchen):
    reading = {"columns": {"j": "json"}}
    csv = 'local,at,j,n\n2024-07-01T00:30:00,2024-07-01T00:30:00+02:00,"[1.10,1e400]",1.10\n'
    kitchen.run(csv, reading=reading, target={"type": "parquet", "path": "out.parquet"})
    table = pq.read_table(kitchen.folder / "out.parquet")
    assert table.schema.types == [pa.timestamp("us"), pa.timestamp("us", "UTC"), pa.json_(), pa.decimal128(38, 2)]
    assert table["at"][0].as_py() == datetime.datetime(2024, 6, 30, 22, 30, tzinfo=datetime.UTC)
    assert table["j"][0].as_py() == "[1.10,1e400]"
