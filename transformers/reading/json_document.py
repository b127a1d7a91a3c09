"""Finding the records in a JSON document. They stay slices of its text, so nothing about them is changed."""

import json
import mmap
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Raw

from .. import limits
from ..context import Context
from ..document import Settings
from ..messages import Message, _, joined
from ..problems import Invalid, Problem, invalid
from . import json_lists, text_files
from .json_cells import Record
from .json_files import GLIMPSE_BYTES, Records, encoding_of, line_records
from .json_nodes import Node

_SEARCHED_LEVELS, _SEARCHED_KEYS, _MOST_CANDIDATES = 6, 200, 20
_LIST_START = re.compile(rb"\[\s*(.)")
_NEXT_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|"[^"\\]*+(?:\\.[^"\\]*+)*+")*+([\[\]{}])')

_Candidates = dict[str, tuple[str, ...] | None]  # by JSONPath: the keys that lead to the list, or None for the root
_Parts = Iterable[Sequence[Raw]]
_ROOT_LIST: _Candidates = {"$[*]": ()}


def document_records(context: Context, path: Path, settings: Settings) -> Records:
    return context.remember((path, repr(settings), context.purpose), lambda: _found(context, path, settings))


def _found(context: Context, path: Path, settings: Settings) -> Records:
    encoding = encoding_of(path, settings)
    if context.purpose == "glimpse" and (start := _completed_start(path, encoding)):
        try:
            records = _records(context, path, msgspec.json.decode(start, type=Raw), settings)
            records.partial = True
            return records
        except (Invalid, msgspec.DecodeError, RecursionError):
            pass  # the records may come later in the file
    if settings.get("records", "$[*]") == "$[*]" and (listed := _streamed(context, path, encoding, settings)):
        return listed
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


def _streamed(context: Context, path: Path, encoding: str, settings: Settings) -> Records | None:
    """The records of a document that is one valid list, which need not be searched for them."""
    with text_files.open_text(path, encoding) as file:
        is_list = file.read(1_000).lstrip().startswith("[")
    if is_list:
        with text_files.open_text(path, encoding) as file, suppress(msgspec.DecodeError, RecursionError):
            parts = json_lists.in_parts(lambda size: file.read(size).encode())
            return _written(context, path, parts, settings, _ROOT_LIST, "$[*]")
    return None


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
    found: _Parts
    if "records" in settings:
        found = _select(root, settings["records"], candidates)
    elif obvious is not None:
        keys = candidates[obvious]
        found = [[text]] if keys is None else _values(root.reach(keys))
    else:
        raise _with_choices(_("It is not clear where the records are."), candidates)
    return _written(context, path, found, settings, candidates, obvious)


def _values(node: Node) -> _Parts:
    if node.opening != "[":
        return _in_parts(node.values())
    rest = memoryview(node.text)

    def read(size: int) -> bytes:
        nonlocal rest
        start, rest = rest[:size], rest[size:]
        return bytes(start)

    return json_lists.in_parts(read)


def _in_parts(found: list[Raw]) -> _Parts:
    return (found[start : start + 1_000] for start in range(0, len(found), 1_000))


def _written(
    context: Context, path: Path, found: _Parts, settings: Settings, candidates: _Candidates, obvious: str | None
) -> Records:
    lines = context.scratch_file(".ndjson")
    count = json_lists.write_lines(found, lines)

    def read() -> Iterator[Record]:
        with lines.open("rb") as file:
            yield from enumerate(file, 1)

    detected = {"encoding": encoding_of(path, settings)}
    if obvious and "records" not in settings:
        detected["records"] = obvious
    records = Records(read, lambda: lines, path.name, detected=detected, options={"records": list(candidates)})
    if not count and "records" in settings:
        records.notes.append(_("No record matches %(path)s.", path=settings["records"]))
    if candidates.get(detected.get("records", "")):
        records.notes.append(_("The records were taken from %(path)s.", path=detected["records"]))
    return records


def _candidates(root: Node) -> tuple[_Candidates, str | None]:
    """Where the records could be, and the one obvious place if there is one."""
    if root.opening == "[":
        return _ROOT_LIST, "$[*]"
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


def _select(root: Node, text: str, candidates: _Candidates) -> _Parts:
    from .json_path import JsonPath, Unfollowable

    try:
        path = JsonPath(text)
    except ValueError as error:
        message = _("This is not a JSONPath such as $.items[*]: %(cause)s.", cause=str(error))
        raise _with_choices(message, candidates) from None
    nothing = _with_choices(_("The file has nothing at this path."), candidates)
    if path.keys is None:
        try:
            return _in_parts([each.text for each in path.search(root)])
        except Unfollowable as error:
            raise invalid(error.message, "records") from None
    try:
        node = root.reach(path.keys)
    except LookupError:
        raise nothing from None
    if node.opening not in "[{" and path.spreads:
        raise nothing
    return _values(node) if path.spreads or node.opening == "[" else [[node.text]]
