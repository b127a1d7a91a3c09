"""Other tools' files as pipeline documents. Each importer gives `recognises(data)` and `convert(data, folder)`."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

from .. import document, limits
from ..document import Document
from ..messages import Message, _
from ..problems import Problem, invalid

_IMPORTERS = ("teraslice", "tensei")


@dataclass(frozen=True)
class Imported:
    document: Document
    notes: Sequence[Message] = ()  # what was not carried over, or works differently here


@dataclass(frozen=True, kw_only=True)
class _ForeignProblem(Problem):
    """Placed in the imported file, since there is no pipeline yet."""

    where: Message

    def describe(self) -> Message:
        place = self.where
        if path := ".".join(str(key + 1) if isinstance(key, int) else key for key in self.setting):
            place = _("%(first)s, %(second)s", first=place, second=_("setting “%(name)s”", name=path))
        return _("%(place)s: %(message)s", place=place, message=self.message)


def placed(problems: list[Problem], where: Message) -> list[Problem]:
    return [_ForeignProblem(each.message, each.setting, where=where) for each in problems]


def convert(data: bytes, folder: Path | None) -> Imported | None:
    """None if no importer knows the file. `folder` holds the files that it names; the editor has no such folder."""
    if len(data) > limits.DOCUMENT_BYTES:
        raise invalid(_("A file to import can have at most %(limit)s bytes.", limit=limits.DOCUMENT_BYTES))
    importer = _importer_of(data)
    return importer.convert(data, folder) if importer else None


def recognises(data: bytes) -> bool:
    return _importer_of(data) is not None


def _importer_of(data: bytes) -> ModuleType | None:
    modules = (import_module(f"{__name__}.{name}") for name in _IMPORTERS)
    return next((module for module in modules if module.recognises(data)), None)


def load(path: Path) -> Imported:
    try:
        with path.open("rb") as file:
            data = file.read(limits.DOCUMENT_BYTES + 1)
    except OSError as error:
        raise invalid(_("“%(path)s” cannot be read: %(cause)s.", path=str(path), cause=str(error.strerror))) from None
    if imported := convert(data, path.parent):
        return imported
    content = document.parse(data)  # which says where the file is damaged, if it is
    if isinstance(content, dict) and "tables" in content:
        raise invalid(_("“%(path)s” is a pipeline file already. Run it with stockpot run.", path=str(path)))
    raise invalid(_("“%(path)s” is neither a Tensei cookbook nor a Teraslice job.", path=str(path)))
