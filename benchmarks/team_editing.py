"""Twenty people type formulas at once into one `stockpot serve`, each in a pipeline and an upload of their own.

Each sends what the editor's page sends: a save for every key, one at a time, and after it a preview, which the next
key aborts. They type five keys a second, stop for a moment after each word, and look at the result after each formula.
"""

import asyncio
import os
import random
import re
import statistics
import subprocess
import sys
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp

from tests.cluster import family
from tests.stockpot_server import Server

from . import orders

_PEOPLE, _ROWS, _SECONDS = 20, 200_000, 60
_KEY_SECONDS, _WORD_SECONDS, _LOOK_SECONDS = (0.1, 0.3), (0.3, 1.0), (2.0, 6.0)
_FORMULAS = [
    *("net * 1.19", "price * units - net", "given_name || ' ' || region"),  # valid after many of their keys
    *("round(net / units, 2)", "upper(region)", "if(units > 4, 'bulk', 'single')", "year(day)"),
]
_STEPS = [*orders.STEPS[:-1], {"type": "calculated_column", "column": "typed", "formula": "1"}]
_CSRF = "k" * 32
_ACCOUNTS = """
import sys, django
django.setup()
from django.contrib.auth.models import User
from django.test import Client
from pipelines.models.tokens import Token
for number in range(int(sys.argv[1])):
    (client := Client()).force_login(user := User.objects.create_user(f"person{number}"))
    print(client.session.session_key, Token.issue(user, "benchmark"))
"""


@dataclass
class _Times:
    keys: int = 0
    # From a key to the preview that shows it. If the next key came first, the time until then is a lower bound.
    shown: list[float] = field(default_factory=list)
    overtaken: list[float] = field(default_factory=list)
    settled: list[float] = field(default_factory=list)  # for the last key of a formula, which none overtakes


class _Person:
    def __init__(self, web: aiohttp.ClientSession, times: _Times) -> None:
        self._web, self._times = web, times
        self._text, self._pressed, self._is_shown = "", 0.0, True
        self._saving: asyncio.Task[None] | None = None
        self._showing: asyncio.Task[str] | None = None

    async def prepare(self, token: str, source: Path) -> None:
        async def api(method: str, path: str, **body: object) -> dict[str, int]:
            headers = {"Authorization": f"Bearer {token}"}
            async with self._web.request(method, f"/api/pipelines/{path}", headers=headers, **body) as answer:  # type: ignore[arg-type]
                return dict(await answer.json())

        table = {"name": "orders", "source": {"type": "csv", "path": source.name}, "steps": _STEPS}
        number = (await api("POST", "", json={"format": 1, "tables": []}))["id"]
        await api("POST", f"{number}/uploads/?name={source.name}", data=source.read_bytes())
        self._version = str((await api("PUT", f"{number}/", json={"format": 1, "tables": [table]}))["version"])
        await api("POST", f"{number}/validate/")  # which makes the columnar copy
        self._url = f"/pipelines/{number}/tables/0/{len(_STEPS)}/"

    async def edit(self, chance: random.Random, until: float) -> None:
        await asyncio.sleep(chance.uniform(0, _LOOK_SECONDS[1]))
        while time.monotonic() < until:
            self._text = ""
            for key in chance.choice(_FORMULAS):
                await asyncio.sleep(chance.uniform(*(_WORD_SECONDS if self._text.endswith(" ") else _KEY_SECONDS)))
                self._press(key)
            assert self._saving
            await self._saving
            assert self._showing
            assert re.search(rf"After step {len(_STEPS)}\b.*<b>typed</b>", await self._showing, re.S), "No result."
            self._times.settled.append(time.monotonic() - self._pressed)
            await asyncio.sleep(chance.uniform(*_LOOK_SECONDS))

    def _press(self, key: str) -> None:
        if not self._is_shown:
            self._times.overtaken.append(time.monotonic() - self._pressed)
        self._text, self._pressed, self._is_shown = self._text + key, time.monotonic(), False
        self._times.keys += 1
        if self._showing:
            self._showing.cancel()
        if self._saving and self._saving.done():
            self._saving.result()
        if not self._saving or self._saving.done():
            self._saving = asyncio.create_task(self._save())

    async def _save(self) -> None:
        sent = None
        while sent != self._text:
            form = {"burst": "one", "type": "calculated_column", "s.column": "typed", "s.formula": (sent := self._text)}
            async with self._web.post(self._url, data=form, headers={"X-Version": self._version}) as answer:
                self._version = answer.headers["X-Version"]
        self._showing = asyncio.create_task(self._show())

    async def _show(self) -> str:
        async with self._web.get(f"{self._url}preview/") as answer:
            page = await answer.text()
        self._is_shown = True
        self._times.shown.append(time.monotonic() - self._pressed)
        return page


async def _work(server: Server, accounts: list[str], source: Path, seconds: float) -> tuple[_Times, float]:
    """With the server's CPU time."""
    times, people = _Times(), []
    async with AsyncExitStack() as stack:
        for session, token in map(str.split, accounts):
            headers = {"Cookie": f"stockpot_session={session}; stockpot_csrf={_CSRF}", "X-CSRFToken": _CSRF}
            web = aiohttp.ClientSession(server.url, headers=headers | {"HX-Request": "true"}, raise_for_status=True)
            people.append(_Person(await stack.enter_async_context(web), times))
            await people[-1].prepare(token, source)
        before, until = _cpu_seconds(server), time.monotonic() + seconds
        await asyncio.gather(*(each.edit(random.Random(at), until) for at, each in enumerate(people)))
    return times, _cpu_seconds(server) - before


def _cpu_seconds(server: Server) -> float:
    return float(sum(sum(process.cpu_times()[:2]) for process in family(server.process.pid)))


def _percentiles(times: list[float]) -> str:
    cuts = statistics.quantiles(times, n=20, method="inclusive")
    return f"median {cuts[9] * 1000:.0f} ms, 95th percentile {cuts[18] * 1000:.0f} ms, of {len(times)}"


def measure(folder: Path, scale: float) -> None:
    source = orders.write(folder / "orders.csv", round(_ROWS * scale))
    with Server(folder / "data") as server:
        variables = os.environ | {"STOCKPOT_DATA": str(server.data), "DJANGO_SETTINGS_MODULE": "stockpot.settings"}
        accounts = subprocess.check_output([sys.executable, "-c", _ACCOUNTS, str(_PEOPLE)], env=variables, text=True)
        times, cpu = asyncio.run(_work(server, accounts.splitlines(), source, _SECONDS))
    print(f"{_PEOPLE} people, {times.keys} keys, {cpu / times.keys * 1000:.1f} ms of the server's CPU a key")
    print(f"From a formula's last key to its preview: {_percentiles(times.settled)}")
    print(f"From any key to its preview, or to the next key: {_percentiles(times.shown + times.overtaken)}")
