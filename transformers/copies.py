"""Typed columnar copies of what sources read, so that a file is parsed once however often it is previewed or run.

They are only a cache: any of them may be deleted at any time.
"""

from __future__ import annotations

import fcntl
import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import compress
from pathlib import Path

from . import duck
from .catalogue import Source
from .context import Context
from .document import Settings, to_json
from .problems import Invalid, Problem
from .rows import NUMBERED, ROW_NUMBER, Rows
from .sql import read_parquet
from .writing.writer import copy_statement

_COPIED_AT_ONCE_BYTES = 4_000_000  # a preview waits for the copy of a file up to this size
_GLIMPSE_SECONDS = 300  # how long a database's first rows are reused
_KEPT_PER_FILE = 4
_KEPT_SECONDS = 14 * 24 * 3600


@dataclass
class _Record:
    rows: Rows | None = None
    problems: list[Problem] = field(default_factory=list)


def read(context: Context, source: Source, settings: Settings) -> Rows:
    folder = context.environment.copies
    if folder is None:
        return source.read(context, settings)
    if "path" in settings and not source.live_state:
        return _read_files(context, source, settings, folder)
    if source.live_state and context.purpose == "glimpse":
        origin = (source.live_state(context, settings), settings, time.time() // _GLIMPSE_SECONDS)
        stem = _stem(folder, origin, settings)
        return _stored(stem) or _make(context, source, settings, stem, keep_problems=False)
    return source.read(context, settings)


def _read_files(context: Context, source: Source, settings: Settings, folder: Path) -> Rows:
    files = {str(path): path.stat() for path in context.find(settings)}
    stem = _stem(folder, [(path, each.st_size, each.st_mtime_ns) for path, each in files.items()], settings)
    if rows := _stored(stem):
        return rows
    if context.purpose == "run":
        return source.read(context, settings)
    if context.purpose == "glimpse" and sum(each.st_size for each in files.values()) > _COPIED_AT_ONCE_BYTES:
        return replace(source.read(context, settings), awaits_copy=True)
    with Context(context.environment, "run", careful=False) as whole:
        return _make(whole, source, settings, stem, keep_problems=True)


@cache
def _engine_version() -> list[tuple[str, int]]:
    """A copy made by other code may have other types."""
    return sorted((path.name, path.stat().st_mtime_ns) for path in Path(__file__).parent.glob("[rs]*/*.py"))


def _stem(folder: Path, origin: object, settings: Settings) -> Path:
    reading = {name: value for name, value in sorted(settings.items()) if name not in ("on_error", "path", "expects")}
    digests = (
        hashlib.sha256(to_json(each).encode()).hexdigest()[:24] for each in (origin, (reading, _engine_version()))
    )
    return folder / "-".join(digests)


@lru_cache(maxsize=64)
def _record(path: Path, modified: int) -> _Record:
    import msgspec

    return msgspec.json.decode(path.read_bytes(), type=_Record)


def _stored(stem: Path) -> Rows | None:
    path = stem.with_suffix(".json")
    try:
        record = _record(path, path.stat().st_mtime_ns)
        if record.rows:
            stem.with_suffix(".parquet").stat()
    except FileNotFoundError:
        return None
    if record.problems:
        raise Invalid(*record.problems)
    stem.with_suffix(".lock").touch()
    return record.rows


@contextmanager
def _locked(stem: Path) -> Iterator[None]:
    stem.parent.mkdir(parents=True, exist_ok=True)
    with stem.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _make(context: Context, source: Source, settings: Settings, stem: Path, *, keep_problems: bool) -> Rows:
    with _locked(stem):
        if rows := _stored(stem):  # another process was making it
            return rows
        _evict(stem)
        while rows is None:
            try:
                rows = _write(context, source.read(context, settings), stem)
            except (Invalid, duck.Error) as error:
                if context.take_more_care(error):
                    continue
                if keep_problems and isinstance(error, Invalid):
                    _store(stem, _Record(problems=error.problems))
                raise
        _store(stem, _Record(rows))
        return rows


def _write(context: Context, rows: Rows, stem: Path) -> Rows:
    staged, file = stem.with_suffix(".part"), stem.with_suffix(".parquet")
    values = f"SELECT * {f'EXCLUDE {ROW_NUMBER}' * rows.is_numbered} FROM parsed"
    copy = copy_statement(values, staged, duck.parquet_options(len(rows.columns)))
    totals = ", ".join(["count(*)", *(f"bool_or({fault.condition})" for fault in rows.faults)])
    # A plain COPY of some dozen columns keeps to one core. Like this, DuckDB parses and writes side by side.
    statement = f"WITH parsed AS MATERIALIZED ({rows.relation}), written AS ({copy}) SELECT {totals} FROM parsed"
    [(count, *occurring)] = context.database.execute(statement).fetchall()
    staged.replace(file)
    return replace(
        rows,
        relation=f"SELECT *, {NUMBERED} FROM {read_parquet(file)}",
        is_numbered=True,
        files=[str(file)],
        faults=list(compress(rows.faults, occurring)),  # no preview or run need look for the others
        count=None if rows.partial else count,
    )


def _store(stem: Path, record: _Record) -> None:
    staged = stem.with_suffix(".part")
    staged.write_text(to_json(record), encoding="utf-8")
    staged.replace(stem.with_suffix(".json"))


def _evict(newest: Path) -> None:
    """A copy's lock file is touched at each use."""
    origin = newest.name.partition("-")[0]
    try:
        used = sorted(((lock.stat().st_mtime, lock) for lock in newest.parent.glob("*.lock")), reverse=True)
    except FileNotFoundError:  # another process is at it
        return
    surplus = [lock for _time, lock in used if lock.name.startswith(origin)][_KEPT_PER_FILE:]
    for lock in surplus + [lock for last, lock in used if last < time.time() - _KEPT_SECONDS]:
        for suffix in (".json", ".parquet", ".part", ".lock"):
            lock.with_suffix(suffix).unlink(missing_ok=True)
