"""An API on loopback that does as little work as it can, so that its clients are measured.

`/products?rows=N&page=N` is a list, and answers at once. Anything else names a product after 20 ms.
"""

import asyncio
import re
from functools import cache
from typing import Any

_PAGE_ROWS = 1000


@cache
def _page(rows: int, page: int) -> bytes:
    ids = range((page - 1) * _PAGE_ROWS + 1, min(page * _PAGE_ROWS, rows) + 1)
    return b"[%s]" % b",".join(b'{"id":%d,"name":"p%d","stock":%d}' % (id, id, id % 97) for id in ids)


class _Api(asyncio.Protocol):
    def connection_made(self, transport: Any) -> None:
        self.transport, self.data = transport, b""

    def data_received(self, data: bytes) -> None:
        self.data += data
        head, ended, body = self.data.partition(b"\r\n\r\n")
        length = re.search(rb"Content-Length: (\d+)", head)
        if not ended or len(body) < (int(length[1]) if length else 0):
            return
        self.data, path, delay = b"", head.split(b" ", 2)[1], 0.02
        if b"?" in path:
            query = {name.decode(): int(number) for name, number in re.findall(rb"(\w+)=(\d+)", path)}
            body, delay = _page(**query), 0
        body = body or b'{"product": "%s"}' % path.rpartition(b"/")[2]
        start = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n" % len(body)
        asyncio.get_running_loop().call_later(delay, self.transport.write, start + body)


async def _serve() -> None:
    server = await asyncio.get_running_loop().create_server(_Api, "127.0.0.1", 0, backlog=1024)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve())
