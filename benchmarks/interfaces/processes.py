"""Jobs that are programs: `stockpot run`, and the baselines."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

from editor import grid

from .. import baselines, results
from ..job import Job
from ..memory import Peak
from . import Failed, Timing

# The libraries are loaded before the clock starts, as they are in a worker.
_CLOCKED = """
import ast, sys, time
program = ast.parse(sys.argv[1])
exec(compile(ast.Module([each for each in program.body if isinstance(each, ast.Import)], []), "imports", "exec"), {})
start = time.perf_counter()
exec(compile(program, "baseline", "exec"), {})
open(sys.argv[2], "w").write(str(time.perf_counter() - start))
"""


def _folder(job: Job) -> Path:
    return Path(tempfile.mkdtemp(dir=job.supplies.folder))


def _python(job: Job, folder: Path, *arguments: str, **variables: str) -> Timing:
    job.empty_target()
    options: Any = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "env": os.environ | variables}
    start = time.perf_counter()
    child = psutil.Popen([sys.executable, *arguments], **options)
    with Peak(lambda: [child, *child.children(recursive=True)]) as peak:
        errors = child.communicate()[1]
        seconds = time.perf_counter() - start
    if child.returncode:
        raise Failed(errors.decode()[-1000:])
    return Timing(seconds, results.fingerprint(job, folder), peak.megabytes)


def command_line(job: Job) -> Timing:
    file = _folder(job) / "pipeline.json"
    file.write_text(json.dumps(job.document()))
    variables = {"STOCKPOT_KEPT_ANSWERS": str(file.parent), "STOCKPOT_MEMORY_LIMIT": job.case.memory_limit}
    if server := job.server:
        variables[f"STOCKPOT_CONNECTION_{server.kind.upper()}"] = server.url
    return _python(job, file.parent, "-m", "stockpot", "run", str(file), **variables)


def by_hand(job: Job) -> tuple[Timing, Timing]:
    """One run gives both the time of the whole process, and the time that a warm one would take."""
    folder = _folder(job)
    whole = _python(job, folder, "-c", _CLOCKED, baselines.run(job, folder), str(folder / "seconds"))
    return whole, Timing(float((folder / "seconds").read_text()), whole.result)


def preview_by_hand(job: Job) -> Timing:
    program, names = baselines.preview(job), dict[str, Any]()
    start = time.perf_counter()
    exec(program, names)
    seconds = time.perf_counter() - start
    names["db"].close()
    return Timing(seconds, results.of_page(job, [row[: grid.COLUMNS] for row in names["page"]]))
