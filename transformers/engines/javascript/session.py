"""Checking and running a program in a worker."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from functools import lru_cache

from ...messages import _
from ...problems import invalid
from ...scripts import interface
from ...scripts.interface import PARTS, Halted, Part, Program, Table, mistake
from .processes import Worker, borrowed
from .program import Source, write


@lru_cache(maxsize=64)
def _syntax_error(scripts: tuple[str, ...], source: Source) -> tuple[Part, int, str] | None:
    with borrowed() as worker:
        for part, code in zip(PARTS, scripts, strict=True):
            if code and (found := worker.ask("check", text=code)):
                line, reason = json.loads(found)
                return part, line, reason
        # Together they can still clash, as when two of them declare one name.
        if found := worker.ask("check", text=source.text):
            line, reason = json.loads(found)
            for part, first, _count in reversed(source.lines):
                if first <= line:
                    return part, line - first + 1, reason
            # The start script declares a column's variable, and V8 points at our own declaration before it.
            name = re.escape(reason.partition("'")[2].partition("'")[0])
            return "start", re.split(rf"(?<![\w$]){name}(?![\w$])", scripts[0])[0].count("\n") + 1, reason
    return None


def check(program: Program) -> None:
    try:
        found = _syntax_error(tuple(program.scripts[part] for part in PARTS), write(program))
    except Halted:
        raise invalid(_("The JavaScript engine could not be started, or could not read the script."), "code") from None
    if found:
        raise mistake(program.scripts, *found)


class _Session:
    def __init__(self, worker: Worker, program: Program, seconds: float) -> None:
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
    with borrowed() as worker:
        yield _Session(worker, program, seconds)
