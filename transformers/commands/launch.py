"""Which program a command step starts, where, and with which variables. None starts without passing here."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from .. import bundles
from ..context import Context
from ..document import Settings
from ..environment import Folder
from ..messages import _, shortened
from ..problems import invalid, within
from .child import Program


class Launch:
    """Making one checks the settings and starts nothing."""

    def __init__(self, context: Context, settings: Settings) -> None:
        # This comes first, so that messages about missing programs tell nothing to those who may not run them.
        if not context.environment.allows_commands():
            raise invalid(
                _(
                    "A command step runs a program on the server, which needs the permission “Can use command steps”. "
                    "Ask an administrator for it, or disable or remove this step."
                )
            )
        _check_texts(settings)
        self._context, self._settings = context, settings
        self._variables = {"PATH": os.environ.get("PATH", os.defpath), "LANG": "C.UTF-8", "TZ": "UTC"}
        self._variables |= settings.get("environment", {})
        with within("asset"):
            self.bundle = bundles.find(context, settings["asset"]) if "asset" in settings else None
        self._folder = self._given_folder()
        with within("command"):
            self._program = self._find(settings["command"])

    def prepare(self) -> Program:
        home = Path(tempfile.mkdtemp(dir=self._context.scratch))
        if self.bundle:
            self.bundle.unpack(home)
        arguments = [str(home / self._program), *self._settings.get("args", [])]
        variables = {"HOME": str(home), "TMPDIR": str(home)} | self._variables
        return Program(arguments, self._folder or home, variables)

    def _given_folder(self) -> Path | None:
        """None stands for a private folder, which holds the bundle if there is one."""
        environment = self._context.environment
        start = environment.root if isinstance(environment, Folder) else None
        if "cwd" not in self._settings:
            return None if self.bundle else start
        folder = Path(start or "", self._settings["cwd"])
        if not folder.is_absolute():
            raise invalid(_("Give the folder's whole path on the server."), "cwd")
        if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
            raise invalid(_("There is no folder “%(path)s”.", path=shortened(self._settings["cwd"])), "cwd")
        return folder

    def _find(self, command: str) -> Path:
        """An absolute path, or one within the bundle. Links are kept, as a virtual environment depends on them."""
        if self.bundle and command in self.bundle:
            return Path(command)
        if "/" not in command or command.startswith("/"):
            found = shutil.which(command, path=self._variables["PATH"])
        else:
            found = shutil.which(self._folder / command) if self._folder and not self.bundle else None
        if found:
            return Path(found).absolute()
        if self.bundle and not command.startswith("/"):
            self.bundle.require(command)
        if " " in command:
            message = _(
                "There is no program “%(name)s”. No shell is involved, so list each argument on its own.",
                name=shortened(command),
            )
            raise invalid(message)
        raise invalid(_("There is no program “%(name)s” that can be run.", name=shortened(command)))


def _check_texts(settings: Settings) -> None:
    variables = settings.get("environment", {})
    for name in variables:
        if not re.fullmatch(r"[^=\0]+", name):
            raise invalid(_("“%(name)s” cannot name a variable.", name=shortened(name)), "environment", name)
    texts = {
        "command": [settings["command"]],
        "cwd": [settings.get("cwd", "")],
        "args": settings.get("args", []),
        "environment": variables.values(),
    }
    for setting, values in texts.items():
        if any("\0" in value for value in values):
            raise invalid(_("A program cannot be given the null character."), setting)
