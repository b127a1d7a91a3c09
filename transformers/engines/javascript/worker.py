"""The process that holds V8, so that no script can take the server or a worker with it. It imports nothing of ours.

A request is a line `KIND NUMBER LENGTH` and that many bytes. An answer has the same form. When the engine
cannot go on, the answer's kind is `time`, `memory` or `crash`, its number is the row, and the process ends.
"""

import json
import os
import re
import resource
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

from py_mini_racer import JSEvalException, JSParseException, MiniRacer, init_mini_racer

_INTERVAL_SECONDS = 0.02
_SECONDS_FOR_OWN_WORK = 10
_STATM = Path("/proc/self/statm")


def _memory_in_use() -> int:
    if _STATM.exists():
        resident, shared = map(int, _STATM.read_text().split()[1:3])
        return (resident - shared) * resource.getpagesize()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


class Worker:
    def __init__(self, memory_bytes: int) -> None:
        self._memory_bytes = memory_bytes
        self._requests = 0
        self._busy = threading.Event()
        self._answering = threading.Lock()
        self._open()

    def _open(self) -> None:
        self._seconds: float = _SECONDS_FOR_OWN_WORK
        self._engine = MiniRacer()
        # The script writes its row's number here, where it can be read while V8 is busy.
        buffer: Any = self._engine.eval("var $$progress = new ArrayBuffer(8); $$progress")
        self._row = buffer.cast("d")

    def serve(self) -> None:
        threading.Thread(target=self._watch, daemon=True).start()
        while header := sys.stdin.buffer.readline():
            kind, number, length = header.decode().split()
            text = sys.stdin.buffer.read(int(length)).decode()
            self._requests += 1
            self._busy.set()
            try:
                answer = self._handle(kind, int(number), text)
            except JSEvalException as error:  # past the runtime, as when a script replaces a function that it needs
                self._answer("crash", int(self._row[0]), str(error).partition("\n")[0].partition(": ")[2][:1000])
                return
            self._busy.clear()
            self._answer("done", 0, answer)

    def _handle(self, kind: str, number: int, text: str) -> str:
        if kind == "check":
            return self._syntax_error(text)
        if kind == "load":
            files = "".join(Path(__file__).with_name(name).read_text("utf-8") for name in ("values.js", "runtime.js"))
            load: Any = self._engine.eval(f"(() => {{ {files}; return (plan) => load(plan, $$progress); }})()")
            self._call = load(text)
            self._seconds = number / 1000
            return ""
        if kind == "reset":
            # Work that the script left behind comes first, and is still under the limits.
            self._engine.eval("0")
            used, self._call = self._engine, None
            self._open()
            used.close()
            return str(_memory_in_use())
        return str(self._call(kind, number, text))

    def _syntax_error(self, code: str) -> str:
        try:
            self._engine.eval("throw 0;" + code)  # all is parsed before anything runs
        except JSParseException as error:
            found = re.match(r"<anonymous>:(\d+): (.*)", str(error))
            return json.dumps([int(found[1]), found[2]] if found else [1, str(error).partition("\n")[0]])
        except JSEvalException:
            pass
        return ""

    def _answer(self, kind: str, number: int, text: str = "") -> None:
        data = text.encode()
        with self._answering:
            sys.stdout.buffer.write(f"{kind} {number} {len(data)}\n".encode())
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()

    def _watch(self) -> None:
        """V8's own limits miss typed arrays and some long built-in calls, so the process is watched as a whole."""
        parent, seen, since = os.getppid(), None, 0.0
        while self._busy.wait() and os.getppid() == parent:
            row = int(self._row[0])
            if seen != (self._requests, row):
                seen, since = (self._requests, row), time.monotonic()
            is_late = time.monotonic() - since > self._seconds
            if is_late or _memory_in_use() > self._memory_bytes:
                self._answer("time" if is_late else "memory", row)
                break
            time.sleep(_INTERVAL_SECONDS)
        os._exit(1)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl+C does
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # A young generation that holds a whole batch spares its values from being copied again and again.
    init_mini_racer(flags=["--single-threaded", "--min-semi-space-size=16", "--stack-trace-limit=30"])
    try:
        Worker(int(sys.argv[1])).serve()
    finally:
        os._exit(0)
