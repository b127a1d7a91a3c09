"""Writing the items of a JSON list as lines, a part at a time, so that a list of any length needs little memory."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Raw

from .. import limits
from ..messages import _
from ..problems import invalid

PART_BYTES = 1 << 20
_TRIED_CUTS = 30
_ITEM_START = re.compile(rb'\s*\[\s*(\{\s*"[^"]{0,100}"|[\[{"]|)')
_decode = msgspec.json.Decoder(list[Raw]).decode


def in_parts(read: Callable[[int], bytes]) -> Iterator[list[Raw]]:
    """The items of the list that `read` gives. Raises `msgspec.DecodeError` if it is not one valid list."""
    held = read(PART_BYTES)
    # Reading as much again as is held keeps the work linear where no cut is found.
    while more := read(max(PART_BYTES, len(held))):
        items, rest = _cut(held)
        if items:
            yield items
        held = rest + more
    yield _decode(held)


def _cut(start: bytes) -> tuple[list[Raw], bytes]:
    """Items from the start of a list, and the list without them.

    A comma before text that starts like the first item may lie between two items. It does if all before it is valid.
    """
    first = _ITEM_START.match(start)
    opening, comma = first[1] if first else b"", len(start)
    for _attempt in range(_TRIED_CUTS):
        comma = start.rfind(b",", 0, max(start.rfind(opening, 0, comma), 0))
        if comma < 0:
            break
        # An item must follow, or a comma at the end of the list would go unnoticed.
        if start[comma + 1 : comma + 1_000].lstrip()[:1] not in b"]":
            with suppress(msgspec.DecodeError):
                if items := _decode(start[:comma] + b"]"):
                    return items, b"[" + start[comma + 1 :]
    return [], start


def write_lines(parts: Iterable[Sequence[Raw]], path: Path) -> int:
    """Returns the number of items."""
    count = 0
    with path.open("wb") as file:
        for items in filter(None, parts):
            text = b"\n".join(items)
            if len(text) > limits.JSON_RECORD_BYTES:
                _refuse_long(items, count)
            if text.count(b"\n") >= len(items) or b"\r" in text:
                text = b"\n".join(_decode(msgspec.json.format(b"[%b]" % b",".join(items), indent=-1)))
            file.writelines([text, b"\n"])
            count += len(items)
    return count


def _refuse_long(items: Sequence[Raw], before: int) -> None:
    for number, item in enumerate(items, before + 1):
        if len(item) > (limit := limits.JSON_RECORD_BYTES):
            raise invalid(_("Record %(number)s is longer than %(limit)s bytes.", number=number, limit=limit), "records")
