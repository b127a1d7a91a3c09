"""A result's rows as Arrow columns of bytes, split a batch at a time. PyMySQL would take a Python call for each cell.

A row is one packet: three bytes of length, one that counts packets, and each cell after its own length. See
https://mariadb.com/kb/en/protocol-data-types and https://mariadb.com/kb/en/library/resultset/.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

_BATCH_BYTES = 1_000_000  # a null takes one of these, and sixteen while it is split
_HEADER = 4
_NULL = 0xFB
_LENGTH_BYTES = {0xFC: 2, 0xFD: 3, 0xFE: 8}  # after such a mark; a byte below null's is the length itself
_FOR_THE_DRIVER = 0xFE  # from here on, a packet's first byte means the end, an error or a cell of many packets


def in_batches(result: Any, limit: int | None) -> Iterator[list[bytes]]:
    """The rows of the driver's unbuffered result. Whatever is not a whole row in its buffer is left to the driver."""
    connection, left = result.connection, float("inf") if limit is None else limit
    rows: list[bytes] = []
    size = 0
    while len(rows) < left:
        packet = connection._read_packet()
        if result._check_packet_is_eof(packet):
            break
        rows.append(packet.get_all_data())
        size += len(rows[-1]) + _take_arrived(connection, rows)
        if size > _BATCH_BYTES and len(rows) < left:
            yield rows
            left, rows, size = left - len(rows), [], 0
    if rows := rows[: int(min(left, len(rows)))]:
        yield rows


def _take_arrived(connection: Any, rows: list[bytes]) -> int:
    """Adds the rows that lie whole in the connection's buffer, and tells their bytes."""
    arrived, at = b"", 0
    with suppress(OSError):  # the driver meets it again, and names it
        arrived = connection._rfile.peek()
    total, before = len(arrived), len(rows)
    while (start := at + _HEADER) < total and arrived[start] < _FOR_THE_DRIVER:
        if (end := start + (arrived[at] | arrived[at + 1] << 8 | arrived[at + 2] << 16)) > total:
            break
        rows.append(arrived[start:end])
        at = end
    connection._rfile.read(at)
    connection._next_seq_id = (connection._next_seq_id + len(rows) - before) % 256
    return at


def columns(rows: list[bytes], count: int) -> list[pa.Array]:
    joined = b"".join(rows)
    data, sizes = np.frombuffer(joined, np.uint8), np.fromiter(map(len, rows), np.int32, len(rows))
    ends = np.cumsum(sizes, dtype=np.int32)
    # Where each cell starts and ends. Between two cells lies a length, which Arrow takes for a cell too.
    bounds, is_null = np.empty((count, 2, len(rows)), np.int32), np.empty((count, len(rows)), np.bool_)
    at = ends - sizes
    for column in range(count):
        marks = data[at]
        is_null[column] = marks == _NULL
        starts, lengths = at + 1, np.where(marks < _NULL, marks, 0).astype(np.int32)
        for mark, width in _LENGTH_BYTES.items() if marks.max() > _NULL else ():
            long = np.flatnonzero(marks == mark)
            lengths[long] = sum(data[starts[long] + place].astype(np.int64) << 8 * place for place in range(width))
            starts[long] += width
        bounds[column] = starts, (at := starts + lengths)
    offsets = np.ascontiguousarray(bounds.transpose(2, 0, 1)).ravel()
    pieces = pa.Array.from_buffers(pa.binary(), len(offsets) - 1, [None, *map(pa.py_buffer, (offsets, joined))])
    pieces.validate(full=True)  # before Arrow follows offsets that a server has given
    firsts = np.arange(len(rows)) * 2 * count
    return [pieces.take(pa.array(firsts + 2 * column, mask=is_null[column])) for column in range(count)]
