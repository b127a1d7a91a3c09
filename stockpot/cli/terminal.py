"""A run's log and progress bar on standard error, and the signals that cancel it."""

import os
import select
import signal
import sys
from collections.abc import Sequence
from typing import Any, Self

from transformers.messages import Message
from transformers.problems import Cancelled
from transformers.running.watch import Observer

from .streams import write_out


class Terminal(Observer):
    def __init__(self) -> None:
        self._bar: Any = None
        self._raised = False
        self._publishing = False
        self._unread = False

    def __enter__(self) -> Self:
        # Python runs a handler only when DuckDB lets it, which can take many seconds. This pipe hears at once.
        self._signals, self._wakeup = os.pipe()
        os.set_blocking(self._wakeup, False)
        signal.set_wakeup_fd(self._wakeup)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._cancel)
        if sys.stderr.isatty():
            from tqdm import tqdm

            shape = "{desc} {percentage:3.0f}% |{bar}| {elapsed}"
            self._bar = tqdm(total=1, bar_format=shape, leave=False, delay=0.2, miniters=0)
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._close_bar()
        cancelled, self._raised = self.cancelled(), True
        signal.set_wakeup_fd(-1)
        os.close(self._signals)
        os.close(self._wakeup)
        # DuckDB turns the handler's exception into a RuntimeError, and other libraries into their own.
        if error and cancelled and not self._publishing:
            raise Cancelled from None

    def _close_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def _cancel(self, number: int, frame: object) -> None:
        """Raises at most once, so that neither cleaning up nor publishing is cut short."""
        if not self._raised and not self._publishing:
            self._raised = True
            raise KeyboardInterrupt

    def cancelled(self) -> bool:
        return bool(select.select([self._signals], [], [], 0)[0])

    def publishing(self) -> None:
        self._publishing = True

    def progress(self, table: str, fraction: float) -> None:
        if self._bar is not None:
            self._bar.set_description_str(table, refresh=False)
            self._bar.update(fraction - self._bar.n)

    def log(self, message: Message) -> None:
        self._close_bar()
        print(message, file=sys.stderr)

    def show(self, lines: Sequence[str]) -> None:
        if self._unread or not lines:
            return
        if sys.stdout.isatty():
            self._close_bar()
        try:
            write_out("\n".join([*lines, ""]).encode())
        except BrokenPipeError:  # whoever read the lines has seen enough, but the targets are still wanted
            self._unread = True
