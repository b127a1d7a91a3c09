"""`stockpot rules`: rule files applied to a stream of records, with the flags of ts-transform."""

import argparse
import re
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from transformers import document, limits
from transformers.messages import Message, _, shortened
from transformers.problems import Invalid, RunFailed, invalid
from transformers.rules.engine import Engine
from transformers.rules.values import dumps

from . import record_input
from .streams import write_out

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_TYPE_IN_MODULE = re.compile(r"""(?:export\s+const\s+)?["']?([\w.@$-]{1,500})["']?\s*[:=]\s*["'`]([\w~-]+)["'`]""")
_MODULE_FRAME = re.compile(r"export\s+default|module\.exports\s*=|[\s{},;]")


def apply_rules(options: argparse.Namespace) -> None:
    """Raises `Invalid` before any record is read, and `RunFailed` later."""
    started, engine = time.perf_counter(), _engine(options)

    def on_bad_line(message: Message) -> None:
        if not options.ignore_errors:
            raise RunFailed(message)
        print(message, file=sys.stderr)

    read = written = 0
    with ExitStack() as stack:
        descriptor = _input(options.data, stack)
        for records in record_input.batches(descriptor, detect=options.format != "ldjson", on_bad_line=on_bad_line):
            results = engine.apply(records)
            write_out("\n".join([*map(dumps, results), ""]).encode())
            read, written = read + len(records), written + len(results)
    if options.perf:
        seconds = f"{time.perf_counter() - started:.3f}"
        message = _("%(read)s read, %(written)s written in %(seconds)s s.", read=read, written=written, seconds=seconds)
        print(message, file=sys.stderr)


def _input(path: Path | None, stack: ExitStack) -> int:
    if path is None and sys.stdin.isatty():
        raise invalid(_("Name a file with --data, or pipe records in."))
    try:
        return stack.enter_context(path.open("rb")).fileno() if path else sys.stdin.fileno()
    except OSError as error:
        raise _unreadable(path, error) from None


def _unreadable(path: Path | None, error: OSError) -> Invalid:
    return invalid(_("“%(path)s” cannot be read: %(cause)s.", path=str(path), cause=str(error.strerror)))


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limits.DOCUMENT_BYTES + 1)
        if len(data) > limits.DOCUMENT_BYTES:
            raise invalid(
                _("“%(path)s” can have at most %(limit)s bytes.", path=str(path), limit=limits.DOCUMENT_BYTES)
            )
        return data.decode("utf-8-sig")
    except OSError as error:
        raise _unreadable(path, error) from None
    except UnicodeDecodeError:
        raise invalid(_("“%(path)s” is not UTF-8 text.", path=str(path))) from None


def _items(flags: list[str]) -> list[str]:
    return [item.strip() for flag in flags for item in flag.split(",") if item.strip()]


def _engine(options: argparse.Namespace) -> Engine:
    if plugins := _items(options.plugins):
        message = _(
            "JavaScript plugins are not supported (%(names)s). A Python package can add operations.",
            names=", ".join(plugins),
        )
        raise invalid(message)
    types = (
        _types_file(options.types_file) if options.types_file else dict(map(_type_pair, _items(options.types_fields)))
    )
    variables = _mapping(options.variables) if options.variables else {}
    text = "".join(_text(Path(name)).removesuffix("\n") + "\n" for name in _items(options.rules))
    return Engine.load(text, mode="match" if options.match else "transform", type_config=types, variables=variables)


def _type_pair(text: str) -> tuple[str, str]:
    field, _colon, type = (part.strip() for part in text.rpartition(":"))
    if not field or not type:
        raise invalid(_("“%(value)s” is not a pair such as created:date.", value=shortened(text)))
    return field, type


def _mapping(path: Path) -> dict[str, Any]:
    data = _text(path).encode()
    try:
        mapping = document.parse(data)
    except Invalid as error:
        raise invalid(
            _("“%(path)s” cannot be read: %(cause)s", path=str(path), cause=error.problems[0].message)
        ) from None
    if not isinstance(mapping, dict):
        raise invalid(_("“%(path)s” must hold a JSON object.", path=str(path)))
    return mapping


def _types_file(path: Path) -> dict[str, str]:
    """A module is read as text and never run, so it can hold only names and their types."""
    if path.suffix not in (".js", ".mjs", ".cjs", ".ts"):
        types = _mapping(path)
        if all(isinstance(each, str) for each in types.values()):
            return types
    else:
        code = _COMMENT.sub("", _text(path))
        if not _MODULE_FRAME.sub("", _TYPE_IN_MODULE.sub("", code)):
            return dict(_TYPE_IN_MODULE.findall(code))
    message = _("“%(path)s” can only give fields their types, such as created and 'date'.", path=str(path))
    raise invalid(message)
