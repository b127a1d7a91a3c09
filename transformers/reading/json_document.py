"""Finding the records in a JSON document. They stay slices of its text, so nothing about them is changed."""

import json
import mmap
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Raw

from .. import limits
from ..context import Context
from ..document import Settings
from ..messages import Message, _, joined
from ..problems import Invalid, Problem, invalid
from . import text_files
from .json_cells import Record
from .json_files import GLIMPSE_BYTES, Records, encoding_of, line_records
from .json_nodes import Node

_SEARCHED_LEVELS, _SEARCHED_KEYS, _MOST_CANDIDATES = 6, 200, 20
_LIST_START = re.compile(rb"\[\s*(.)")
_NEXT_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|"[^"\\]*+(?:\\.[^"\\]*+)*+")*+([\[\]{}])')


def document_records(context: Context, path: Path, settings: Settings) -> Records:
    encoding = encoding_of(path, settings)
    if context.purpose == "glimpse" and (start := _completed_start(path, encoding)):
        try:
            records = _records(context, path, msgspec.json.decode(start, type=Raw), settings)
            records.partial = True
            return records
        except (Invalid, msgspec.DecodeError, RecursionError):
            pass  # the records may come later in the file
    with text_files.as_utf8(context, path, encoding).open("rb") as file:
        if not file.read(1):
            raise invalid(_("The file is empty."), "path")
        text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        return _records(context, path, msgspec.json.decode(text, type=Raw), settings)
    except RecursionError:
        raise invalid(_("The file is nested more than %(limit)s levels deep.", limit=limits.JSON_DEPTH)) from None
    except msgspec.DecodeError as error:
        if "records" in settings or "trailing characters" not in str(error) or not _starts_with_record(text):
            raise invalid(_syntax_error(text, error), "path") from None
    records = line_records(context, path, encoding)
    records.notes.append(_("The file has a record on each line, so it was read as NDJSON."))
    return records


def _completed_start(path: Path, encoding: str) -> bytes | None:
    """The start of a long document, cut after a value that ends as far out as possible, and closed again."""
    with text_files.open_text(path, encoding) as file:
        start = file.read(GLIMPSE_BYTES // 4).encode()
        if not file.read(1):
            return None
    closers, cut, position = bytearray(), None, 0
    while (match := _NEXT_BRACKET.match(start, position)) and len(closers) <= limits.JSON_DEPTH:
        position = match.end()
        if match[1] in b"[{":
            closers += b"]" if match[1] == b"[" else b"}"
            continue
        del closers[-1:]
        if closers.endswith(b"]") and position > len(start) // 2 and (cut is None or len(closers) <= len(cut[1])):
            cut = position, closers[::-1]
    return cut and start[: cut[0]] + cut[1]


def _starts_with_record(text: mmap.mmap) -> bool:
    try:
        msgspec.json.decode(text[: limits.LINE_BYTES].lstrip().splitlines()[0], type=Raw)
    except (msgspec.DecodeError, IndexError):
        return False
    return True


def _syntax_error(text: mmap.mmap, error: Exception) -> Message:
    found = re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", str(error))
    if not found:
        return _("The file ends before its JSON is complete.")
    at = int(found[2])
    line = 1 + sum(text[start : min(start + (1 << 20), at)].count(b"\n") for start in range(0, at, 1 << 20))
    near = " ".join(text[max(at - 30, 0) : at + 20].decode(errors="ignore").split())
    return _("Line %(line)s is not valid JSON near “%(text)s”: %(cause)s.", line=line, text=near, cause=found[1])


def _records(context: Context, path: Path, text: Raw, settings: Settings) -> Records:
    root = Node(text)
    candidates, obvious = _candidates(root)
    detected = {"encoding": encoding_of(path, settings)}
    if "records" in settings:
        found = _select(root, settings["records"], candidates)
    elif obvious is not None:
        detected["records"] = obvious
        keys = candidates[obvious]
        found = [text] if keys is None else root.reach(keys).values()
    else:
        raise _with_choices(_("It is not clear where the records are."), candidates)
    if long := next((number for number, each in enumerate(found, 1) if len(each) > limits.JSON_RECORD_BYTES), None):
        message = _("Record %(number)s is longer than %(limit)s bytes.", number=long, limit=limits.JSON_RECORD_BYTES)
        raise invalid(message, "records")

    def read() -> Iterator[Record]:
        return enumerate(map(bytes, found), 1)

    @cache
    def as_lines() -> Path:
        with (lines := context.scratch_file(".ndjson")).open("wb") as file:
            for start in range(0, len(found), 1_000):
                # In valid JSON a line break is only ever white space, and the other character cannot occur.
                chunk = b"\x1f".join(found[start : start + 1_000])
                file.write(chunk.translate(bytes.maketrans(b"\x1f", b"\n"), b"\r\n") + b"\n")
        return lines

    records = Records(read, as_lines, path.name, detected=detected, options={"records": list(candidates)})
    if not found and "records" in settings:
        records.notes.append(_("No record matches %(path)s.", path=settings["records"]))
    if candidates.get(detected.get("records", "")):
        records.notes.append(_("The records were taken from %(path)s.", path=detected["records"]))
    return records


_Candidates = dict[str, tuple[str, ...] | None]  # by JSONPath: the keys that lead to the list, or None for the root


def _candidates(root: Node) -> tuple[_Candidates, str | None]:
    """Where the records could be, and the one obvious place if there is one."""
    if root.opening == "[":
        return {"$[*]": ()}, "$[*]"
    lists = dict(_lists(root, ()))
    tables: _Candidates = {_path(keys): keys for keys, first in lists.items() if first == b"{"}
    others: _Candidates = {_path(keys): keys for keys, first in lists.items() if first != b"{"}
    if len(root.members) > 1 and all(root.child(key).opening == "{" for key in root.members):
        others["$[*]"] = ()  # records by their ids
    candidates = dict([*(tables | others).items()][:_MOST_CANDIDATES]) | {"$": None}
    obvious = tables or (others if len(root.members) == 1 else candidates) or candidates
    return candidates, next(iter(obvious)) if len(obvious) == 1 else None


def _lists(node: Node, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], bytes]]:
    """The lists that objects lead to, each with the first character inside it."""
    if start := _LIST_START.match(memoryview(node.text)):
        yield keys, start[1]
    elif len(keys) < _SEARCHED_LEVELS and (not keys or len(node.members) <= _SEARCHED_KEYS):
        for key in node.members:
            yield from _lists(node.child(key), (*keys, key))


