"""What a pipeline can reach: files and named connections. The command line and the web each bring their own."""

import glob
import hashlib
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .document import Settings
from .messages import _, with_suggestion
from .problems import invalid
from .types import Column

if TYPE_CHECKING:
    from .databases.watermark import Store


class Environment(ABC):
    copies: Path | None = None  # a folder for typed copies of the files read, if they are worth keeping
    # A folder for what APIs answer during a run. A run that finds answers there does not ask for them again.
    kept_answers: Path | None = None
    kept_seconds = 7 * 24 * 3600
    tested_answers: Path | None = None  # a folder for what APIs answered to the editor's tests, which previews show
    recorded_answers: Sequence[Settings] | None = None  # if set, they answer in place of every API, as in a test

    watermarks: "Store | None" = None  # without one, an incremental source reads all of its rows

    def allows_commands(self) -> bool:
        """Whether steps may start programs. Nothing may unless its environment says so."""
        return False

    def check_request(self, settings: Settings, columns: Sequence[Column]) -> None:  # noqa: B027
        """Raise `Invalid` if a REST step does not fit its API's description, where the environment has that."""

    def allowed_hosts(self) -> Collection[str] | None:
        """The `host` and `host:port` entries that may be called at an address that is not public. None allows all."""
        return ()

    @abstractmethod
    def find(self, path: str) -> list[Path]:
        """The files that a source's path names, at least one."""

    @abstractmethod
    def place(self, path: str) -> Path:
        """Where a target's path leads."""

    @abstractmethod
    def connection(self, name: str) -> str:
        """A connection's secret address: a database URL, a folder's absolute path, or an API's URL or JSON."""

    def folder(self, connection: str) -> "Folder":
        address = self.connection(connection)
        if "://" in address or not Path(address).is_dir():
            raise invalid(_("The connection “%(name)s” does not lead to a folder.", name=connection), "connection")
        return Folder(Path(address), confined=True)


class Folder(Environment):
    """Paths that start in a folder. In a confined one, neither `..` nor a link leads outside."""

    kept_seconds = 12 * 3600  # any next run counts as a retry here, and tomorrow's must get fresh answers

    def __init__(self, root: Path, *, confined: bool = False) -> None:
        self.root = root.resolve()
        self.confined = confined
        if answers := _answers_folder():
            self.kept_answers = answers / hashlib.sha256(bytes(self.root)).hexdigest()[:24]

    def allowed_hosts(self) -> Collection[str] | None:
        return None  # whoever runs a file can reach these hosts anyway

    def allows_commands(self) -> bool:
        return not self.confined

    def find(self, path: str) -> list[Path]:
        exact = self._resolve(path)
        if exact.is_file():
            return [exact]
        # `**` is left out, so that a wildcard cannot walk a whole disk.
        names = glob.glob(path.replace("[", "[[]"), root_dir=self.root)  # noqa: PTH207
        if files := [file for name in sorted(names, key=natural_order) if (file := self._resolve(name)).is_file()]:
            return files
        neighbours = [each.name for each in exact.parent.glob("*") if each.suffix == exact.suffix]
        missing = _("There is no file “%(path)s”.", path=path)
        raise invalid(with_suggestion(missing, exact.name, neighbours) if exact != self.root else missing, "path")

    def place(self, path: str) -> Path:
        file = self._resolve(path)
        if path.endswith("/") or (file.exists() and not file.is_file()):
            raise invalid(_("“%(path)s” is not an ordinary file, so it cannot be replaced.", path=path), "path")
        parent = next(folder for folder in file.parents if folder.exists())
        if not parent.is_dir() or not os.access(parent, os.W_OK):
            raise invalid(_("The folder for “%(path)s” cannot be written to.", path=path), "path")
        return file

    def connection(self, name: str) -> str:
        variable = "STOCKPOT_CONNECTION_" + re.sub(r"\W", "_", name).upper()
        if not (address := os.environ.get(variable)):
            message = _("Set %(variable)s to use the connection “%(name)s”.", variable=variable, name=name)
            raise invalid(message, "connection")
        return address

    def _resolve(self, path: str) -> Path:
        try:
            file = (self.root / path).resolve()
            file.exists()  # raises for a name that is too long
        except (OSError, ValueError, RuntimeError):
            raise invalid(_("“%(path)s” is not a usable path.", path=path), "path") from None
        if self.confined and not file.is_relative_to(self.root):
            raise invalid(_("“%(path)s” leads outside the connection's folder.", path=path), "path")
        return file


def _answers_folder() -> Path | None:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (it never raises)
    chosen = os.environ.get("STOCKPOT_KEPT_ANSWERS")
    return None if chosen == "off" else Path(chosen or Path(cache, "stockpot", "answers"))


def natural_order(name: str) -> list[str]:
    """A sort key that puts part2 before part10."""
    return [piece.zfill(20) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", name)]
