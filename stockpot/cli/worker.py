"""`stockpot worker` and `stockpot scheduler`: the parts of `stockpot serve` that can run on other machines."""

import logging
import os
import shutil
import socket
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
from django.db import Error as DatabaseError
from django.db import connection

from .processes import await_next_round, child, scratch_folder, start_django, until_stopped

_NICENESS = 5  # so that the editor comes first on a machine that they share
logger = logging.getLogger(__name__)


class Pool:
    """Celery's processes under a supervisor."""

    def __init__(self, stack: ExitStack, name: str, concurrency: int, scratch: Path) -> None:
        from pipelines.running.supervision import Supervisor

        self.supervisor, self._scratch, self._is_failing = Supervisor(name, concurrency), scratch, False
        stack.callback(self._retire)
        self._running = stack.enter_context(ExitStack())
        self._start()

    def _start(self) -> None:
        from pipelines.running.attempts import WORKER_VARIABLE

        self._members = set[int]()  # every process that the pool has had
        concurrency = self.supervisor.worker.concurrency
        command = (
            f"celery --quiet --app stockpot.celery worker --concurrency {concurrency} --prefetch-multiplier 1 "
            "--loglevel warning --without-gossip --without-mingle --without-heartbeat"
        )
        variables = {"C_FORCE_ROOT": "1", "CELERY_SKIP_CHECKS": "1", WORKER_VARIABLE: str(self.supervisor.worker.pk)}
        self.process = self._running.enter_context(
            child(command.split(), self._scratch, (), self._is_idle, **variables)
        )
        with suppress(OSError):
            os.setpriority(os.PRIO_PGRP, self.process.pid, os.nice(0) + _NICENESS)

    def _is_idle(self) -> bool:
        """Celery takes seconds to end even then. What it has taken but not begun is sent again."""
        with suppress(DatabaseError):
            return not self.supervisor.worker.attempts.filter(is_open=True).exists()
        return False

    def look(self) -> None:
        self._remove_orphaned_scratch()  # first, since a full disk may be what the database suffers from
        try:
            self.supervisor.look(self.process.pid)
            self._is_failing = False
        except (DatabaseError, OSError) as error:
            if not self._is_failing:
                logger.error("The worker cannot keep its records, and goes on trying: %s", error)
            self._is_failing = True
            connection.close()
        with suppress(psutil.NoSuchProcess):
            self._members.update(each.pid for each in psutil.Process(self.process.pid).children())
        # A process that is killed while it waits for a task can take the lock of Celery's inner queue with it.
        if self.supervisor.is_stalled and len(self._members) > self.supervisor.worker.concurrency:
            self.process.kill()
            self._running.close()
            self._start()

    def _remove_orphaned_scratch(self) -> None:
        for folder in self._scratch.glob("stockpot-*-*"):
            if (owner := folder.name.split("-")[1]).isdigit() and not psutil.pid_exists(int(owner)):
                shutil.rmtree(folder, ignore_errors=True)

    def _retire(self) -> None:
        with suppress(DatabaseError):  # the others will notice its silence
            self.supervisor.retire()


def worker(concurrency: int, data: Path | None) -> int:
    def work(stack: ExitStack) -> int:
        start_django(migrate=False)
        name = f"{socket.gethostname()}:{os.getpid()}"
        pool = Pool(stack, name, concurrency, stack.enter_context(scratch_folder(Path(tempfile.gettempdir()))))
        print(f"The worker {name} takes up to {concurrency} at once. Ctrl-C stops it.", flush=True)
        while pool.process.poll() is None:
            pool.look()
            await_next_round()
        print("Celery ended unexpectedly.", file=sys.stderr)
        return 1

    return until_stopped(work, data)


def start_scheduler() -> threading.Thread:
    from pipelines.automation.scheduler import main

    thread = threading.Thread(target=main, daemon=True)
    thread.start()
    return thread


def scheduler(data: Path | None) -> int:
    def work(stack: ExitStack) -> int:
        start_django(migrate=False)
        thread = start_scheduler()
        print("The scheduler is running. Ctrl-C stops it.", flush=True)
        while thread.is_alive():
            await_next_round()
        return 1

    return until_stopped(work, data)
