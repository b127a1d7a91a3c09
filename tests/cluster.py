"""A team's Stockpot on loopback: PostgreSQL, Redis, a web server and workers, used through the API.

Benchmarks use it too.
"""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import psutil
import psycopg
import redis
from celery import Celery

from tests import servers

_ACCOUNT = """
import sys, django
django.setup()
from django.contrib.auth.models import User
from pipelines.models.connections import Connection, Host
from pipelines.models.tokens import Token
user = User.objects.create_superuser("admin")
Connection.objects.create(name="pantry", kind="postgresql", owner=user, address=sys.argv[1])
Host.objects.create(name="127.0.0.1")
print(Token.issue(user, "tests"))
"""


def until(condition, seconds=40):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.02)
    return found


def family(pid):
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def signal_all(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


class Cluster:
    def __init__(self, stack, folder, database, **variables):
        self.stack, self.folder, self.database, self.workers = stack, folder, database, []
        self.log = stack.enter_context((folder / "cluster.log").open("a"))
        self.redis_port = servers.free_port()
        self.variables = {
            **os.environ,
            "DJANGO_SETTINGS_MODULE": "stockpot.settings",
            "STOCKPOT_DATA": str(folder / "data"),
            "STOCKPOT_DATABASE_URL": database,
            "STOCKPOT_REDIS_URL": f"redis://127.0.0.1:{self.redis_port}/0",
            "STOCKPOT_WORKER_SILENCE_SECONDS": "3",
            "STOCKPOT_VISIBILITY_SECONDS": "1",
            "TMPDIR": str(folder),
            **variables,
        }
        self.start_broker()
        web = self.stockpot("serve", "--web-only", "--port", "0")
        self.url = web.stdout.readline().split()[3]
        account = [sys.executable, "-c", _ACCOUNT, database]
        self.token = subprocess.check_output(account, env=self.variables, text=True).strip()
        until(self._connect)

    def _start(self, command, **variables):
        options = {"stdout": subprocess.PIPE, "stderr": self.log, "text": True, "cwd": self.folder}
        process = self.stack.enter_context(subprocess.Popen(command, env=self.variables | variables, **options))
        self.stack.callback(process.terminate)
        return process

    def stockpot(self, *arguments, **variables):
        return self._start([sys.executable, "-m", "stockpot", *arguments], **variables)

    def start_broker(self):
        """It keeps nothing, so a restart loses every message."""
        options = ["--bind", "127.0.0.1", "--port", str(self.redis_port), "--save", "", "--logfile", "redis.log"]
        self.broker = self._start([servers.program("redis-server"), *options])

        def answers():
            with suppress(redis.ConnectionError), redis.Redis("127.0.0.1", self.redis_port) as client:
                return client.ping()

        until(answers)

    @contextmanager
    def database_stopped(self):
        server = psutil.Process(self.sql("SELECT pg_backend_pid()")[0][0]).parent()
        command, home, user = server.cmdline(), Path(server.cwd()).parent, server.uids().real
        self.connection.close()
        server.send_signal(signal.SIGINT)
        until(lambda: server.status() == psutil.STATUS_ZOMBIE)
        try:
            yield
        finally:
            again = self.stack.enter_context(subprocess.Popen(command, cwd=home, user=user, stderr=self.log))
            self.stack.callback(again.send_signal, signal.SIGQUIT)
            until(self._connect)

    def _connect(self):
        with suppress(psycopg.OperationalError):
            self.connection = self.stack.enter_context(closing(psycopg.connect(self.database, autocommit=True)))
            return True
        return False

    def staff(self, count, **variables):
        """Start or stop workers until there are so many, each for one task at a time."""
        self.workers = [each for each in self.workers if each.poll() is None]
        for surplus in self.workers[count:]:
            surplus.terminate()
        for surplus in self.workers[count:]:
            surplus.wait(60)
        new = [self.stockpot("worker", "--concurrency", "1", **variables) for _ in range(count - len(self.workers))]
        self.workers = self.workers[:count] + new
        with redis.Redis("127.0.0.1", self.redis_port) as client:
            until(lambda: client.info("clients")["blocked_clients"] >= count)  # each waits for a task

    def worker_of(self, pid):
        return next(each for each in self.workers if pid in [member.pid for member in family(each.pid)])

    def kill(self, worker):
        """As when its machine loses power."""
        signal_all(family(worker.pid), signal.SIGKILL)
        worker.wait()
        self.workers.remove(worker)

    def deliver(self, task, *arguments):
        with Celery(broker=self.variables["STOCKPOT_REDIS_URL"], set_as_current=False) as app:
            app.send_task(f"pipelines.tasks.{task}", arguments)

    def sql(self, statement, *values):
        cursor = self.connection.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else []

    def holder(self, run, *, of_slice=False):
        """The process that works on the run, or on one of its slices, as soon as there is one."""
        held = "SELECT process FROM pipelines_attempt WHERE is_open AND run_id = %s AND (slice_id IS NOT NULL) = %s"
        return until(lambda: self.sql(held, run.id, of_slice))[0][0]

    def fetch(self, path, body=None, method=None):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        try:
            with urlopen(Request(self.url + path, data, headers, method=method), timeout=60) as response:
                return response.read()
        except HTTPError as error:
            raise AssertionError(f"{path}: {error.code} {error.read()[:1000]}") from None

    def json(self, path, body=None):
        return json.loads(self.fetch(path, body))

    def pipeline(self, *tables, files=None):
        """The address of a new pipeline that is ready to run."""
        document = {"format": 1, "name": "Test", "tables": tables}
        made = self.json("api/pipelines/", document | {"tables": []})
        path = f"api/pipelines/{made['id']}/"
        for name, text in (files or {}).items():
            self.fetch(f"{path}uploads/?name={name}", text.encode())
        self.fetch(path, document, "PUT")
        self.fetch(f"{path}revisions/", {})
        return path

    def start(self, pipeline):
        return StartedRun(self, pipeline)


class StartedRun:
    def __init__(self, cluster, pipeline):
        self._cluster, self.id = cluster, cluster.json(f"{pipeline}runs/", {})["id"]
        self.path = f"{pipeline}runs/{self.id}/"

    def ended(self, seconds=90):
        def state():
            found = self._cluster.json(f"{self.path}?wait=5")
            return found["status"] not in ("queued", "running") and found

        return until(state, seconds)

    def file(self, name):
        assert (state := self.ended())["status"] == "succeeded", state
        return self._cluster.fetch(f"{self.path}files/{name}")


@contextmanager
def cluster(folder, **variables):
    with ExitStack() as stack:
        yield Cluster(stack, folder, stack.enter_context(servers.postgres()), **variables)


def numbers(count):
    return {"in.csv": "n\n" + "".join(f"{n}\n" for n in range(count))}


def busy_table(turns, target=None, **step):
    """A row-wise Python script whose cost grows with `turns`. `busy_result` is its result."""
    code = f"total = n\nfor turn in range({turns}):\n    total = (total * 31 + turn) % 1000003\n{step.pop('then', '')}"
    script = {"type": "script", "engine": "python", "code": code, "columns": [{"name": "total", "type": "integer"}]}
    source = {"type": "csv", "path": "in.csv"}
    target = target or {"type": "csv", "path": "out.csv"}
    return {"name": "busy", "source": source, "steps": [script | step], "target": target}


def busy_result(count, turns):
    start = 0
    for turn in range(turns):
        start = (start * 31 + turn) % 1000003
    factor = pow(31, turns, 1000003)
    return ("n,total\n" + "".join(f"{n},{(n * factor + start) % 1000003}\n" for n in range(count))).encode()
