"""Following a run from outside: its progress, its log, and the wish to stop it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

from . import duck
from .messages import Message

_INTERVAL_SECONDS = 0.02


class Observer:
    """`progress` and `cancelled` are called often and from another thread, so they must be quick."""

    def progress(self, table: str, fraction: float) -> None:
        """`fraction` is that of the whole run."""

    def log(self, message: Message) -> None: ...

    def cancelled(self) -> bool:
        return False


class Interruptible(Protocol):
    def interrupt(self) -> object: ...


@contextmanager
def watching(
    connection: Interruptible, cancelled: Callable[[], bool], progress: Callable[[float], None] | None = None
) -> Iterator[None]:
    """Interrupt the connection's queries once `cancelled`, and tell how far they are."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_INTERVAL_SECONDS):
            if cancelled():
                connection.interrupt()
            elif progress and isinstance(connection, duck.Connection) and (percent := connection.query_progress()) > 0:
                progress(min(percent / 100, 1))

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
