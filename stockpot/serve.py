"""`stockpot serve`: prepares the data folder, then runs the web server and the worker until either ends."""

import fcntl
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from .data_folder import data_folder, secret

_GRACE_SECONDS = 5


def serve(port: int, data: Path | None) -> int:
    if data:
        os.environ["STOCKPOT_DATA"] = str(data)
    os.environ["DJANGO_SETTINGS_MODULE"] = "stockpot.settings"
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    try:
        with ExitStack() as stack:
            try:
                folder = data_folder()
                fcntl.flock(stack.enter_context((folder / "serve.lock").open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return _refuse(f"Another Stockpot is using the data folder {data_folder()}.")
            except OSError as error:
                return _refuse(f"The data folder {error.filename} cannot be used: {error.strerror}.")
            try:
                listener = stack.enter_context(socket.create_server(("127.0.0.1", port)))
            except (OSError, OverflowError):
                return _refuse(f"Port {port} is in use or not allowed. Choose another with --port.")
            return _supervise(stack, folder, listener)
    except KeyboardInterrupt:
        return 0


def _refuse(message: str) -> int:
    print(message, file=sys.stderr)
    return 2


def _prepare(folder: Path) -> str | None:
    """Returns the path at which the first administrator is created, if there is none."""
    # Temporary files can be as large as the data, and a killed process leaves them behind.
    shutil.rmtree(folder / "tmp", ignore_errors=True)
    (folder / "tmp").mkdir(exist_ok=True)
    os.environ.update(TMPDIR=str(folder / "tmp"), STOCKPOT_DATA=str(folder))

    import django
    from django.conf import settings
    from django.contrib.auth import get_user_model
    from django.core.management import call_command
    from django.urls import reverse

    from . import celery  # noqa: F401 (tasks are sent through this app)

    django.setup()
    call_command("migrate", verbosity=0)

    from pipelines.runs import recover

    recover()
    return None if get_user_model().objects.exists() else reverse("setup", args=[secret(settings.SETUP_TOKEN_FILE)])


def _supervise(stack: ExitStack, folder: Path, listener: socket.socket) -> int:
    setup = _prepare(folder)
    commands = {
        "web server": f"gunicorn stockpot.wsgi --bind fd://{listener.fileno()} --workers 2 --threads 8 "
        "--keep-alive 75 --graceful-timeout 1 --no-control-socket --log-level warning",
        "worker": "celery --quiet --app stockpot.celery worker --concurrency 2 --loglevel warning "
        "--without-gossip --without-mingle --without-heartbeat",
    }
    children: dict[str, subprocess.Popen[bytes]] = {}
    stack.callback(_stop, children)
    for name, command in commands.items():
        # Each has a process group of its own, so that it is stopped by us alone, with all that it started.
        # -P and the working folder keep other packages called `transformers` or `editor` from being imported.
        children[name] = subprocess.Popen(
            [sys.executable, "-P", "-m", *command.split()],
            cwd=folder / "tmp",
            env=os.environ | {"C_FORCE_ROOT": "1"},
            pass_fds=[listener.fileno()] if name == "web server" else [],
            process_group=0,
            stdin=subprocess.DEVNULL,
        )
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    print(f"Stockpot is at {address}/ and keeps its data in {folder}. Ctrl-C stops it.", flush=True)
    if setup:
        print(f"Create the first administrator with this one-time link:\n\n    {address}{setup}\n", flush=True)
    while not (ended := [name for name, child in children.items() if child.poll() is not None]):
        time.sleep(0.2)
    print(f"The {ended[0]} ended unexpectedly.", file=sys.stderr)
    return 1


def _stop(children: dict[str, subprocess.Popen[bytes]]) -> None:
    from pipelines.runs import cancel_running

    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.SIG_IGN)
    cancel_running()
    for child in children.values():
        child.terminate()
    for child in children.values():
        with suppress(subprocess.TimeoutExpired):
            child.wait(_GRACE_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
