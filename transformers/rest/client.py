"""Sending one request: the address guard, credentials, redirects, the rate and retries."""

import asyncio
import errno
import json
import math
import os
import random
import re
import socket
import time
from collections.abc import Callable, Collection, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Self, TypeVar
from urllib.parse import urljoin

import aiohttp
from yarl import URL

from ..document import Settings
from ..environment import Environment
from ..messages import _, shortened
from ..problems import Invalid, RunFailed
from . import addresses
from .addresses import Origin, Refused
from .connections import HttpConnection
from .credentials import Credentials
from .exchange import ANSWER_BYTES, Reply, Request, answered

T = TypeVar("T")
MOST_REDIRECTS = 5
LONGEST_WAIT_SECONDS = 300
FIRST_BACKOFF_SECONDS, LONGEST_BACKOFF_SECONDS = 0.25, 30
_IDLE_SECONDS = 1.5  # shorter than servers keep a connection, since a POST into one that closes would be in doubt
_DECLINED = {408, 425, 429, 503}  # the server says that it did not act
_PASSING = {500, 502, 504}  # it may have acted
_FROM_A_GATEWAY = {502, 504}  # the server's own answer was lost
_REDIRECTS = {301, 302, 303, 307, 308}
_HEADER_BYTES = 65_536
_NOT_PUBLIC = "not a public address"
_HEADERS = {"User-Agent": "Stockpot", "Accept": "application/json, */*;q=0.5"}


class Abandoned(Exception):
    """The client was stopped before the request was sent, or between two attempts."""


