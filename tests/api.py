"""An HTTP API on loopback whose answers a test decides, and which notes every call."""

import asyncio
import inspect
import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal

from aiohttp import web


@dataclass
class Call:
    method: str
    target: str  # as sent
    query: dict
    headers: dict
    body: bytes
    transport: asyncio.Transport

    @property
    def json(self):
        return json.loads(self.body, parse_float=Decimal)

    @property
    def last(self):
        return self.target.partition("?")[0].rpartition("/")[2]


def reply(body="", status=200, **headers):
    content = body if isinstance(body, bytes) else body.encode()
    return web.Response(body=content, status=status, headers={k.replace("_", "-"): v for k, v in headers.items()})


class Api:
    """`answer` takes a `Call` and gives a `reply`, or a value to send as JSON. It may be a coroutine function."""

    def __init__(self):
        self.url = ""
        self.calls = []
        self.answer = lambda call: {"echo": call.last}
        self.in_flight = self.most_in_flight = 0

    @property
    def host(self):
        return self.url.removeprefix("http://")

    async def handle(self, request):
        body = await request.read()
        call = Call(request.method, request.raw_path, dict(request.query), request.headers, body, request.transport)
        self.calls.append(call)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            answer = self.answer(call)
            answer = await answer if inspect.isawaitable(answer) else answer
        finally:
            self.in_flight -= 1
        return answer if isinstance(answer, web.Response) else web.json_response(answer)


@contextmanager
def serving():
    api, ready, ends = Api(), threading.Event(), []

    async def serve():
        runner = web.ServerRunner(web.Server(api.handle, handler_cancellation=True), shutdown_timeout=0.01)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        api.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        loop, done = asyncio.get_running_loop(), asyncio.Event()
        ends.append(lambda: loop.call_soon_threadsafe(done.set))
        ready.set()
        await done.wait()
        await runner.cleanup()

    thread = threading.Thread(target=lambda: asyncio.run(serve()), daemon=True)
    thread.start()
    assert ready.wait(30)
    try:
        yield api
    finally:
        ends[0]()
        thread.join()
