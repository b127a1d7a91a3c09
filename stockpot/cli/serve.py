"""`stockpot serve`: prepares the data folder, then runs the web server, a worker and the scheduler until one ends."""

import fcntl
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from django.db import Error as DatabaseError

from ..data_folder import data_folder, secret
from .processes import CannotStart, await_next_round, child, scratch_folder, start_django, until_stopped
from .worker import Pool, start_scheduler

_RUNS_AT_ONCE = 2


def serve(host: str, port: int, data: Path | None, *, web_only: bool) -> int:
    def work(stack: ExitStack) -> int:
        folder = data_folder()
        if not web_only:
            _lock(stack, folder)
        listener = stack.enter_context(_listen(host, port))
        start_django(migrate=True)
        scratch = stack.enter_context(scratch_folder(folder / "tmp"))
        command = (
            f"gunicorn stockpot.wsgi --bind fd://{listener.fileno()} --workers 2 --threads 8 --preload "
            "--keep-alive 75 --graceful-timeout 1 --no-control-socket --log-level warning"
        )
        web = stack.enter_context(child(command.split(), scratch, [listener.fileno()]))
        lives: dict[str, Callable[[], bool]] = {"web server": lambda: web.poll() is None}
        if pool := None if web_only else _start_worker(stack, scratch):
            lives |= {"worker": lambda: pool.process.poll() is None, "scheduler": start_scheduler().is_alive}
        _announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}", folder)
        while not (ended := [name for name, is_alive in lives.items() if not is_alive()]):
            if pool:
                pool.look()
            await_next_round()
        print(f"The {ended[0]} ended unexpectedly.", file=sys.stderr)
        return 1

    return until_stopped(work, data)


def _lock(stack: ExitStack, folder: Path) -> None:
    try:
        fcntl.flock(stack.enter_context((folder / "serve.lock").open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise CannotStart(f"Another Stockpot is using the data folder {folder}.") from None
    except OSError as error:
        raise CannotStart(f"The data folder {folder} cannot be used: {error.strerror}.") from None


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError):
        raise CannotStart(f"Port {port} of {host} is in use or not allowed. Choose another with --port.") from None


def _start_worker(stack: ExitStack, scratch: Path) -> Pool:
    from pipelines.models import Run
    from pipelines.running.supervision import recover

    def cancel_own_runs() -> None:
        with suppress(DatabaseError):
            held = pool.supervisor.worker.attempts.filter(is_open=True, slice=None)
            Run.objects.filter(attempts__in=held).update(cancelling=True)

    name = f"{socket.gethostname()} (serve)"
    recover(name)
    pool = Pool(stack, name, _RUNS_AT_ONCE, scratch)
    stack.callback(cancel_own_runs)
    return pool


def _announce(address: str, folder: Path) -> None:
    from django.conf import settings
    from django.contrib.auth import get_user_model
    from django.urls import reverse

    print(f"Stockpot is at {address}/ and keeps its data in {folder}. Ctrl-C stops it.", flush=True)
    if not get_user_model().objects.exists():
        address = f"https://{settings.ALLOWED_HOSTS[0]}" if settings.SECURE_SSL_REDIRECT else address
        link = address + reverse("setup", args=[secret(settings.SETUP_TOKEN_FILE)])
        print(f"Create the first administrator with this one-time link:\n\n    {link}\n", flush=True)
