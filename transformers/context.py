"""What sources, steps and targets may use while one pipeline is planned and run."""

import itertools
import os
import shutil
import tempfile
from collections.abc import Callable, Hashable, Mapping
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from . import duck
from .document import Settings
from .environment import Environment
from .planning.parameters import Value

T = TypeVar("T")
# run: every row is needed. validate: the types must be certain, but no rows are needed.
# glimpse: a preview, for which a source may bring only its first `GLIMPSE_ROWS` and say so in `Rows.partial`.
Purpose = Literal["run", "validate", "glimpse"]
GLIMPSE_ROWS = 10_000
WRONG_GUESS = "stockpot: a value does not fit the type that was guessed"


class Context:
    def __init__(self, environment: Environment, purpose: Purpose, *, careful: bool = True) -> None:
        self.environment = environment
        self.purpose = purpose
        self.pipeline_name = ""
        self.parameters: Mapping[str, Value] = {}
        self.started = datetime.now(UTC)
        # Unless told to be careful, a source may judge a file by its first rows. It then sets `guessed`, and its SQL
        # must throw on any row that proves it wrong. The run then starts again with more care.
        self.careful = careful
        self.guessed = False
        self.searching = False  # a step short of careful: one pass for the values that the first rows did not show
        self.roomy = False  # whether new connections get the higher memory limit
        self.has_sent = False  # a step has acted outside the run, which must then not start again
        self.cancelled: Callable[[], bool] = bool  # for long work outside the run's own queries
        self.on_success: list[Callable[[], None]] = []  # called once a run has published its targets
        self.cleanup = ExitStack()
        self._numbers = itertools.count()
        self._remembered: dict[Hashable, Any] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.cleanup.close()

    @cached_property
    def scratch(self) -> Path:
        """A private folder that is deleted afterwards. Its name tells a worker whose it was, should this be killed."""
        folder = Path(tempfile.mkdtemp(prefix=f"stockpot-{os.getpid()}-")).resolve()
        self.cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        return folder

    def scratch_file(self, suffix: str) -> Path:
        return self.scratch / f"{next(self._numbers)}{suffix}"

    @cached_property
    def database(self) -> duck.Connection:
        """For sources and writers. It is not fenced, so SQL made from a formula must never run on it."""
        return self.cleanup.enter_context(duck.connect(self.scratch, roomy=self.roomy))

    def remember(self, key: Hashable, work: Callable[[], T]) -> T:
        """Do costly work once, even if the pipeline is planned again."""
        if key not in self._remembered:
            self._remembered[key] = work()
        result: T = self._remembered[key]
        return result

    def take_more_care(self, error: BaseException) -> bool:
        """Whether to try again, since what went wrong may stem from saving memory or from trusting the first rows."""
        if duck.is_out_of_memory(error.__cause__ or error):
            if self.has_sent or duck.memory_limit(roomy=True) == duck.memory_limit(roomy=self.roomy):
                return False
            self.roomy, self.guessed = True, False
            vars(self).pop("database", None)
            return True
        if self.careful or not self.guessed:
            return False
        surprised = WRONG_GUESS in str(error.__cause__ or error)
        self.careful, self.searching, self.guessed = self.searching or not surprised, True, False
        return True

    def find(self, settings: Settings) -> list[Path]:
        """The files that a source's `path` and `connection` name."""
        return self._files(settings).find(settings["path"])

    def place(self, settings: Settings) -> Path:
        """The file that a target's `path` and `connection` name."""
        return self._files(settings).place(settings["path"])

    def _files(self, settings: Settings) -> Environment:
        return self.environment.folder(settings["connection"]) if "connection" in settings else self.environment
