"""One run of a program: bytes in, bytes out, within limits of time and size."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..messages import Message, _
from ..problems import Cancelled, RunFailed

OUTPUT_BYTES = 256 * 1024**2
_KEPT_ERROR_BYTES = 64 * 1024
_CHUNK_BYTES = 64 * 1024
_POLL_SECONDS = 0.02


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


def run_once(program: Program, given: bytes, timeout_ms: int, cancelled: Callable[[], bool]) -> Ending:
    """Whatever the program started is ended with it."""
    try:
        child = subprocess.Popen(
            program.arguments,
            cwd=program.folder,
            env=program.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
    except OSError as error:
        raise RunFailed(_("The command could not be started: %(cause)s.", cause=str(error.strerror))) from None
    ending = Ending(bytearray(), bytearray())
    with child:
        try:
            ending.failure = _exchange(child, memoryview(given), ending, timeout_ms, cancelled)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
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
