"""Opening DuckDB with exact settings, and fencing it in."""

import os
import threading
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import duckdb

from .sql import file_literal, literal

Connection = duckdb.DuckDBPyConnection
Error = duckdb.Error
Interrupted = duckdb.InterruptException
BadInput = duckdb.InvalidInputException

_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "ieee_floating_point_ops": False,
    "python_enable_replacements": False,
    "max_expression_depth": 10_000,
    # Pushing a filter down copies the expressions that it passes, which doubles the work at each layer of a stage.
    # And a CSV file is taken to have a few dozen rows, so a join would build its hash table of the larger side.
    "disabled_optimizers": "filter_pushdown,cte_filter_pusher,build_side_probe_side,join_order",
}
_MEGABYTES_PER_CORE = 320
_ROOMY_MEGABYTES_PER_CORE = 768  # for at least four, which stays below a worker's limit for a run
_spares: list["_Spare"] = []
_sealed_lock = threading.Lock()


def _open() -> Connection:
    connection = duckdb.connect(config=_CONFIG)
    connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = true; SET enable_progress_bar_print = false")
    return connection


class _Spare(threading.Thread):
    connection: Connection | None = None

    def run(self) -> None:
        self.connection = _open()


def open_spares(count: int = 3) -> None:
    """Open the next connections in the background, as each takes a third of a preview. Not before a fork."""
    while len(_spares) < count:
        (spare := _Spare()).start()
        _spares.append(spare)


def _take() -> Connection:
    try:
        spare = _spares.pop(0)
    except IndexError:
        return _open()
    spare.join()
    return spare.connection or _open()


def memory_limit(*, roomy: bool) -> str:
    """Some work on wide or long rows cannot spill, since DuckDB takes 122,880 of them at a time on each core."""
    cores, installed = os.cpu_count() or 1, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 10**6
    more = min(_ROOMY_MEGABYTES_PER_CORE * max(4, cores), installed // 2) if roomy else 0
    return os.environ.get("STOCKPOT_MEMORY_LIMIT") or f"{max(_MEGABYTES_PER_CORE * max(2, cores), more)}MB"


def is_out_of_memory(error: BaseException) -> bool:
    """Through an Arrow stream, only the message arrives."""
    return str(error).startswith("Out of Memory Error")


def connect(scratch: Path, *, roomy: bool = False) -> Connection:
    """A connection for the engine's own SQL. Past its memory limit it spills into `scratch`."""
    connection, limit = _take(), memory_limit(roomy=roomy)
    spill = scratch / f"spill-{os.urandom(4).hex()}"  # DuckDB's names in it are the same for every database
    connection.execute(f"SET memory_limit = {literal(limit)}; SET temp_directory = {literal(spill)}")
    return connection


def fenced(scratch: Path, files: Iterable[Path], *, roomy: bool = False) -> Connection:
    """A connection for SQL made from users' formulas: it reaches `scratch` and `files`, and its settings are locked."""
    connection = connect(scratch, roomy=roomy)
    # A name with wildcard characters is checked twice: as the readers are given it, and as it is.
    paths = ", ".join(spell(file) for file in files for spell in (literal, file_literal))
    connection.execute(
        f"SET allowed_directories = [{literal(scratch)}]; SET allowed_paths = [{paths}];"
        "SET enable_external_access = false; SET lock_configuration = true"
    )
    return connection


@cache
def _sealed(process: int) -> Connection:
    """Keyed by process, since a connection does not survive a fork."""
    return _take().execute("SET threads = 1; SET enable_external_access = false; SET lock_configuration = true")


def evaluate(sql: str) -> Any:
    """The value of a constant expression, computed on a connection that reaches nothing."""
    with _sealed_lock:
        try:
            return _sealed(os.getpid()).execute(f"SELECT {sql}").fetchall()[0][0]
        except UnicodeDecodeError as error:  # DuckDB's message quotes one byte of a longer character
            raise BadInput(error.object.decode(errors="replace")) from None


def first_line(error: Exception) -> str:
    """DuckDB's message without its class name, the SQL that it quotes, or its advice on settings."""
    return str(error).partition("\n")[0].split(" Error: ", 1)[-1]


def rows_at_once(columns: int) -> int:
    return max(2048, min(122_880, 1_500_000 // max(columns, 1)))


def batch_options(columns: int) -> str:
    """For COPY in any format. A batch is held in memory as it is written, so wide or long rows get shorter ones."""
    return f"ROW_GROUP_SIZE {rows_at_once(columns)}, ROW_GROUP_SIZE_BYTES '32MB'"


def parquet_options(columns: int) -> str:
    return f"FORMAT parquet, {batch_options(columns)}"


def scratch_options(columns: int) -> str:
    """For a Parquet file that is read once or twice, and so is not worth packing."""
    unpacked = "COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 1000, WRITE_BLOOM_FILTER false"
    return f"{parquet_options(columns)}, {unpacked}"
