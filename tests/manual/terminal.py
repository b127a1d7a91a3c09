"""A shell in which `stockpot` and `python` are those under test."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path


def environment(home, **variables):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return {"PATH": path, "HOME": str(home), "LANG": "C.UTF-8", **variables}


def shell(script, folder, **variables):
    """Fails on the first command that does. Gives what was printed."""
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    ended = subprocess.run(command, cwd=folder, env=environment(folder, **variables), capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


@contextmanager
def started(command, folder, **variables):
    """For a command that goes on until it is stopped."""
    options = {"cwd": folder, "env": environment(folder, **variables), "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["bash", "-c", f"exec {command}"], **options) as process:
        try:
            yield process
        finally:
            process.terminate()
