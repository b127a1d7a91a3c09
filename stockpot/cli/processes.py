"""What `serve`, `worker` and `scheduler` share: starting Django, a scratch folder, and child processes."""

import fcntl
import gc
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from django.db import Error as DatabaseError

from ..data_folder import data_folder

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_GRACE_SECONDS = 5
_ABANDONED_SECONDS = 60
_ROUND_SECONDS = 0.25
_received_stops: list[int] = []


class CannotStart(Exception):
    pass


def _interrupt(number: int, _frame: object) -> None:
    _received_stops.append(number)
    raise KeyboardInterrupt


def await_next_round() -> None:
    """Repeats an interruption that was lost: within a query it can become a database error, which services outlast."""
    if _received_stops:
        raise KeyboardInterrupt
    time.sleep(_ROUND_SECONDS)


def until_stopped(work: Callable[[ExitStack], int], data: Path | None) -> int:
    """Returns the exit status. What `work` puts on the stack is undone without interruption."""
    if data:
        os.environ["STOCKPOT_DATA"] = str(data)
    os.environ["DJANGO_SETTINGS_MODULE"] = "stockpot.settings"
    for stop in _STOPS:
        signal.signal(stop, _interrupt)
    with ExitStack() as stack:
        try:
            try:
                os.environ["STOCKPOT_DATA"] = str(data_folder())
            except OSError as error:
                raise CannotStart(f"The data folder {error.filename} cannot be used: {error.strerror}.") from None
            return work(stack)
        except KeyboardInterrupt:
            return 0
        except (CannotStart, ImproperlyConfigured) as error:
            print(error, file=sys.stderr)
            return 2
        except DatabaseError as error:
            print(f"The database cannot be used: {error}", file=sys.stderr)
            return 1
        finally:
            for stop in _STOPS:
                signal.signal(stop, signal.SIG_IGN)
            gc.freeze()  # or Python would go through all of Django's objects before it exits


def start_django(*, migrate: bool) -> None:
    """One process migrates, and the others wait for it."""
    import django
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    from .. import celery  # noqa: F401 (tasks are sent through this app)

    def is_behind() -> bool:
        executor = MigrationExecutor(connection)
        return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))

    django.setup()
    if migrate:
        call_command("migrate", verbosity=0)
    elif is_behind():
        print("Waiting for `stockpot serve` to bring the database up to date.", file=sys.stderr, flush=True)
        while is_behind():
            time.sleep(1)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """The children's TMPDIR. Its files can be as large as the data, so those that a killed process left are removed."""
    parent.mkdir(parents=True, exist_ok=True)
    for old in parent.glob("stockpot-service-*"):
        with suppress(OSError), (old / "lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if time.time() - (old / "lock").stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(old)
    folder = tempfile.TemporaryDirectory(prefix="stockpot-service-", dir=parent, ignore_cleanup_errors=True)
    with folder as name, Path(name, "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield Path(name)


@contextmanager
def child(
    arguments: Sequence[str],
    scratch: Path,
    files: Sequence[int] = (),
    is_idle: Callable[[], bool] = bool,
    **variables: str,
) -> Iterator[subprocess.Popen[bytes]]:
    """A Python module as a process. Its standard input closes when this process ends, however that happens.

    In the end it is asked to stop, and killed once it `is_idle` or its time is up.
    """
    # It has a process group of its own, so that it is stopped by us alone, with all that it started.
    # -P and the working folder keep other packages called `transformers` or `editor` from being imported.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", *arguments],
        cwd=scratch,
        env=os.environ | {"TMPDIR": str(scratch)} | variables,
        pass_fds=files,
        process_group=0,
        stdin=subprocess.PIPE,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
            deadline = time.monotonic() + _GRACE_SECONDS
            while process.poll() is None and time.monotonic() < deadline and not is_idle():
                time.sleep(0.02)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
