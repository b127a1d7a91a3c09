"""For the sections outside the table of cases. Each is a module that defines `measure(folder, scale)`."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable

Work = Callable[[], object]


def sql(statement: str) -> Work:
    code = f"import duckdb; duckdb.execute('SET enable_progress_bar = false'); duckdb.execute({statement!r})"
    return lambda: subprocess.run([sys.executable, "-c", code], check=True)


def compare(name: str, ours: Work, baseline: Work, rounds: int = 3) -> None:
    """Print the median ratio of our time to the baseline's."""
    times = []
    for _round in range(rounds):
        start = time.perf_counter()
        ours()
        middle = time.perf_counter()
        baseline()
        times.append((middle - start, time.perf_counter() - middle))
    ratio = statistics.median(mine / theirs for mine, theirs in times)
    seconds = statistics.median(mine for mine, _theirs in times)
    print(f"{name:<58} {ratio:5.2f} x  {seconds:6.2f} s", flush=True)
