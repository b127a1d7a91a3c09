import fcntl
import json
import os
import pty
import signal
import struct
import subprocess
import sys
import termios
import time
from contextlib import suppress

import pytest

from tests.kitchen import calc, keep
from transformers.yaml_format import to_yaml

ROWS = "a,b\n6,2\n1,0\n"
SLOW_ROWS = "a\n" + "".join(f"{n}\n" for n in range(400_000))
SLOW = calc("x", "levenshtein(repeat(a, 30), repeat('x', 200))")


def start(kitchen, document, command, *arguments, **streams):
    kitchen.write("pipeline.yaml", to_yaml(document))
    line = [sys.executable, "-m", "stockpot", command, kitchen.folder / "pipeline.yaml", *arguments]
    return subprocess.Popen(line, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | streams)


def finish(process):
    output, errors = process.communicate(timeout=30)
    assert output == ""
    assert "Traceback" not in errors
    return process.returncode, errors


def test_a_run_writes_its_report(kitchen):
    document = kitchen.document(ROWS, keep("a > $least", name="Large"), parameters={"least": 0})
    process = start(kitchen, document, "run", "-p", "least=1", "--report", kitchen.folder / "report.json")
    assert finish(process) == (0, "Table “result”: 2 read, 1 written, 0 rejected.\n")
    steps = [{"name": "Large", "in": 2, "out": 1, "dropped": 1, "rejected": 0}]
    table = {"name": "result", "read": 2, "written": 1, "rejected": 0, "steps": steps, "notes": []}
    assert json.loads((kitchen.folder / "report.json").read_text()) == {"status": "succeeded", "tables": [table]}


@pytest.mark.parametrize(
    ("formula", "status", "word", "words"), [("a / b", 1, "failed", "row 2"), ("a / c", 2, "invalid", "no column “c”")]
)
def test_failure_and_invalidity_have_their_own_status(kitchen, formula, status, word, words):
    report = kitchen.folder / "report.json"
    found, errors = finish(start(kitchen, kitchen.document(ROWS, calc("x", formula)), "run", "--report", report))
    assert found == status
    assert words in errors
    assert json.loads(report.read_text()) == {"status": word, "error": errors.strip(), "tables": []}


@pytest.mark.parametrize(("formula", "status"), [("a / b", 0), ("a / c", 2)])
def test_validate_writes_nothing(kitchen, formula, status):
    assert finish(start(kitchen, kitchen.document(ROWS, calc("x", formula)), "validate"))[0] == status
    assert sorted(path.name for path in kitchen.folder.iterdir()) == ["in.csv", "pipeline.yaml"]


@pytest.mark.parametrize("report", ["missing/report.json", "pipeline.yaml"])
def test_a_report_that_cannot_be_written_stops_the_run_at_once(kitchen, report):
    assert finish(start(kitchen, kitchen.document(ROWS), "run", "--report", kitchen.folder / report))[0] == 2
    assert not (kitchen.folder / "out.ndjson").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_cancels_the_run_and_leaves_the_target(kitchen, number):
    kitchen.write("out.ndjson", "old")
    # A shell makes its background jobs ignore Ctrl-C, and the tests may be one.
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    process = start(kitchen, kitchen.document(SLOW_ROWS, SLOW), "run", **restore)
    while process.poll() is None and not list(kitchen.folder.glob(".*.part")):
        time.sleep(0.01)
    time.sleep(0.2)
    process.send_signal(number)
    assert finish(process) == (1, "The run was cancelled. No target was changed.\n")
    assert (kitchen.folder / "out.ndjson").read_text() == "old"
    assert sorted(path.name for path in kitchen.folder.iterdir()) == ["in.csv", "out.ndjson", "pipeline.yaml"]


def test_a_terminal_shows_a_progress_bar(kitchen):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    process = start(kitchen, kitchen.document(SLOW_ROWS, SLOW), "run", stderr=theirs)
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # reading fails once the other side is closed
        while b"% |" not in shown and (more := os.read(ours, 1024)):
            shown += more
    process.terminate()
    process.communicate()
    os.close(ours)
    assert b"result" in shown
    assert b"% |" in shown
