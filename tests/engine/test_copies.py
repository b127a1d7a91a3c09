import duckdb
from pyarrow import parquet

from transformers import copies
from transformers.catalogue import SOURCES
from transformers.context import Context
from transformers.environment import Folder


def copy_of(folder, query):
    """The number of rows that the source reports, and the file of its copy."""
    with duckdb.connect() as database:
        database.execute(f"COPY ({query}) TO '{folder / 'in.parquet'}' (ROW_GROUP_SIZE 2048)")
    environment = Folder(folder)
    environment.copies = folder / "copies"
    with Context(environment, "validate") as context:
        rows = copies.read(context, SOURCES["parquet"], {"type": "parquet", "path": "in.parquet", "binary": "base64"})
    [file] = rows.files
    return rows.count, parquet.ParquetFile(file)


def test_a_copy_keeps_the_rows_in_order(tmp_path):
    count, file = copy_of(tmp_path, "SELECT n FROM range(400000) AS numbers(n)")
    assert count == 400_000
    assert file.read().column(0).to_pylist() == list(range(count))
    assert file.metadata.row_group(0).num_rows > 50_000


def test_long_rows_are_copied_in_short_row_groups(tmp_path, monkeypatch):
    monkeypatch.setenv("STOCKPOT_MEMORY_LIMIT", "150MB")
    count, file = copy_of(tmp_path, "SELECT n, repeat('simmer ', 150) || n AS body FROM range(120000) AS numbers(n)")
    assert count == 120_000
    assert file.read(["k0"]).column(0).to_pylist() == list(range(count))
    assert max(file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)) < 50_000
    assert file.read_row_group(file.num_row_groups - 1)["k1"][-1].as_py() == "simmer " * 150 + "119999"
