"""Rows from a driver, as Arrow tables of text."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import pyarrow as pa

T = TypeVar("T")
R = TypeVar("R")
BYTES = 4_000_000
_MOST_CELLS = 100_000


def text_table(columns: Sequence[Any]) -> pa.Table:
    return pa.table({f"r{at}": pa.array(values, pa.large_string()) for at, values in enumerate(columns)})


def hexadecimal(value: bytes) -> str:
    """Bytes as text, spelled as PostgreSQL does."""
    return "\\x" + value.hex()


def fetched(
    fetch: Callable[[int], Sequence[Any]], convert: Callable[[list[Any]], pa.Table], limit: int | None
) -> Iterator[pa.Table]:
    """Batches start small and grow towards `BYTES`, so that long values do not fill the memory."""
    size, left = 8, float("inf") if limit is None else limit
    while left and (rows := fetch(int(min(size, left)))):
        table = convert(list(zip(*rows, strict=True)))
        yield table
        left -= len(rows)
        size = max(1, min(size * 4, _MOST_CELLS // len(rows[0]), len(rows) * BYTES // table.nbytes))


def beside(work: Callable[[T], R], items: Iterable[T]) -> Generator[R]:
    """Like `map`, but each item is worked on while the next is fetched, so that the database need not wait."""
    with ThreadPoolExecutor(1) as thread:
        pending: list[Future[R]] = []
        for item in items:
            pending.append(thread.submit(work, item))
            if len(pending) > 1:
                yield pending.pop(0).result()
        yield from map(Future.result, pending)