class Client:
    """`settings` gives `timeout_ms`, `retries` and perhaps `requests_per_second` and `safe_to_repeat`."""

    def __init__(
        self,
        settings: Settings,
        allowed_hosts: Collection[str] | None,
        connection: HttpConnection | None = None,
        *,
        with_headers: bool = False,
        limit: int = ANSWER_BYTES,
    ) -> None:
        self._settings, self._allowed, self._with_headers, self._limit = settings, allowed_hosts, with_headers, limit
        self.credentials = Credentials(connection, self._ask_for_token)
        seconds = settings["timeout_ms"] / 1000
        # Connecting ends a little earlier, which tells a request that never left from one that may have arrived.
        self._timeout = aiohttp.ClientTimeout(seconds, connect=seconds * 0.9, ceil_threshold=math.inf)
        self._interval = 1 / float(settings.get("requests_per_second", math.inf))
        self._next_start = 0.0
        self._turn = asyncio.Lock()
        self._stopped = asyncio.Event()
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        self._origins: dict[str, Origin] = {}
        self.retried = 0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        for session in self._sessions.values():
            await session.close()

    def stop(self) -> None:
        """Attempts that are under way go on, and no other starts."""
        self._stopped.set()

    async def send(self, request: Request, under_way: Callable[[bool], None] | None = None) -> Reply:
        """`under_way` is told before each attempt, and again once that is known to have had no effect."""
        repeatable = is_repeatable(request.method, self._settings)
        attempt, renewed = 0, False
        while True:
            if self.credentials.expired():
                await self.credentials.renew()
            if self._interval:
                await self._take_turn()
                if self.credentials.expired():
                    await self.credentials.renew()
            if self._stopped.is_set():
                raise Abandoned
            token = self.credentials.token
            if under_way:
                under_way(True)
            try:
                reply, wait = await self._follow(request, repeatable)
            except Refused as refusal:
                if under_way and refusal.host == self._origin(request.url).host_and_port:
                    under_way(False)
                raise
            if reply.fault in (None, "doubt"):
                return reply
            if reply.status == 401 and token and not renewed:
                self.credentials.withdraw(token)
                renewed, wait = True, 0
            elif wait is None or attempt == self._settings["retries"]:
                return reply
            else:
                attempt, renewed = attempt + 1, False
                backoff = min(FIRST_BACKOFF_SECONDS * 2 ** (attempt - 1), LONGEST_BACKOFF_SECONDS)
                wait += backoff * random.uniform(0.5, 1)
            if under_way:
                under_way(False)
            self.retried += 1
            await self._pause(wait)

    async def _ask_for_token(self, request: Request) -> Reply:
        settings = self._settings | {"safe_to_repeat": True}
        async with Client(settings, self._allowed) as client:
            client._stopped = self._stopped
            return await client.send(request)

    async def _take_turn(self) -> None:
        async with self._turn:
            await self._pause(self._next_start - time.monotonic())
            # A timer wakes a little late, which must not add up. After a longer gap, no burst makes up for it.
            self._next_start = max(self._next_start, time.monotonic() - 0.005) + self._interval

    async def _pause(self, seconds: float) -> None:
        if seconds > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopped.wait(), seconds)

    async def _follow(self, request: Request, repeatable: bool) -> tuple[Reply, float | None]:
        """One attempt. With its reply comes the least wait before another, or None if there must be none."""
        first = origin = self._origin(request.url)
        at_home, method = True, request.method
        for hop in range(MOST_REDIRECTS + 1):
            sent = self.credentials.added_to(request) if at_home else request
            try:
                async with self._session(origin).request(
                    sent.method,
                    URL(sent.url, encoded=True),
                    headers=sent.headers,
                    data=sent.body,
                    allow_redirects=False,
                ) as response:
                    if response.status not in _REDIRECTS or "Location" not in response.headers:
                        reply = await self._read(response, request.url)
                        may_have_acted = request.method != method or response.status in _FROM_A_GATEWAY
                        if reply.fault == "status" and may_have_acted and not repeatable:
                            return reply._replace(fault="doubt"), None
                        return self._judged(reply, response, repeatable)
            except (aiohttp.ClientError, OSError) as error:
                if _NOT_PUBLIC in str(error):
                    raise Refused(origin.host_and_port) from None
                return self._failed(error, repeatable, left=hop > 0)
            location = response.headers["Location"]
            try:
                origin, target = addresses.split(urljoin(request.url, location))
            except (Invalid, ValueError):
                break
            at_home &= origin == first
            if response.status == 303 and request.method != "HEAD":
                request = request._replace(method="GET", body=None)
            elif request.method not in ("GET", "HEAD") and not (at_home and response.status in (307, 308)):
                break  # a body goes to no other server, and a POST never turns into a GET unasked
            request = request._replace(url=f"{origin}{target or '/'}", headers=request.headers if at_home else ())
        return Reply(response.status, fault="redirect", detail=self._shown(location)), None

    async def _read(self, response: aiohttp.ClientResponse, url: str) -> Reply:
        chunks, size = [], 0
        while size <= self._limit and (chunk := await response.content.readany()):
            chunks.append(chunk)
            size += len(chunk)
        if size > self._limit:
            response.close()
            reply = Reply(response.status, fault="large", detail=f"> {self._limit} bytes")
        else:
            body = b"".join(chunks)
            body = body if body.isascii() and b"\0" not in body else _as_utf8(body, response.charset)
            reply = answered(response.status, body if response.status < 300 else self.credentials.masked_bytes(body))
        if self._with_headers:
            headers = tuple((name, _printable(value)) for name, value in response.headers.items())
            return reply._replace(headers=headers, url=url)
        return reply

    def _judged(self, reply: Reply, response: aiohttp.ClientResponse, repeatable: bool) -> tuple[Reply, float | None]:
        if not (reply.status in _DECLINED or (repeatable and reply.status in _PASSING)):
            return reply, None
        wait = retry_after(response.headers.get("Retry-After", ""), datetime.now(UTC))
        if wait > LONGEST_WAIT_SECONDS:
            return reply._replace(detail=self._shown(f"Retry-After: {response.headers['Retry-After']}")), None
        return reply, wait

    def _failed(self, error: Exception, repeatable: bool, *, left: bool) -> tuple[Reply, float | None]:
        cause = error.message if isinstance(error, aiohttp.ClientResponseError) else str(error)  # without its URL
        timed_out = isinstance(error, TimeoutError)
        detail = f"timeout_ms = {self._settings['timeout_ms']}" if timed_out else self._shown(cause)
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError) and (
            repeatable or not left
        ):
            if isinstance(error, aiohttp.ClientConnectorError):
                detail = self._shown(f"{error.host}:{error.port}: {_cause(error.os_error)}")
            return Reply(None, fault="unreachable", detail=detail), None if isinstance(
                error, aiohttp.ClientSSLError
            ) else 0
        if not repeatable:
            return Reply(None, fault="doubt", detail=detail), None
        return Reply(None, fault="timeout" if timed_out else "broken", detail=detail), 0

    def _shown(self, text: str) -> str:
        return shortened(self.credentials.masked(" ".join(_printable(text).split())), 200)

    def _origin(self, url: str) -> Origin:
        start = "/".join(url.split("/", 3)[:3])
        if start not in self._origins:
            self._origins[start] = addresses.split(start)[0]
        return self._origins[start]

    def _session(self, origin: Origin) -> aiohttp.ClientSession:
        guarded = self._allowed is not None and not origin.is_among(self._allowed)
        if guarded not in self._sessions:
            connector = aiohttp.TCPConnector(
                limit=0, keepalive_timeout=_IDLE_SECONDS, socket_factory=_public_socket if guarded else None
            )
            self._sessions[guarded] = aiohttp.ClientSession(
                connector=connector,
                timeout=self._timeout,
                headers=_HEADERS,
                cookie_jar=aiohttp.DummyCookieJar(),
                max_field_size=_HEADER_BYTES,
                middlewares=[_only_once],
            )
        return self._sessions[guarded]


