"""Following a run from outside: its progress, its log, and the wish to stop it."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Protocol

from .. import duck
from ..messages import Message, _

if TYPE_CHECKING:
    from ..writing.receipts import Receipt
    from .report import TableReport
    from .slices import Helpers

_INTERVAL_SECONDS = 0.02


class Observer:
    """`progress` and `cancelled` are called often and from another thread, so they must be quick."""

    tables_at_once = 1

    def progress(self, table: str, fraction: float) -> None:
        """`fraction` is that of the whole run."""

    def log(self, message: Message) -> None: ...

    def show(self, lines: Sequence[str]) -> None:
        """Output that a step makes for people to read."""
        for line in lines:
            self.log(_("%(line)s", line=line))

    def cancelled(self) -> bool:
        return False

    def helpers(self) -> "Helpers | None":
        """Other workers, to share a row-wise step with."""
        return None

    def sending(self) -> None:
        """A step is about to act outside the run, which must then not be started again unasked."""

    def publishing(self) -> None:
        """From now on the run must not be interrupted."""

    def keep(self, receipts: "Sequence[Receipt]", reports: "list[TableReport]") -> None:
        """The last call before targets change, with all that it takes to finish the run if this process is lost."""


class Stoppable(Observer):
    """Passes everything on, and has one more reason to stop."""

    def __init__(self, observer: Observer, stopped: Callable[[], bool]) -> None:
        self._observer, self._stopped = observer, stopped
        vars(self).update({name: getattr(observer, name) for name in ("progress", "log", "show", "helpers", "sending")})

    def cancelled(self) -> bool:
        return self._stopped() or self._observer.cancelled()


class Interruptible(Protocol):
    def interrupt(self) -> object: ...


@contextmanager
def watching(
    connection: Interruptible, cancelled: Callable[[], bool], progress: Callable[[float], None] | None = None
) -> Iterator[None]:
    """Interrupt the connection's queries once `cancelled`, and tell how far they are."""
    done = threading.Event()

    def watch() -> None:
        furthest = 0.0
        while not done.wait(_INTERVAL_SECONDS):
            if cancelled():
                connection.interrupt()
            elif progress and isinstance(connection, duck.Connection):
                furthest = max(furthest, connection.query_progress())
                progress(min(furthest / 100, 1))

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    except (KeyboardInterrupt, RuntimeError):  # DuckDB's form of it, after which its other threads would go on
        connection.interrupt()
        raise
    finally:
        done.set()
        thread.join()
