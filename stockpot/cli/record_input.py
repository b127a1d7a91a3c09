"""Records from a stream, in the shapes that ts-transform reads. Lines are handed on as soon as they have come."""

import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from transformers import limits
from transformers.messages import Message, _
from transformers.problems import RunFailed
from transformers.rules.values import Record, loads

DOCUMENT_BYTES = 500_000_000  # a line, or a document on several lines, is held in memory whole
_CHUNK_BYTES = 1 << 18
_BOM = b"\xef\xbb\xbf"
Lines = list[tuple[int, bytes]]


def batches(descriptor: int, *, detect: bool, on_bad_line: Callable[[Message], None]) -> Iterator[list[Record]]:
    """With `detect`, a list, a search response or a Teraserver response stands for the records in it."""
    chunks = _chunks(descriptor)
    first = next(chunks, [])
    if detect and first and _opens_document(first[0][1]):
        yield _document(itertools.chain([first], chunks))
        return
    if detect and len(first) == 1 and (response := _response(first[0][1])) is not None:
        # A record may well have a field called results, so only a line that stands alone is a response.
        if not (following := next(chunks, [])):
            yield response
            return
        first += following
    for lines in itertools.chain([first], chunks):
        records: list[Record] = []
        for number, line in lines:
            try:
                value = loads(line)
                records += _checked(value if detect and type(value) is list else [value], line)
            except ValueError as error:
                yield records  # what came before the bad line is written first
                records = []
                on_bad_line(_("Line %(line)s cannot be read: %(cause)s.", line=number, cause=str(error)))
        yield records


def _chunks(descriptor: int) -> Iterator[Lines]:
    """The numbered lines that are neither blank nor comments, as many at once as there are."""
    rest, count = bytearray(), 0
    while (data := os.read(descriptor, _CHUNK_BYTES)) or rest:
        end = data.rfind(b"\n") + 1
        if data and not end:
            rest += data
            _check_size(len(rest))
            continue
        text, rest = bytes(rest) + data[:end], bytearray(data[end:])
        lines = (text if count else text.removeprefix(_BOM)).removesuffix(b"\n").split(b"\n")
        if numbered := [
            (at, line) for at, line in enumerate(map(bytes.strip, lines), count + 1) if line[:1] not in b"#"
        ]:
            yield numbered
        count += len(lines)


def _check_size(size: int) -> None:
    if size > DOCUMENT_BYTES:
        raise RunFailed(_("A line or a JSON document can have at most %(limit)s bytes.", limit=DOCUMENT_BYTES))


def _opens_document(line: bytes) -> bool:
    """Whether JSON that is spread over several lines starts here."""
    return line[:1] in b"[{" and (line[-1:] in b"[{," or (line[:1], line[-1:]) == (b"[", b"}"))


def _document(chunks: Iterator[Lines]) -> list[Record]:
    text = bytearray()
    for lines in chunks:
        text += b"".join(line + b"\n" for _number, line in lines)
        _check_size(len(text))
    try:
        return _checked(_unwrapped(loads(bytes(text))), bytes(text))
    except ValueError as error:
        raise RunFailed(
            _(
                "The input is not one JSON document: %(cause)s. With -f ldjson, each line is read by itself.",
                cause=str(error),
            )
        ) from None


def _response(line: bytes) -> list[Record] | None:
    with suppress(ValueError):
        if type(value := loads(line)) is dict and (records := _unwrapped(value)) != [value]:
            return _checked(records, line)
    return None


def _unwrapped(value: Any) -> list[Any]:
    if type(value) is not dict:
        return value if type(value) is list else [value]
    if type(outer := value.get("hits")) is dict and type(hits := outer.get("hits")) is list:
        return [hit.get("_source") if type(hit) is dict else hit for hit in hits]
    results = value.get("results")
    return results if type(results) is list and all(type(each) is dict for each in results) else [value]


def _checked(values: list[Any], text: bytes) -> list[Record]:
    may_be_deep = len(text) > 2 * limits.JSON_DEPTH and text.count(b"{") + text.count(b"[") > limits.JSON_DEPTH
    for value in values:
        if type(value) is not dict:
            raise ValueError(_("a record must be a JSON object"))
        if may_be_deep and _is_too_deep(value):
            raise ValueError(_("a record can be nested at most %(limit)s levels deep", limit=limits.JSON_DEPTH))
    return values


def _is_too_deep(record: Record) -> bool:
    level: list[Any] = [record]
    for _depth in range(limits.JSON_DEPTH):
        inner = (each for outer in level for each in (outer.values() if type(outer) is dict else outer))
        if not (level := [each for each in inner if type(each) in (dict, list)]):
            return False
    return True
