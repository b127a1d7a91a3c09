"""What a writer is about to publish, in terms by which another process can tell afterwards whether it did."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class Commit:
    """Without a `transaction`, nobody can be asked about it."""

    connection: str | None = None  # its name; empty for a file among the pipeline's own
    server: str = ""  # which server that led to, and since which start of it
    transaction: str = ""
    is_repeatable: bool = False  # loading the same rows again would change nothing


@dataclass(frozen=True)
class Rename:
    staged: str
    target: str
    stamp: tuple[int, int]

    @classmethod
    def of(cls, staged: Path, target: Path) -> Self:
        return cls(str(staged), str(target), _stamp(staged))

    def is_done(self) -> bool:
        with suppress(OSError):
            return not Path(self.staged).exists() and _stamp(Path(self.target)) == self.stamp
        return False

    def complete(self) -> None:
        """It does no harm if two processes do this."""
        with suppress(OSError):  # there may be no such file
            shutil.copymode(self.target, self.staged)
        try:
            Path(self.staged).replace(self.target)
        except FileNotFoundError:
            if not self.is_done():
                raise


Receipt = Commit | Rename


def _stamp(file: Path) -> tuple[int, int]:
    """What a rename keeps."""
    found = file.stat()
    return found.st_size, found.st_mtime_ns
