"""Jobs through a real `stockpot serve`: runs by the API and its worker, and the editor's requests for a preview."""

import html
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import psutil

from tests.stockpot_server import Server

from .. import results
from ..cases.case import Settings
from ..job import Job
from ..memory import Peak
from ..supplies import Supplies
from . import Failed, Timing

_ACCOUNT = """
from django.test import Client
from pipelines.models.connections import Host
from pipelines.models.tokens import Token
user = User.objects.create_superuser("admin")
Host.objects.create(name={host!r})
(client := Client()).force_login(user)
print(Token.issue(user, "benchmarks"), client.session.session_key)
"""
_CONNECTION = """
from pipelines.models.connections import Connection, Host
Host.objects.create(name={host!r})
Connection.objects.create(name={kind!r}, kind={kind!r}, owner=User.objects.get(), address={url!r})
"""
_CSRF = "b" * 32  # any value will do that is the same in the cookie and the header


class Web:
    def __init__(self, supplies: Supplies) -> None:
        self._data = supplies.folder / "data"
        self._server = supplies.stack.enter_context(Server(self._data))
        token, session = self._django(_ACCOUNT.format(host=supplies.api.partition("//")[2])).split()
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._headers |= {"Cookie": f"stockpot_session={session}; stockpot_csrf={_CSRF}", "X-CSRFToken": _CSRF}
        self._pipelines: dict[Path, int] = {}  # one for each source file
        self._uploaded: set[tuple[int, str]] = set()
        self._connected: set[str] = set()
        self._keystrokes = itertools.count()

    def run(self, job: Job) -> Timing:
        """From the request to the run's end. Like the first run on a new upload, it finds no columnar copy."""
        number = self._pipeline(job)
        path, folder = f"api/pipelines/{number}/", self._data / "pipelines" / str(number)
        self._json(path, job.document(), "PUT")
        self._json(f"{path}revisions/", {})
        job.empty_target()
        with _set_aside(folder / "copies"), Peak(self._processes) as peak:
            start = time.perf_counter()
            run = self._json(f"{path}runs/?wait=20", {})
            while run["status"] in ("queued", "running"):
                run = self._json(f"{path}runs/{run['id']}/?wait=20")
            seconds = time.perf_counter() - start
        if run["status"] != "succeeded":
            raise Failed(run["failures"])
        return Timing(seconds, results.fingerprint(job, folder / "runs" / str(run["id"])), peak.megabytes)

    def apply(self, job: Job) -> Timing:
        """The first Apply after an upload, which makes the file's columnar copy. Its result is the number of rows."""
        number = self._pipeline(job)
        path, copies = f"api/pipelines/{number}/", self._data / "pipelines" / str(number) / "copies"
        self._json(path, job.document(), "PUT")
        shutil.rmtree(copies, ignore_errors=True)
        with Peak(self._processes) as peak:
            start = time.perf_counter()
            self._json(f"{path}revisions/", {})
            seconds = time.perf_counter() - start
        return Timing(seconds, results.count(*copies.glob("*.parquet")), peak.megabytes)

    def preview(self, job: Job) -> Timing:
        """The request that follows a keystroke, once the columnar copy is made."""
        number, document = self._pipeline(job), job.document()
        steps, key = document["tables"][-1]["steps"], next(self._keystrokes)
        part = "target" if job.case.name.startswith("target") else len(steps) or "source"
        address = f"pipelines/{number}/tables/{len(document['tables']) - 1}/{part}/"
        steps.append({"type": "filter", "condition": f"{key} = {key}"})  # or else the counts would be remembered
        version = self._json(f"api/pipelines/{number}/", document, "PUT")["version"]
        self._json(f"api/pipelines/{number}/validate/", {})
        if job.case.entry == "step.command":
            self._fetch(f"{address}command/try/", b"", **{"X-Version": str(version)})
        if job.case.entry == "source.rest_api":  # a preview shows only what Test has fetched
            self._fetch(f"{address}rest_api/test/", b"")
        with Peak(lambda: self._processes("gunicorn")) as peak:
            start = time.perf_counter()
            page = self._fetch(f"{address}preview/?column=0").decode()
            seconds = time.perf_counter() - start
        return Timing(seconds, results.of_page(job, _cells(page)), peak.megabytes)

    def _pipeline(self, job: Job) -> int:
        if job.source not in self._pipelines:
            self._pipelines[job.source] = self._json("api/pipelines/", {"format": 1, "tables": []})["id"]
        number = self._pipelines[job.source]
        for path in (table["source"].get("path") for table in job.document()["tables"]):
            if path and (number, path) not in self._uploaded:
                with Path(path).open("rb") as file:
                    length = {"Content-Length": str(Path(path).stat().st_size)}
                    self._fetch(f"api/pipelines/{number}/uploads/?name={Path(path).name}", file, **length)
                self._uploaded.add((number, path))
        if (server := job.server) and server.kind not in self._connected:
            host = urlsplit(server.url).netloc.rpartition("@")[2]
            self._django(_CONNECTION.format(kind=server.kind, url=server.url, host=host))
            self._connected.add(server.kind)
        return number

    def _processes(self, named: str = "") -> list[psutil.Process]:
        family = psutil.Process(self._server.process.pid).children(recursive=True)
        return [each for each in family if not named or named in _command(each)]

    def _django(self, code: str) -> str:
        variables = os.environ | {"DJANGO_SETTINGS_MODULE": "stockpot.settings", "STOCKPOT_DATA": str(self._data)}
        opening = "import django; django.setup(); from django.contrib.auth.models import User"
        return subprocess.check_output([sys.executable, "-c", opening + code], env=variables, text=True)

    def _fetch(self, path: str, body: Any = None, method: str | None = None, **headers: str) -> bytes:
        request = Request(f"{self._server.url}/{path}", body, self._headers | headers, method=method)
        try:
            with urlopen(request, timeout=600) as response:
                return bytes(response.read())
        except HTTPError as error:
            raise Failed(f"{path}: {error.code} {error.read()[:1000]!r}") from None

    def _json(self, path: str, body: Settings | None = None, method: str | None = None) -> Any:
        return json.loads(self._fetch(path, None if body is None else json.dumps(body).encode(), method))


@contextmanager
def _set_aside(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    aside = folder.rename(folder.with_suffix(".aside"))
    try:
        yield
    finally:
        aside.rename(folder)


def _cells(page: str) -> results.Page:
    rows = re.findall(r'<tr><th scope="row">(.*?)<td></td></tr>', page, re.DOTALL)
    cells = (re.findall(r"<td[^>]*>(.*?)</td>", row) for row in rows)
    return [[None if 'class="null"' in cell else html.unescape(cell) for cell in row] for row in cells]


def _command(process: psutil.Process) -> str:
    try:
        return " ".join(process.cmdline())
    except psutil.NoSuchProcess:  # a worker's process is replaced after a large run
        return ""
