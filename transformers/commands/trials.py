"""A preview follows each keystroke, and half a command can do harm. So it runs only settings tried on purpose.

The marks and answers lie among the environment's copies, and like those may be deleted at any time.
"""

import hashlib
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from ..document import Settings, to_json
from ..environment import Environment

_DECIDING = ("command", "args", "environment", "cwd", "asset")
_KEPT_ANSWERS = 50


def _folder(environment: Environment, settings: Settings) -> Path | None:
    what = to_json([settings.get(name) or None for name in _DECIDING]).encode()
    return environment.copies and environment.copies / "commands" / hashlib.sha256(what).hexdigest()


def allow(environment: Environment, settings: Settings) -> None:
    """Previews may run these settings from now on, and start without any kept answer."""
    if folder := _folder(environment, settings):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)


def is_allowed(environment: Environment, settings: Settings) -> bool:
    return bool((folder := _folder(environment, settings)) and folder.is_dir())


def kept(environment: Environment, settings: Settings, given: bytes, run: Callable[[bytes], bytes]) -> bytes:
    """The answer to this input, from the program only if it has not answered it since `allow`."""
    folder = _folder(environment, settings)
    assert folder
    file = folder / f"{hashlib.sha256(given).hexdigest()}.json"
    try:
        return file.read_bytes()
    except FileNotFoundError:
        output = run(given)
    try:
        for old in sorted(folder.glob("*.json"), key=lambda each: -each.stat().st_mtime)[_KEPT_ANSWERS:]:
            old.unlink()
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as staged:
            staged.write(output)
        Path(staged.name).replace(file)
    except FileNotFoundError:  # another request is clearing the folder
        pass
    return output
