"""The REST step against a bare aiohttp loop, both calling a local API that takes 20 ms for each answer."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .harness import compare, pipeline, python

# As little work as a server can do, so that the clients are measured. It echoes the body of each request.
_SERVER = """
import asyncio, re

class Echo(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.data = transport, b""

    def data_received(self, data):
        self.data += data
        head, ended, body = self.data.partition(b"\\r\\n\\r\\n")
        length = re.search(rb"Content-Length: (\\d+)", head)
        if ended and len(body) >= (int(length[1]) if length else 0):
            self.data, body = b"", body or b'{"price": 1.50}'
            start = b"HTTP/1.1 200 OK\\r\\nContent-Type: application/json\\r\\n"
            start += b"Content-Length: %d\\r\\n\\r\\n" % len(body)
            asyncio.get_running_loop().call_later(0.02, self.transport.write, start + body)

async def main():
    server = await asyncio.get_running_loop().create_server(Echo, "127.0.0.1", 0, backlog=1024)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await server.serve_forever()

asyncio.run(main())
"""
_BARE_LOOP = """
import asyncio, aiohttp

numbers = iter(range({rows}))

async def call(client):
    for number in numbers:
        async with client.{call} as response:
            await response.json()

async def main():
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as client:
        await asyncio.gather(*(call(client) for _ in range({in_flight})))

asyncio.run(main())
"""


@contextmanager
def _api() -> Iterator[str]:
    with subprocess.Popen([sys.executable, "-c", _SERVER], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def measure(folder: Path, scale: float) -> None:
    with _api() as url:
        post = {"method": "POST", "path": "/quotes", "body": '{"product": "${product}", "price": ${price}}'}
        bare_post = f"post('{url}/quotes', json={{'product': str(number), 'price': 1.5}})"
        get, bare_get = {"path": "/products/${product}"}, f"get(f'{url}/products/{{number}}')"
        for name, request, call, in_flight, full_size in (
            ("POSTs", post, bare_post, 64, 30_000),
            ("POSTs", post, bare_post, 256, 100_000),
            ("GETs", get, bare_get, 256, 100_000),
        ):
            rows = int(full_size * scale)
            (folder / "in.csv").write_text("product,price\n" + "".join(f"p{n},{n}.50\n" for n in range(rows)))
            columns = [{"name": "quoted", "type": "decimal", "path": "$.price"}]
            step = {"type": "rest_api", "server": url, "concurrency": in_flight, "columns": columns, **request}
            ends = {"source": {"type": "csv", "path": "in.csv"}, "target": {"type": "ndjson", "path": "out.ndjson"}}
            compare(
                f"{rows:,} {name}, {in_flight} in flight",
                pipeline(folder, [{"name": "quotes", "steps": [step], **ends}], {"STOCKPOT_KEPT_ANSWERS": str(folder)}),
                python(_BARE_LOOP.format(rows=rows, call=call, in_flight=in_flight)),
            )
