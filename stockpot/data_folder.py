"""The folder that holds everything Stockpot stores, and the secrets generated into it."""

import os
import secrets
from contextlib import suppress
from pathlib import Path


def data_folder() -> Path:
    shared = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    folder = Path(os.environ.get("STOCKPOT_DATA") or shared / "stockpot").resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret(path: Path) -> str:
    """The random text in a file, which is made on first use. Processes that start together agree on it."""
    if not path.exists():
        draft = path.with_suffix(f".{os.getpid()}")
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_urlsafe(48))
        with suppress(FileExistsError):
            os.link(draft, path)
        draft.unlink()
    return path.read_text().strip()
