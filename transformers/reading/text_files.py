"""From a file's bytes to its text: unpacking, and finding the encoding."""

import codecs
import gzip
import io
import itertools
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TextIO

from .. import limits, schema
from ..context import Context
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
_EVIDENCE = 20_000
# What only the bytes as they are can show: a byte-order mark, the zeros of UTF-16 or binary data, or ISO-2022.
_UNLIKE_ASCII = re.compile(rb"(?s)^(?:\xff\xfe|\xfe\xff|.{0,200}\x00.{0,50}\x00)|\x1b\$[@B]")
_SEPARATORS = re.compile(rb'[\x00-\x1f,;"]')
_USUAL = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman", "cp850", "iso8859-2", "koi8-r"),
    *(f"cp{number}" for number in (874, *range(1250, 1258))),
    *("cp932", "euc_jp", "iso2022_jp_2", "gb18030", "big5", "cp949"),
]
_HEAD_START = 0.02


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


def may_be_utf8(path: Path) -> bool:
    """Whether it can be tried as it lies. Some other encodings are valid UTF-8 too, and would be misread."""
    with open_bytes(path) as file:
        return not is_packed(path) and not _UNLIKE_ASCII.search(file.read(_EVIDENCE))


def detect_encoding(path: Path, *, megabytes: int | None = None) -> str:
    """Judged by the first cells that are not ASCII, since the others would drown them out."""
    with open_bytes(path) as file:
        data = file.read(_EVIDENCE)
        if not _UNLIKE_ASCII.search(data):
            chunks = iter(lambda: file.read(_CHUNK) + file.readline(_CHUNK), b"")
            chunks = itertools.chain([data + next(chunks, b"")], itertools.islice(chunks, megabytes))
            chunk = next((each for each in chunks if not each.isascii()), b"")
            cells = [cell for cell in dict.fromkeys(_SEPARATORS.split(chunk)) if not cell.isascii()]
            # UTF-8 with a stray byte must fail at that line, and not be garbled throughout as another encoding.
            if 2 * sum("\ufffd" in cell.decode(errors="replace") for cell in cells) < len(cells) or not cells:
                return "utf-8"
            data = b" ".join([*cells, b""])
    import chardet

    found = chardet.detect_all(data, ignore_threshold=True, include_encodings=_USUAL, compat_names=False)
    # A few accented letters fit many code pages equally well. The fewer, the better a bet is the most widespread one.
    head_start = max(_HEAD_START, 1 / max(sum(byte > 127 for byte in data[:_EVIDENCE]), 1) ** 3)
    best = max(found, key=lambda each: each["confidence"] + head_start * (each["encoding"] == "cp1252"))["encoding"]
    if best is None:
        raise invalid(_("This is not a text file. If it is a workbook or Parquet, choose that source type."), "path")
    return codec(best).removesuffix("-sig")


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


def in_utf8(context: Context, path: Path, encoding: str) -> Path:
    """The file itself if DuckDB can read it as it lies, or else a copy."""
    return path if encoding == "utf-8" and not is_packed(path) else as_utf8(context, path, encoding)


def as_utf8(context: Context, path: Path, encoding: str) -> Path:
    """A copy of the text as plain UTF-8."""

    def write() -> Path:
        target = context.scratch_file(".txt")
        with open_text(path, encoding) as source, target.open("w", encoding="utf-8", newline="") as file:
            for chunk in iter(partial(source.read, _CHUNK), ""):
                file.write(chunk)
        return target

    return context.remember(("utf-8", path, encoding), write)
