"""Putting a connection's credentials on a request, and keeping them out of all that is shown."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from urllib.parse import quote, quote_plus, urlencode

import msgspec

from ..messages import Message, _
from ..problems import RunFailed
from . import addresses
from .connections import CONTROL_CHARACTER, HttpConnection, basic, spellings
from .exchange import Reply, Request, excerpt

MASK = "••••••"
_SHORTEST_SOUGHT = 5  # a shorter secret would be found in ordinary data


class _Grant(msgspec.Struct):
    access_token: str
    expires_in: float | None = None


class Credentials:
    def __init__(self, connection: HttpConnection | None, send: Callable[[Request], Awaitable[Reply]]) -> None:
        self._connection, self._send = connection, send
        self._secrets = connection.secrets() if connection else set()
        self._home = f"{connection.origin}/" if connection else ""
        self.token = ""  # OAuth2's
        self._expiry = 0 if connection and connection.auth == "oauth2" else math.inf
        self._renewing = asyncio.Lock()
        self._failure: Message | None = None

    def added_to(self, request: Request) -> Request:
        connection = self._connection
        if connection is None or connection.auth == "none" or not request.url.startswith(self._home):
            return request
        if connection.auth == "api_key" and connection.key_in == "query":
            # A link from the server may bring the key along.
            path, _mark, query = request.url.partition("?")
            others = [each for each in query.split("&") if each and not each.startswith(f"{connection.key_name}=")]
            own = urlencode({connection.key_name: connection.key}, quote_via=quote)
            return request._replace(url=f"{path}?{'&'.join([*others, own])}")
        if connection.auth == "api_key":
            name, value = connection.key_name, connection.key
        elif connection.auth == "basic":
            name, value = "Authorization", f"Basic {basic(connection.username, connection.password)}"
        else:
            name, value = "Authorization", f"Bearer {self.token or connection.token}"
        headers = [each for each in request.headers if each[0].lower() != name.lower()]
        return request._replace(headers=(*headers, (name, value)))

    def masked(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            if len(secret) >= _SHORTEST_SOUGHT:
                text = text.replace(secret, MASK)
        return text

    def masked_bytes(self, body: bytes) -> bytes:
        return self.masked(body.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def expired(self) -> bool:
        return time.monotonic() >= self._expiry

    def withdraw(self, token: str) -> None:
        """The server did not take this token. If it was replaced meanwhile, the new one is given its chance."""
        if token == self.token:
            self._expiry = 0

    async def renew(self) -> None:
        """However many requests wait for a token, one is asked for."""
        stale = self.token
        async with self._renewing:
            if self._failure is None and self.token is stale:
                await self._ask()
        if self._failure:
            raise RunFailed(_("The connection got no OAuth2 token. %(cause)s", cause=self._failure))

    async def _ask(self) -> None:
        connection = self._connection
        assert connection
        fields = {"grant_type": "client_credentials"} | ({"scope": connection.scope} if connection.scope else {})
        headers = [("Content-Type", "application/x-www-form-urlencoded")]
        if connection.client_auth == "body":
            fields |= {"client_id": connection.client_id, "client_secret": connection.client_secret}
        else:
            pair = basic(quote_plus(connection.client_id), quote_plus(connection.client_secret))
            headers.append(("Authorization", f"Basic {pair}"))
            self._secrets |= spellings(pair)
        origin, target = addresses.split(connection.token_url)
        asked = time.monotonic()
        reply = await self._send(
            Request("POST", f"{origin}{target or '/'}", tuple(headers), urlencode(fields).encode())
        )
        if reply.fault:
            detail = excerpt(self.masked_bytes(reply.body)) or self.masked(reply.detail or "")
            self._failure = reply._replace(detail=detail).describe()
            return
        try:
            grant = msgspec.json.decode(reply.body, type=_Grant, strict=False)
        except ValueError:
            grant = _Grant("")
        if not grant.access_token or CONTROL_CHARACTER.search(grant.access_token):
            self._failure = _("The answer holds no usable access_token.")
            return
        self.token = grant.access_token
        self._secrets |= spellings(self.token)
        life = grant.expires_in
        self._expiry = asked + life - min(life / 10, 60) if life and life > 0 else math.inf
