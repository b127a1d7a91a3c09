"""What a command is given and what it answers: one JSON array of records each way."""

from collections.abc import Iterable, Sequence

import msgspec
import pyarrow as pa

from ..batches import Answer
from ..messages import _, shortened
from ..problems import RunFailed

Record = dict[str, msgspec.Raw]  # values stay JSON text, so that numbers keep their digits
_DECODER = msgspec.json.Decoder(list[Record])
_NULL = msgspec.Raw(b"null")


def request(records: Iterable[str]) -> bytes:
    return f"[{','.join(records)}]\n".encode()


def spread(record: str, others: str | None) -> str:
    """The record with the keys of another object before its own."""
    parts = [text[1:-1] for text in (others or "{}", record)]
    return "{" + ",".join(part for part in parts if part.strip()) + "}"


def records_in(output: bytes) -> list[Record]:
    if not output.strip():
        raise RunFailed(_("The command wrote nothing. It must write a JSON array, which is [] for no rows."))
    try:
        output.decode()
        return _DECODER.decode(output.removeprefix(b"\xef\xbb\xbf"))
    except UnicodeDecodeError as error:
        raise RunFailed(_("The command's output is not UTF-8 at byte %(at)s.", at=error.start + 1)) from None
    except RecursionError:
        raise RunFailed(_("The command's output is nested too deeply.")) from None
    except msgspec.DecodeError as error:
        message = _(
            "The command's output is not one JSON array of objects: %(cause)s. It starts with: %(start)s",
            cause=str(error),
            start=shortened(output[:500].decode(errors="replace").strip()),
        )
        raise RunFailed(message) from None


def answer(
    records: Sequence[Record], names: Sequence[str], given: int, *, gather: bool = False
) -> tuple[Answer, list[str]]:
    """Whether each row exists, then each column's JSON text; and the keys that no column takes.

    To `gather` is to give those keys as one more column, of objects.

    The protocol does not say which row became which, so rows are paired by position, for the counts.
    """
    spellings: dict[str, list[str]] = {}
    for key in sorted(set().union(*records)):
        spellings.setdefault(key.casefold(), []).append(key)
    gone, extra = max(given - len(records), 0), max(len(records) - given, 0)
    columns = [pa.array([True] * len(records) + [False] * gone, pa.bool_())]
    for name in names:
        keys = spellings.pop(name.casefold(), [name])
        if len(keys) > 1:
            message = _(
                "The command's keys “%(one)s” and “%(other)s” differ only in letter case, so they name one column.",
                one=keys[0],
                other=keys[1],
            )
            raise RunFailed(message)
        key = keys[0]
        cells = [bytes(record.get(key, _NULL)) for record in records]
        columns.append(pa.array(cells + [b"null"] * gone, pa.string()))
    unused = {key: None for keys in spellings.values() for key in keys}
    if gather:
        others = ({key: value for key, value in record.items() if key in unused} for record in records)
        columns.append(pa.array([msgspec.json.encode(each or None) for each in others] + [b"null"] * gone, pa.string()))
    origin = pa.array([*range(given), *[None] * extra], pa.int64()) if extra else None
    return Answer(columns, origin), [] if gather else list(unused)
