"""Values of all ten types are written to each kind of file, read back, and compared by an independent reader.

- Parquet carries every value and its type.
- JSON and NDJSON carry every value. Pins bring back the types that JSON lacks.
- CSV and Excel carry every value but empty text, which comes back as null. Pins bring back the types.
- Excel carries 15 digits of a float.
"""

from math import inf

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests import values
from transformers.types import DIGITS, KINDS

FILES = {"csv": "csv", "excel": "xlsx", "json": "json", "ndjson": "ndjson", "parquet": "parquet"}


def arrow_table(records, scale):
    types = {
        "text": pa.string(),
        "integer": pa.int64(),
        "decimal": pa.decimal128(DIGITS, scale),
        "float": pa.float64(),
        "boolean": pa.bool_(),
        "date": pa.date32(),
        "time": pa.time64("us"),
        "datetime": pa.timestamp("us"),
        "instant": pa.timestamp("us", "UTC"),
        "json": pa.json_(),
    }
    # The number keeps a row of nulls from being an empty line, which a CSV or Excel source skips.
    columns = {kind: pa.array([record[kind] for record in records], types[kind]) for kind in KINDS}
    return pa.table({"number": range(len(records)), **columns})


@st.composite
def tables(draw):
    scale = draw(values.SCALES)
    return draw(values.records(max_size=20, decimal=values.decimals(scale))), scale


@pytest.mark.parametrize("format", FILES)
@settings(max_examples=12, phases=[Phase.generate])  # shrinking would take minutes, at two runs a try
@given(tables())
def test_every_type_survives_a_round_trip(kitchen, format, table):
    records, scale = table
    if format == "excel":
        records = [record | {"float": record["float"] and float(f"{record['float']:.15g}")} for record in records]
        records = [record | {"float": None} if record["float"] in (inf, -inf) else record for record in records]
    pq.write_table(arrow_table(records, scale), kitchen.folder / "given.parquet")
    file = {"type": format, "path": f"between.{FILES[format]}"}
    kitchen.run(source={"type": "parquet", "path": "given.parquet"}, target=file)

    pins = {kind: kind for kind in KINDS} | {"decimal": {"type": "decimal", "scale": scale}}
    source = file if format == "parquet" else file | {"columns": pins}
    kitchen.run(source=source, target={"type": "parquet", "path": "back.parquet"})

    if format in ("csv", "excel"):
        records = [record | {"text": record["text"] or None} for record in records]
    back, expected = pq.read_table(kitchen.folder / "back.parquet"), arrow_table(records, scale)
    assert back.to_pylist() == expected.to_pylist()
    assert back.schema.types == expected.schema.types


@pytest.mark.parametrize(("rows", "text"), [("1\n2\n", '[\n{"a":1},\n{"a":2}\n]\n'), ("", "[\n\n]\n")])
def test_the_json_target_writes_one_list(kitchen, rows, text):
    kitchen.run("a\n" + rows, target={"type": "json", "path": "out.json"})
    assert (kitchen.folder / "out.json").read_text() == text
