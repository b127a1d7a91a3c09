"""Running the written program in Monty. It gets no folder and no handler for system calls, so it reaches nothing."""

import ast
import json
import os
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic_monty import (
    Monty,
    MontyCrashedError,
    MontyError,
    MontyRuntimeError,
    MontySession,
    MontySyntaxError,
    ResourceLimits,
)

from ...messages import _
from ...problems import invalid
from ...scripts import interface
from ...scripts.interface import PARTS, Halted, Part, Program, Table, mistake
from . import syntax
from .program import HEARTBEAT_SECONDS, PRELUDE, place_before, write

_SECONDS_TO_CHECK = 10


@contextmanager
def _interpreter(seconds: float) -> Iterator[MontySession]:
    limits: ResourceLimits = {
        "max_turn_duration_secs": seconds + HEARTBEAT_SECONDS,
        "max_memory": interface.MEMORY_BYTES,
        "max_suspensions": 2**31,
    }
    with (
        Monty(min_processes=0, max_processes=1) as pool,
        pool.checkout(limits=limits, os_policy={"sleep": "zero"}) as session,
    ):
        yield session


@lru_cache(maxsize=64)
def _unsupported(source: str, imports: tuple[tuple[Part, int, str], ...]) -> tuple[Part, int, str] | None:
    """Monty lacks some of Python's syntax and modules. Defining the functions runs none of their lines."""
    with _interpreter(_SECONDS_TO_CHECK) as session:
        try:
            session.feed_run(source)
        except (MontySyntaxError, MontyRuntimeError) as error:
            frames = error.traceback()
            position, line = divmod(place_before(source, frames[-1].line if frames else 0), syntax.LINES)
            return PARTS[position], line, error.display("msg")
        for part, line, statement in imports:
            try:
                session.feed_run(statement)
            except MontyRuntimeError as error:
                return part, line, error.display("type-msg")
    return None


def check(program: Program) -> None:
    imports = tuple(
        (part, node.lineno, ast.unparse(node))
        for part in PARTS
        for node in syntax.parse(program.scripts, part).body
        if isinstance(node, ast.Import | ast.ImportFrom)
    )
    try:
        found = _unsupported(write(program), imports)
    except (MontyError, OSError, RecursionError):
        raise invalid(_("The Python engine could not be started, or could not read the script."), "code") from None
    if found:
        raise mistake(program.scripts, *found)


class _Session:
    def __init__(self, monty: MontySession, program: Program) -> None:
        self._monty, self._program = monty, program
        self._process = monty.worker_pid

    def start(self, parameters: str, tables: Mapping[str, Table]) -> str:
        plan = {
            "inputs": self._program.inputs,
            "outputs": self._program.outputs,
            "parameters": self._program.parameters,
            "parts": PARTS,
            "log_lines": interface.LOG_LINES,
            "log_characters": interface.LOG_CHARACTERS,
        }
        runtime = Path(__file__).with_name("runtime.py").read_text("utf-8")
        self._feed(PRELUDE + write(self._program), _sp_source=runtime, _sp_plan=json.dumps(plan, default=asdict))
        given = {name: asdict(table) for name, table in tables.items()}
        return self._feed("_sp_start(*_sp_given)", _sp_given=(parameters, given))

    def rows(self, count: int, batch: str) -> str:
        return self._feed("_sp_code(*_sp_given)", _sp_given=(count, batch))

    def end(self) -> str:
        return self._feed("_sp_end()")

    def interrupt(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)

    def _feed(self, code: str, **inputs: Any) -> str:
        host = {"_sp_heartbeat": lambda: None}
        try:
            return str(self._monty.feed_run(code, inputs=inputs, external_lookup=host, print_callback=_ignore))
        except MontyCrashedError as error:
            self._process = None
            raise Halted("time" if error.timed_out else "crash") from None
        except MontyError as error:
            row, place = self._position()
            if isinstance(error.exception(), TimeoutError):
                raise Halted("time", row, place % syntax.LINES) from None
            is_memory = isinstance(error.exception(), MemoryError)
            raise Halted("memory" if is_memory else "crash", row, place % syntax.LINES, str(error)) from None

    def _position(self) -> tuple[int, int]:
        try:
            row, place = self._monty.feed_run("_sp_number, _sp_place")
        except (MontyError, RuntimeError):
            return 0, 0
        return row, place


def _ignore(stream: str, text: str) -> None:
    pass


@contextmanager
def opened(program: Program, seconds: float) -> Iterator[_Session]:
    with _interpreter(seconds) as monty:
        yield _Session(monty, program)
