"""How a result reaches its target: it is staged first, and published only when the whole run has succeeded."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..context import Context
from ..document import Settings
from ..sql import identifier, literal
from ..types import Column
from .receipts import Commit, Receipt, Rename


class Writer(ABC):
    """Making one must write and send nothing, since validation does it too."""

    destination: str  # the same for two writers that would overwrite each other
    # Publishing can fail for a database, and hardly for a rename, so the lower rank goes first.
    rank = 0

    @abstractmethod
    def copy(self, rows: str) -> str:
        """A COPY statement that stages the relation `rows`, in the scratch folder or in one of `staging_files`."""

    def staging_files(self) -> list[Path]:
        return []

    def finish(self, count: int) -> None:  # noqa: B027
        """Do all that remains and can fail, short of changing the target. Raises `RunFailed`."""

    def receipt(self) -> Receipt:
        """Called between `finish` and `publish`."""
        return Commit()

    @abstractmethod
    def publish(self) -> None: ...

    def withdraw(self) -> None:  # noqa: B027
        """Undo `publish` if that is possible, because a later target failed."""

    @abstractmethod
    def discard(self) -> None:
        """Undo what was staged. It is called in any case, also after `publish` or before `copy`."""


class FileWriter(Writer):
    """Stages beside the target, so that publishing is one rename."""

    rank = 1

    def __init__(self, context: Context, settings: Settings, columns: Sequence[Column]) -> None:
        self.context, self.settings, self.columns = context, settings, columns
        self.path = context.place(settings)
        self.destination = str(self.path)
        self.staged = self.path.with_name(f".{self.path.name[:50]}.{os.urandom(6).hex()}.part")

    @property
    def compression(self) -> str:
        return "gzip" if self.path.suffix.lower() == ".gz" else "none"

    def staging_files(self) -> list[Path]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return [self.staged]

    def receipt(self) -> Rename:
        self._rename = Rename.of(self.staged, self.path)
        return self._rename

    def publish(self) -> None:
        self._is_new = not self.path.exists()
        with suppress(OSError):  # there may be no such file, and not every file system has links
            self.staged.with_suffix(".old").hardlink_to(self.path)
        self._rename.complete()

    def withdraw(self) -> None:
        if self._is_new:
            self.path.unlink()
        else:
            self.staged.with_suffix(".old").replace(self.path)

    def discard(self) -> None:
        remove_staged(self.staged)


def remove_staged(file: Path) -> None:
    file.unlink(missing_ok=True)
    file.with_suffix(".old").unlink(missing_ok=True)


def copy_statement(select: str, file: Path, options: str) -> str:
    return f"COPY ({select}) TO {literal(file)} ({options}, USE_TMP_FILE false)"


def named(values: Sequence[str], columns: Sequence[Column]) -> str:
    """A select list that gives the values their columns' names."""
    return ", ".join(f"{value} AS {identifier(column.name)}" for value, column in zip(values, columns, strict=True))
