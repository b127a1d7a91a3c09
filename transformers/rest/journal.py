"""The answers of one step, written down as they arrive. They answer equal GETs, and a later try of the same run.

The file is only appended to, so a killed process loses at most its last entry. Each request has a slot, and a slot's
last entry holds. The index is a temporary SQLite database, which keeps memory bounded.
"""

import fcntl
import os
import sqlite3
import struct
import time
import zlib
from contextlib import suppress
from enum import IntEnum
from pathlib import Path

import msgspec

from .exchange import Reply

_HEAD = struct.Struct("<II")  # the entry's length and checksum


class Life(IntEnum):
    VOID = 0  # the slot has no answer
    RUN = 1  # for equal requests of this run
    RETRY = 2  # for a later try too


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(tuple[int, bytes, Life, Reply]).decode


class Journal:
    """Raises `BlockingIOError` if another run has the file open."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(self._file)
            raise
        self._index = sqlite3.connect("", check_same_thread=False)
        self._index.execute("CREATE TABLE answers (key, slot, start, size, PRIMARY KEY (key, slot)) WITHOUT ROWID")
        self._size = self._slots = 0
        self._is_blank = True
        self._load()
        self.resumed = bool(self._size)

    def close(self) -> None:
        self._index.close()
        if not self._size:
            self.path.unlink(missing_ok=True)
        os.close(self._file)

    def new_slot(self) -> int:
        self._slots += 1
        return self._slots

    def write(self, slot: int, key: bytes, life: Life, reply: Reply, *, shared: bool = False) -> None:
        """If `shared`, `find` gives it for the same key from now on."""
        entry = _encode((slot, key, life, reply))
        whole = _HEAD.pack(len(entry), zlib.crc32(entry)) + entry
        written = 0
        while written < len(whole):
            written += os.write(self._file, whole[written:])
        if shared:
            self._note(slot, key, len(entry))
        self._size += len(whole)

    def find(self, key: bytes, *, shared: bool) -> tuple[int, Reply] | None:
        """A slot and its answer. Unless `shared`, each is given once: three equal POSTs need three answers."""
        if self._is_blank:
            return None
        found = self._index.execute("SELECT slot, start, size FROM answers WHERE key = ? LIMIT 1", (key,)).fetchone()
        if found is None:
            return None
        slot, start, size = found
        if not shared:
            self._forget(slot, key)
        return slot, _decode(os.pread(self._file, size, start))[3]

    def _note(self, slot: int, key: bytes, size: int) -> None:
        self._is_blank = False
        self._index.execute("REPLACE INTO answers VALUES (?, ?, ?, ?)", (key, slot, self._size + _HEAD.size, size))

    def _forget(self, slot: int, key: bytes) -> None:
        self._index.execute("DELETE FROM answers WHERE key = ? AND slot = ?", (key, slot))

    def _load(self) -> None:
        facts = os.fstat(self._file)
        with self.path.open("rb") as file, suppress(struct.error, msgspec.DecodeError):
            while self._size < facts.st_size:
                size, checksum = _HEAD.unpack(file.read(_HEAD.size))
                if size > facts.st_size or zlib.crc32(entry := file.read(size)) != checksum:
                    break
                slot, key, life, _reply = _decode(entry)
                if life == Life.RETRY:
                    self._note(slot, key, size)
                else:
                    self._forget(slot, key)
                self._slots = max(self._slots, slot)
                self._size += _HEAD.size + size
        os.ftruncate(self._file, self._size)


def remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink(missing_ok=True)
        path.parent.rmdir()  # if that was the last


def remove_older(folder: Path, seconds: float) -> None:
    for path in folder.glob("*.answers"):
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - seconds:
                path.unlink()
