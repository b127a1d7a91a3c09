"""Times each case through each interface, as a ratio to its baseline, and checks that both give the same result.

| Interface | Stockpot | Baseline |
| `cli` | the process `stockpot run` | the hand-written program as a process |
| `api` | from the request to the run's end | the same run of that program, less starting Python and its imports |
| `apply` | the first Apply after an upload, once for each file | parsing it into Parquet, timed likewise |
| `preview` | the editor's request for the grid | in a warm process, a count and a page of a Parquet file's first rows |

The size `tenth` is the large one on the command line with a tenth of the rows, to see how time grows with them.
Cases that spill have none, since a tenth of their rows would fit into memory.
"""

import statistics
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from .cases.case import Case
from .interfaces import Failed, Timing, processes
from .interfaces.web import Web
from .job import Job
from .supplies import Supplies

INTERFACES = ("cli", "api", "apply", "preview")
SIZES = ("small", "large", "tenth")
_SMALL_ROWS = 1_000
_MOST_GROWTH = 12
_QUICK_ROUNDS = 5  # for previews and small runs, of which the median counts
_WORST_SHOWN = 8
_UPLOADS = ("csv", "ndjson", "json", "excel", "parquet")


@dataclass(frozen=True)
class Line:
    name: str
    interface: str
    size: str
    rows: int
    ours: Timing
    baseline: Timing

    @property
    def ratio(self) -> float:
        return self.ours.seconds / self.baseline.seconds

    def __str__(self) -> str:
        times = f"{self.ours.seconds:7.3f} s against {self.baseline.seconds:7.3f} s"
        start = f"{self.name:<34}{self.interface:<8}{self.rows:>10,} rows"
        return f"{start} {self.ratio:6.2f} x {times} {self.ours.megabytes:5} MB"


class Table:
    def __init__(self, supplies: Supplies, interfaces: Collection[str], sizes: Collection[str], scale: float) -> None:
        self._supplies, self._interfaces, self._sizes, self._scale = supplies, interfaces, sizes, scale
        self.lines: list[Line] = []
        self.failures: list[str] = []
        self._applied: set[Path] = set()

    @cached_property
    def _web(self) -> Web:
        return Web(self._supplies)

    def measure(self, cases: Iterable[Case]) -> None:
        for case in cases:
            for size in (each for each in SIZES[:2] if each in self._sizes):
                rows = _SMALL_ROWS if size == "small" else max(round(case.rows * self._scale), _SMALL_ROWS)
                try:
                    self._measure(Job(case, rows, self._supplies), size)
                except Failed as error:
                    self._fail(f"{case.name}, {rows:,} rows: {error}")

    def _measure(self, job: Job, size: str) -> None:
        rounds = _QUICK_ROUNDS if size == "small" else 1
        interfaces = {"cli"} & {*self._interfaces} if job.case.memory_limit else {*self._interfaces}
        if interfaces & {"cli", "api"}:
            whole, warm = _by_hand(job, rounds)
        if "cli" in interfaces:
            line = self._note(job, "cli", size, _repeated(processes.command_line, job, rounds), whole)
            if size == "large" and "tenth" in self._sizes and not job.case.memory_limit:
                self._growth(job, line)
        is_upload = job.case.source in _UPLOADS and not job.case.reads
        if "apply" in interfaces and is_upload and job.source not in self._applied:
            self._applied.add(job.source)
            reading = replace(job, case=job.case.reading())
            baseline = replace(_by_hand(reading, rounds)[1], result=job.rows)
            self._note(reading, "apply", size, _repeated(self._web.apply, reading, rounds), baseline)
        if "api" in interfaces:
            self._note(job, "api", size, _repeated(self._web.run, job, rounds), warm)
        if "preview" in interfaces:
            ours = _repeated(self._web.preview, job, _QUICK_ROUNDS)
            self._note(job, "preview", size, ours, _repeated(processes.preview_by_hand, job, _QUICK_ROUNDS))

    def _note(self, job: Job, interface: str, size: str, ours: Timing, baseline: Timing) -> Line:
        self.lines.append(line := Line(job.case.name, interface, size, job.rows, ours, baseline))
        print(line, flush=True)
        if ours.result != baseline.result:
            self._fail(f"{line.name}, {interface}: {ours.result!r:.400} is not the baseline's {baseline.result!r:.400}")
        return line

    def _growth(self, job: Job, large: Line) -> None:
        tenth = processes.command_line(replace(job, rows=job.rows // 10))
        self.lines.append(line := replace(large, interface="growth", baseline=tenth))
        print(line, flush=True)
        if line.ratio > _MOST_GROWTH:
            self._fail(f"{line.name}: ten times the rows took {line.ratio:.1f} times as long")

    def _fail(self, message: str) -> None:
        self.failures.append(message)
        print(f"FAILED {message}", flush=True)

    def summarize(self) -> None:
        groups: dict[tuple[str, str], list[Line]] = {}
        for line in self.lines:
            groups.setdefault((line.size, line.interface), []).append(line)
        for (size, interface), lines in groups.items():
            median, beyond = statistics.median(each.ratio for each in lines), sum(each.ratio > 2 for each in lines)
            print(f"\nThe worst of {len(lines)}: {interface}, {size}. The median is {median:.2f} x", end="")
            print("." if interface == "growth" else f", and {beyond} are beyond twice their baseline.")
            print(*sorted(lines, key=lambda each: -each.ratio)[:_WORST_SHOWN], sep="\n")
        print("", *(f"FAILED {each}" for each in self.failures), sep="\n")


def _median(timings: Sequence[Timing]) -> Timing:
    return sorted(timings, key=lambda each: each.seconds)[len(timings) // 2]


def _by_hand(job: Job, rounds: int) -> list[Timing]:
    return [_median(each) for each in zip(*(processes.by_hand(job) for _round in range(rounds)), strict=True)]


def _repeated(timed: Callable[[Job], Timing], job: Job, rounds: int) -> Timing:
    return _median([timed(job) for _round in range(rounds)])
