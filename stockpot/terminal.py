"""A run's log and progress bar on standard error."""

import sys
from typing import Any, Self

from transformers.messages import Message
from transformers.watch import Observer


class Terminal(Observer):
    def __init__(self) -> None:
        self._bar: Any = None

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from tqdm import tqdm

            shape = "{desc} {percentage:3.0f}% |{bar}| {elapsed}"
            self._bar = tqdm(total=1, bar_format=shape, leave=False, delay=0.2, miniters=0)
        return self

    def __exit__(self, *error: object) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def progress(self, table: str, fraction: float) -> None:
        if self._bar is not None:
            self._bar.set_description_str(table, refresh=False)
            self._bar.update(fraction - self._bar.n)

    def log(self, message: Message) -> None:
        self.__exit__()
        print(message, file=sys.stderr)
