"""Talking to `worker.py`, and keeping a worker at hand, since starting one takes as long as a whole preview."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path

from ...messages import _
from ...problems import invalid
from ...scripts import interface
from ...scripts.interface import PARTS, Halted, Part, Program, Table, mistake
from .program import Source, write

_IDLE_WORKERS = 2
_IDLE_BYTES = interface.MEMORY_BYTES // 4
# The zone and locale are fixed, so that Date and Intl give the same on every host.
_ENVIRONMENT = {"TZ": "UTC", "LC_ALL": "en_US.UTF-8"}
_FOR_THE_INTERPRETER = ("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH")


class _Worker:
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
        raise Halted("crash")

    def stop(self) -> None:
        self.process.kill()
        with suppress(BrokenPipeError), self.process:
            pass


_idle: list[_Worker] = []
os.register_at_fork(after_in_child=_idle.clear)


def _take() -> _Worker:
    while True:
        try:
            worker = _idle.pop()
        except IndexError:
            return _Worker()
        if worker.process.poll() is None:
            return worker
        worker.stop()


@contextmanager
def _borrowed() -> Iterator[_Worker]:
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


@lru_cache(maxsize=64)
def _syntax_error(scripts: tuple[str, ...], source: Source) -> tuple[Part, int, str] | None:
    with _borrowed() as worker:
        for part, code in zip(PARTS, scripts, strict=True):
            if code and (found := worker.ask("check", text=code)):
                line, reason = json.loads(found)
                return part, line, reason
        # Together they can still clash, as when two of them declare one name.
        if found := worker.ask("check", text=source.text):
            line, reason = json.loads(found)
            part, first, _count = next((each for each in source.lines[::-1] if each[1] <= line), source.lines[0])
            return part, line - first + 1, reason
    return None


def check(program: Program) -> None:
    try:
        found = _syntax_error(tuple(program.scripts[part] for part in PARTS), write(program))
    except Halted:
        raise invalid(_("The JavaScript engine could not be started, or could not read the script."), "code") from None
    if found:
        raise mistake(program.scripts, *found)


class _Session:
    def __init__(self, worker: _Worker, program: Program, seconds: float) -> None:
        self._worker, self._program, self._seconds = worker, program, seconds

    def start(self, parameters: str, tables: Mapping[str, Table]) -> bytes:
        program, source = self._program, write(self._program)
        plan = {
            "source": source.text,
            "lines": source.lines,
            "inputs": program.inputs,
            "outputs": program.outputs,
            "parameters": program.parameters,
            "constants": program.constants,
            "logLines": interface.LOG_LINES,
            "logCharacters": interface.LOG_CHARACTERS,
        }
        self._worker.ask("load", round(self._seconds * 1000), json.dumps(plan, default=asdict))
        given = {"parameters": parameters, "tables": list(tables.items())}
        return self._worker.ask("start", text=json.dumps(given, default=asdict))

    def rows(self, count: int, batch: str) -> bytes:
        return self._worker.ask("code", count, batch)

    def end(self) -> bytes:
        return self._worker.ask("end")

    def interrupt(self) -> None:
        self._worker.process.kill()


@contextmanager
def opened(program: Program, seconds: float) -> Iterator[_Session]:
    with _borrowed() as worker:
        yield _Session(worker, program, seconds)
