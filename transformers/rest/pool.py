"""Sending each row's request from a pool, and handing the results back in row order."""

import asyncio
import gc
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

import uvloop

from ..document import Settings
from ..messages import _
from ..problems import Cancelled
from .client import Abandoned, Client, is_repeatable
from .exchange import Reply, Request
from .extraction import Extraction, Result
from .journal import Journal, Life
from .requests import RequestTemplate
from .templates import Row, UnfitValue

# How far the pool runs ahead of a slow answer.
ROWS_AHEAD = 100_000
BYTES_AHEAD = 128_000_000
GRACE_SECONDS = 5  # a stopped run waits this long for the answers that it has already asked for
_POLL_SECONDS = 0.05
_YIELD_EVERY = 200
_KNOWN_ROWS, _KNOWN_BYTES = 20_000, 1_000
_UNDER_WAY = Reply(None, fault="doubt", detail=str(_("An earlier run ended while it was under way.")))
_NO_REPLY = Reply(None)
_ABOUT_THE_CALLER = {401, 403, 407, 408, 425, 429}  # these say nothing about the row


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """At its usual pace, Python's collector walks the objects of all requests in flight again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(max(usual[0], 50_000))
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class _Batch:
    def __init__(self, rows: Sequence[Row], unanswered: list[Result]) -> None:
        self.rows = rows
        self.results = [unanswered] * len(rows)
        self.missing = len(rows)
        self.bytes = 0


class Pool:
    """The event loop has a thread of its own, so answers keep arriving while the run works on earlier rows."""

    def __init__(
        self, template: RequestTemplate, extraction: Extraction, client: Client, journal: Journal, settings: Settings
    ) -> None:
        self._template, self._extraction, self._client, self._journal = template, extraction, client, journal
        self._size: int = settings["concurrency"]
        self._stops_at_fault = settings["on_error"] == "stop"
        self._shares = template.method in ("GET", "HEAD")
        self._repeatable = is_repeatable(template.method, settings)
        self._loop = uvloop.new_event_loop()  # needs less processor time for each request than the standard loop
        self._queue: asyncio.Queue[tuple[_Batch, int] | None] = asyncio.Queue()
        self._waiting: dict[bytes, list[tuple[_Batch, int]]] = {}  # the rows that wait for each GET under way
        self._known: dict[Row, list[Result]] = {}  # small results of GETs, which spares reading the journal
        self._workers: list[asyncio.Task[None]] = []
        self._stopping = False
        self._failure: BaseException | None = None
        self._given = self._taken = 0
        self._wake = threading.Event()
        self.sent = self.reused = 0

    def results(self, batches: Iterator[Sequence[Row]], cancelled: Callable[[], bool]) -> Iterator[list[list[Result]]]:
        """For each batch, each row's results. It ends early after a row that stops the run."""
        thread = threading.Thread(target=self._serve, name="rest-pool", daemon=True)
        thread.start()
        window: deque[_Batch] = deque()
        more = True
        try:
            while more or window:
                self._wake.clear()
                ended = not thread.is_alive()
                if cancelled():
                    raise Cancelled
                if self._failure:
                    raise self._failure
                if window and (ended or not window[0].missing):
                    yield window.popleft().results
                elif ended:
                    return
                elif more and not self._stopping and self._has_room(window):
                    if (rows := next(batches, None)) is None:
                        more = False
                    else:
                        window.append(batch := _Batch(rows, self._extraction.unanswered))
                        self._given += len(rows)
                        self._tell(self._enqueue, batch)
                else:
                    self._wake.wait(_POLL_SECONDS)
        finally:
            self._tell(self._stop)
            thread.join()

    def _has_room(self, window: deque[_Batch]) -> bool:
        if self._given - self._taken > 2 * self._size + 256:
            return False
        return sum(len(each.rows) for each in window) < ROWS_AHEAD and sum(each.bytes for each in window) < BYTES_AHEAD

    def _tell(self, work: Callable[..., None], *arguments: object) -> None:
        with suppress(RuntimeError):  # the loop has ended
            self._loop.call_soon_threadsafe(work, *arguments)

    # All below runs in the loop's thread

    def _serve(self) -> None:
        async def serve() -> None:
            async with self._client:
                self._workers = [asyncio.create_task(self._work()) for _each in range(self._size)]
                await asyncio.wait(self._workers)

        try:
            with _collecting_seldom():
                self._loop.run_until_complete(serve())
        except Exception as error:
            self._failure = self._failure or error
        finally:
            self._loop.close()
            self._wake.set()

    def _enqueue(self, batch: _Batch) -> None:
        for position in range(len(batch.rows)):
            self._queue.put_nowait((batch, position))

    def _stop(self) -> None:
        if not self._stopping:
            self._stopping = True
            self._client.stop()
            for _each in range(self._size):
                self._queue.put_nowait(None)
            self._loop.call_later(GRACE_SECONDS, lambda: [worker.cancel() for worker in self._workers])

    async def _work(self) -> None:
        try:
            while (place := await self._queue.get()) and not self._stopping:
                self._taken += 1
                if self._given - self._taken == self._size:  # behind a slow answer, no finished batch asks for more
                    self._wake.set()
                await self._answer(*place)
                if self._taken % _YIELD_EVERY == 0:  # rows that need no request must not starve those that wait
                    await asyncio.sleep(0)
        except Abandoned:
            pass
        except Exception as error:
            self._failure = self._failure or error
            self._stop()

    async def _answer(self, batch: _Batch, position: int) -> None:
        row, places = batch.rows[position], [(batch, position)]
        if known := self._known.get(row):
            self.reused += 1
            self._hand_over(places, known, 0)
            return
        try:
            request = self._template.render(row)
        except UnfitValue as error:
            self._settle(places, error.reply, None)
            return
        key = request.key(self._template.connection_name)
        if key in self._waiting:
            self._waiting[key] += places
            self.reused += 1
            return
        slot, reply = self._journal.find(key, shared=self._shares) or (self._journal.new_slot(), None)
        if reply is not None and self._holds(reply):
            self.reused += 1
            self._settle(places, reply, request)
            return
        if self._shares:
            self._waiting[key] = places
        reply = await self._client.send(request, None if self._repeatable else partial(self._mark, slot, key))
        self.sent += 1
        self._waiting.pop(key, None)
        stops = self._settle(places, reply, request)
        self._journal.write(slot, key, self._life(reply, stops), reply, shared=self._shares)

    def _holds(self, kept: Reply) -> bool:
        return not (kept.fault == "doubt" and self._repeatable)

    def _mark(self, slot: int, key: bytes, under_way: bool) -> None:
        self._journal.write(slot, key, Life.RETRY if under_way else Life.VOID, _UNDER_WAY if under_way else _NO_REPLY)

    def _life(self, reply: Reply, stops: bool) -> Life:
        """A retry asks again for what may have changed for the better, unless the request could act twice."""
        status = reply.status or 0
        if not self._repeatable and (reply.fault == "doubt" or 200 <= status < 300 or status == 303):
            return Life.RETRY
        if stops or reply.fault == "redirect":
            return Life.RUN
        return Life.RETRY if 200 <= status < 500 and status not in _ABOUT_THE_CALLER else Life.RUN

    def _settle(self, places: list[tuple[_Batch, int]], reply: Reply, request: Request | None) -> bool:
        """Whether the reply stops the run."""
        results = self._extraction.results(reply, request)
        size = sum([len(each) for result in results for each in result if isinstance(each, str)]) + 200 * len(results)
        if self._shares and size < _KNOWN_BYTES:
            if len(self._known) == _KNOWN_ROWS:
                self._known.clear()
            batch, position = places[0]
            self._known[batch.rows[position]] = results
        self._hand_over(places, results, size)
        if stops := self._stops_at_fault and results[0][1] is not None:
            self._stop()
        return stops

    def _hand_over(self, places: list[tuple[_Batch, int]], results: list[Result], size: int) -> None:
        for batch, position in places:
            batch.results[position] = results
            batch.bytes += size
            batch.missing -= 1
            if not batch.missing:
                self._wake.set()
