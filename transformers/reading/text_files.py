"""From a file's bytes to its text: unpacking, and finding the encoding."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TextIO

from .. import limits, schema
from ..messages import _, gettext_noop
from ..problems import invalid

ENCODING = schema.field(
    "string",
    gettext_noop("Encoding"),
    gettext_noop("Such as utf-8, windows-1252 or shift_jis. It is detected if left out."),
    minLength=1,
    examples=["utf-8", "windows-1252", "utf-16", "iso-8859-15", "windows-1250", "windows-1251", "shift_jis", "gb18030"],
)
_CHUNK = 1 << 20
_EVIDENCE = 200_000
_UNUSUAL = re.compile(rb"[\x00\x1b\x80-\xff]")
# A few accented letters fit many code pages equally well. Then the most widespread one is the best bet.
_HEAD_START = {"cp1252": 0.07}


def is_packed(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's content, unpacked if it is gzip, whatever its name."""
    try:
        with io.BufferedReader(_Unpacked(path), _CHUNK) if is_packed(path) else path.open("rb") as file:
            yield file
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise invalid(_("The gzip file is damaged or incomplete."), "path") from None
    except PermissionError:
        raise invalid(_("The file may not be read."), "path") from None


class _Unpacked(io.RawIOBase):
    def __init__(self, path: Path) -> None:
        self._file = gzip.open(path)  # noqa: SIM115

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if self._file.tell() > limits.UNPACKED_BYTES:
            raise invalid(_("The file unpacks to more than %(limit)s GB.", limit=limits.UNPACKED_BYTES >> 30), "path")
        return self._file.readinto(buffer)

    def close(self) -> None:
        self._file.close()
        super().close()


def codec(name: str) -> str:
    """Python's name for an encoding that a user gave."""
    try:
        "a".encode(name)
        return codecs.lookup(name).name
    except (LookupError, ValueError):
        raise invalid(_("“%(name)s” is not a known encoding.", name=name), "encoding") from None


def detect_encoding(path: Path, *, search: bool = True) -> str:
    """Judged where the file first leaves ASCII. Without `search`, only its start is looked at."""
    import chardet

    with open_bytes(path) as file:
        data = file.read(_EVIDENCE)
        if search and not _UNUSUAL.search(data):
            chunks = iter(lambda: file.read(_CHUNK) + file.readline(_CHUNK), b"")
            if (chunk := next((each for each in chunks if not each.isascii()), None)) is not None:
                data = b"".join(line for line in chunk.splitlines(keepends=True) if not line.isascii())
    era = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO | chardet.EncodingEra.LEGACY_MAC
    found = chardet.detect_all(data, ignore_threshold=True, encoding_era=era, prefer_superset=True, compat_names=False)
    best = max(found, key=lambda each: each["confidence"] + _HEAD_START.get(each["encoding"] or "", 0))["encoding"]
    if best is None:
        raise invalid(_("This is not a text file. If it is a workbook or Parquet, choose that source type."), "path")
    return "utf-8" if data.isascii() and not _UNUSUAL.search(data) else codec(best).removesuffix("-sig")


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """The text with its line ends as they are, and without a byte-order mark."""
    try:
        with open_bytes(path) as file:
            yield io.TextIOWrapper(file, "utf-8-sig" if encoding == "utf-8" else encoding, newline="")
    except UnicodeError:
        message = _(
            "Line %(line)s is not valid in the encoding %(encoding)s. Set the file's real encoding.",
            line=_first_bad_line(path, encoding),
            encoding=encoding,
        )
        raise invalid(message, "encoding") from None


def _first_bad_line(path: Path, encoding: str) -> int:
    decoder = codecs.getincrementaldecoder(encoding)()
    number = 0
    with open_bytes(path) as file:
        for number, line in enumerate(iter(partial(file.readline, _CHUNK), b""), 1):  # noqa: B007
            try:
                decoder.decode(line)
            except UnicodeError:
                break
    return number


def lines(file: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.readline, limits.LINE_BYTES + 1), ""), 1):
        if len(line) > limits.LINE_BYTES:
            raise invalid(_("Line %(line)s is longer than %(limit)s characters.", line=number, limit=limits.LINE_BYTES))
        yield line


def write_as_utf8(path: Path, encoding: str, target: Path) -> None:
    with open_text(path, encoding) as source, target.open("w", encoding="utf-8", newline="") as file:
        for chunk in iter(partial(source.read, _CHUNK), ""):
            file.write(chunk)
