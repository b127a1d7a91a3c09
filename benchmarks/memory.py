"""Watching how much memory processes hold."""

import itertools
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

import psutil

_GLANCE_SECONDS = 0.02
_GLANCES_PER_SEARCH = 25  # finding the processes costs far more than asking them


class Peak:
    """The most that any one of the processes holds while the block runs."""

    def __init__(self, find: Callable[[], Sequence[psutil.Process]]) -> None:
        self.megabytes = 0
        self._find, self._done = find, threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> "Peak":
        self._processes = self._find()
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        for glance in itertools.count(1):
            with suppress(psutil.Error):
                if glance % _GLANCES_PER_SEARCH == 0:
                    self._processes = self._find()
            for process in self._processes:
                with suppress(psutil.Error):
                    self.megabytes = max(self.megabytes, process.memory_info().rss >> 20)
            if self._done.wait(_GLANCE_SECONDS):
                return
