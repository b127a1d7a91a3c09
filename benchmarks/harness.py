"""Timing whole processes in turn. A benchmark module defines `measure(folder, scale)`."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

Work = Callable[[], int | None]  # returns its peak memory in MB, if it knows it


def process(*command: object, env: dict[str, str] | None = None) -> Work:
    def work() -> int:
        child = subprocess.Popen([str(each) for each in command], stderr=subprocess.PIPE, env=os.environ | (env or {}))
        assert child.stderr
        errors = child.stderr.read()
        _pid, status, usage = os.wait4(child.pid, 0)
        if status:
            raise SystemExit(errors.decode())
        return usage.ru_maxrss // (1024 * 1024 if sys.platform == "darwin" else 1024)

    return work


def pipeline(folder: Path, tables: Sequence[dict[str, Any]], env: dict[str, str] | None = None) -> Work:
    file = folder / "pipeline.json"
    file.write_text(json.dumps({"format": 1, "tables": tables}))
    return process(sys.executable, "-m", "stockpot", "run", file, env=env)


def python(code: str) -> Work:
    return process(sys.executable, "-c", code)


def sql(statement: str) -> Work:
    return python(f"import duckdb; duckdb.execute('SET enable_progress_bar = false'); duckdb.execute({statement!r})")


def compare(name: str, ours: Work, baseline: Work, rounds: int = 3) -> None:
    """Print the median ratio of our time to the baseline's."""
    times, memory = [], None
    for _round in range(rounds):
        start = time.perf_counter()
        memory = ours()
        middle = time.perf_counter()
        baseline()
        times.append((middle - start, time.perf_counter() - middle))
    ratio = statistics.median(mine / theirs for mine, theirs in times)
    seconds = statistics.median(mine for mine, _theirs in times)
    print(f"{name:<58} {ratio:5.2f} x  {seconds:6.2f} s" + (f"  {memory} MB" if memory else ""), flush=True)