def is_repeatable(method: str, settings: Settings) -> bool:
    return method not in ("POST", "PATCH") or bool(settings.get("safe_to_repeat"))


async def _only_once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """After these two errors aiohttp would repeat a GET by itself, outside the rate and the count of retries."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError(str(error)) from error


def _public_socket(address: Any) -> socket.socket:
    """Judges the very address that is about to be connected to, so no name can resolve differently afterwards."""
    family, kind, protocol, _name, (host, *_rest) = address
    if not addresses.is_public(host):
        raise OSError(errno.EACCES, _NOT_PUBLIC)
    return socket.socket(family, kind, protocol)


def _cause(error: OSError) -> str:
    return (
        os.strerror(error.errno) if isinstance(error, ConnectionError) and error.errno else error.strerror or str(error)
    )


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _as_utf8(body: bytes, charset: str | None) -> bytes:
    """Valid UTF-8 is taken as that, since servers often name a charset out of habit."""
    with suppress(UnicodeError):
        if b"\0" not in body:
            body.decode()
            return body
    with suppress(LookupError, ValueError):
        return body.decode(charset or json.detect_encoding(body)).encode()
    return body


def retry_after(value: str, now: datetime) -> float:
    """The seconds that a Retry-After header asks for. One that cannot be read asks for none."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value.strip()):
        return float(value)
    try:
        moment = parsedate_to_datetime(value)
        return max((moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds(), 0)
    except (ValueError, OverflowError):
        return 0


def fetch(url: str, environment: Environment, *, limit: int = ANSWER_BYTES, seconds: float = 30) -> bytes:
    """Download a document. Raises `Invalid` for what is no URL, `Refused`, or `RunFailed`."""
    origin, target = addresses.split(url)
    allowed = environment.allowed_hosts()

    async def download() -> Reply:
        async with Client({"timeout_ms": int(seconds * 1000), "retries": 0}, allowed, limit=limit) as client:
            return await client.send(Request("GET", f"{origin}{target or '/'}"))

    reply = complete(download())
    if reply.fault:
        raise RunFailed(_("“%(url)s” cannot be downloaded. %(cause)s", url=shortened(url), cause=reply.describe()))
    return reply.body


def complete(work: Coroutine[Any, Any, T]) -> T:
    """In a thread of its own, since the caller's may already have an event loop."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, work).result()
