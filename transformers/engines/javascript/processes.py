"""Talking to `worker.py`, and keeping a worker at hand, since starting one takes as long as a whole preview."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...scripts import interface
from ...scripts.interface import Halted

_IDLE_WORKERS = 2
_IDLE_BYTES = interface.MEMORY_BYTES // 4
# The zone and locale are fixed, so that Date and Intl give the same on every host.
_ENVIRONMENT = {"TZ": "UTC", "LC_ALL": "en_US.UTF-8"}
_FOR_THE_INTERPRETER = ("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH")


class Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("worker.py")), str(interface.MEMORY_BYTES)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_ENVIRONMENT | {name: os.environ[name] for name in _FOR_THE_INTERPRETER if name in os.environ},
        )

    def ask(self, kind: str, number: int = 0, text: str = "") -> bytes:
        requests, answers, data = self.process.stdin, self.process.stdout, text.encode()
        assert requests and answers
        with suppress(BrokenPipeError):  # what it said before it ended is still there to read
            requests.write(f"{kind} {number} {len(data)}\n".encode())
            requests.write(data)
            requests.flush()
        match answers.readline().split():
            case [b"done", _number, length] if int(length) > interface.REPLY_BYTES:
                raise Halted("memory")
            case [b"done", _number, length]:
                if len(answer := answers.read(int(length))) == int(length):
                    return answer
            case [b"time" | b"memory" as cause, row, _length]:
                raise Halted("time" if cause == b"time" else "memory", int(row))
            case [b"crash", row, length]:
                raise Halted("crash", int(row), detail=answers.read(int(length)).decode(errors="replace"))
        raise Halted("crash")

    def stop(self) -> None:
        self.process.kill()
        with suppress(BrokenPipeError), self.process:
            pass


_idle: list[Worker] = []
os.register_at_fork(after_in_child=_idle.clear)


def start_one() -> None:
    if not _idle:
        _idle.append(Worker())


def _take() -> Worker:
    while True:
        try:
            worker = _idle.pop()
        except IndexError:
            return Worker()
        if worker.process.poll() is None:
            return worker
        worker.stop()


@contextmanager
def borrowed() -> Iterator[Worker]:
    """A worker with an engine that no script has touched."""
    worker, is_reusable = _take(), False
    try:
        yield worker
        with suppress(Halted):
            is_reusable = len(_idle) < _IDLE_WORKERS and int(worker.ask("reset")) < _IDLE_BYTES
    finally:
        if is_reusable:
            _idle.append(worker)
        else:
            worker.stop()