def _path(keys: Sequence[str]) -> str:
    plain = re.compile(r"[A-Za-z_]\w*", re.ASCII).fullmatch
    return (
        "$" + "".join(f".{key}" if plain(key) else f"[{json.dumps(key, ensure_ascii=False)}]" for key in keys) + "[*]"
    )


def _with_choices(message: Message, candidates: _Candidates) -> Invalid:
    choices = _("Choose from: %(names)s.", names=", ".join(candidates))
    return Invalid(Problem(joined(message, choices), ("records",), options=tuple(candidates)))


def _select(root: Node, text: str, candidates: _Candidates) -> list[Raw]:
    from .json_path import JsonPath, Unfollowable

    try:
        path = JsonPath(text)
    except ValueError as error:
        message = _("This is not a JSONPath such as $.items[*]: %(cause)s.", cause=str(error))
        raise _with_choices(message, candidates) from None
    nothing = _with_choices(_("The file has nothing at this path."), candidates)
    if path.keys is None:
        try:
            return [each.text for each in path.search(root)]
        except Unfollowable as error:
            raise invalid(error.message, "records") from None
    try:
        node = root.reach(path.keys)
    except LookupError:
        raise nothing from None
    if node.opening not in "[{" and path.spreads:
        raise nothing
    return node.values() if path.spreads or node.opening == "[" else [node.text]
