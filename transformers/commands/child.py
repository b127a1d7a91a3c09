"""One run of a program: bytes in, bytes out, within limits of time and size."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..messages import Message, _
from ..problems import Cancelled, RunFailed

OUTPUT_BYTES = 256 * 1024**2
_KEPT_ERROR_BYTES = 64 * 1024
_CHUNK_BYTES = 64 * 1024
_POLL_SECONDS = 0.02
# It is told a process group, and an empty line once that has ended. A shell starts in a millisecond.
_GUARD = 'while read -r group; do read -r ended || kill -s KILL -- "-$group"; done'


@dataclass(frozen=True)
class Program:
    arguments: Sequence[str]
    folder: Path
    environment: Mapping[str, str]  # all that the child gets


@dataclass
class Ending:
    output: bytearray
    errors: bytearray  # the end of standard error
    failure: Message | None = None


class Guard:
    """Kills the running program if this process dies first, even by SIGKILL, which closes the pipe to the guard."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    @contextmanager
    def started(self, program: Program) -> Iterator["subprocess.Popen[bytes]"]:
        """Whatever the program starts is ended with it."""
        try:
            self._process = self._process or _start(["/bin/sh", "-c", _GUARD], Path("/"), {})
            child = _start(program.arguments, program.folder, program.environment)
        except OSError as error:
            raise RunFailed(_("The command could not be started: %(cause)s.", cause=str(error.strerror))) from None
        with child:
            try:
                self._tell(str(child.pid))
                yield child
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)
                self._tell("")

    def _tell(self, group: str) -> None:
        assert self._process and self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(f"{group}\n".encode())

    def close(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()


def _start(arguments: Sequence[str], folder: Path, environment: Mapping[str, str]) -> "subprocess.Popen[bytes]":
    pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(arguments, cwd=folder, env=environment, bufsize=0, start_new_session=True, **pipes)


def run_once(program: Program, given: bytes, timeout_ms: int, cancelled: Callable[[], bool], guard: Guard) -> Ending:
    ending = Ending(bytearray(), bytearray())
    with guard.started(program) as child:
        ending.failure = _exchange(child, memoryview(given), ending, timeout_ms, cancelled)
    ending.failure = ending.failure or _failure_of(child.returncode)
    return ending


def _exchange(
    child: "subprocess.Popen[bytes]", given: memoryview, ending: Ending, timeout_ms: int, cancelled: Callable[[], bool]
) -> Message | None:
    """Serves all three pipes in turn, since a program may answer before it has read everything."""
    assert child.stdin and child.stdout and child.stderr
    deadline = time.monotonic() + timeout_ms / 1000
    os.set_blocking(child.stdin.fileno(), False)
    with selectors.DefaultSelector() as pipes:
        pipes.register(child.stdin, selectors.EVENT_WRITE)
        pipes.register(child.stdout, selectors.EVENT_READ, ending.output)
        pipes.register(child.stderr, selectors.EVENT_READ, ending.errors)
        while True:
            ended = child.poll() is not None
            ready = pipes.select(0 if ended else _POLL_SECONDS if pipes.get_map() else 0.001)
            if ended and not ready:  # a process left in the background may hold the pipes open for ever
                return None
            for key, _events in ready:
                if key.data is None:
                    given = _write(key.fd, given)
                    if not given:
                        pipes.unregister(child.stdin)
                        child.stdin.close()
                elif chunk := os.read(key.fd, _CHUNK_BYTES):
                    key.data.extend(chunk)
                else:
                    pipes.unregister(key.fileobj)
            del ending.errors[:-_KEPT_ERROR_BYTES]
            if cancelled():
                raise Cancelled
            if len(ending.output) > OUTPUT_BYTES:
                return _("The command wrote more than %(limit)s bytes for one batch.", limit=OUTPUT_BYTES)
            if time.monotonic() > deadline:
                return _("The command was stopped after %(limit)s ms on one batch.", limit=timeout_ms)


def _write(pipe: int, given: memoryview) -> memoryview:
    """What is left to write."""
    try:
        return given[os.write(pipe, given[:_CHUNK_BYTES]) :]
    except BlockingIOError:
        return given
    except BrokenPipeError:  # it need not read its input: the exit status decides
        return given[:0]


def _failure_of(status: int) -> Message | None:
    if status < 0:
        return _("The command was ended by signal %(number)s.", number=-status)
    return _("The command failed with exit status %(status)s.", status=status) if status else None
