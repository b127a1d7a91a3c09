"""Other tools' files as pipeline documents. Each importer gives `recognises(data)` and `convert(data, folder)`."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from ..document import Document
from ..messages import Message

_IMPORTERS = ("teraslice", "tensei")


@dataclass(frozen=True)
class Imported:
    document: Document
    notes: Sequence[Message] = ()  # what was not carried over, or works differently here


def convert(data: bytes, folder: Path | None) -> Imported | None:
    """None if no importer knows the file. `folder` holds the files that it names; the editor has no such folder."""
    for name in _IMPORTERS:
        importer = import_module(f"{__name__}.{name}")
        if importer.recognises(data):
            imported: Imported = importer.convert(data, folder)
            return imported
    return None
