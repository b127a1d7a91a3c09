"""The rule for APIs, applied to database servers: an address that is not public needs its host to be allowed."""

import socket
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from ..messages import _
from ..rest.addresses import Origin, is_public
from .database import MALFORMED, UNREACHABLE, Refused

_PORTS = {"postgresql": 5432, "postgres": 5432, "mysql": 3306, "mariadb": 3306}
# It does not name the host, which is as secret as the rest of the address.
NOT_ALLOWED = _(
    "The database server is at a loopback, private or link-local address. An administrator must allow its host first. "
    "The connection's owner can ask for that by testing it under Connections."
)


@dataclass(frozen=True)
class PublicOnly:
    url: str

    def resolved(self) -> list[str]:
        """The URL with each public address of its host, so that the name cannot resolve differently afterwards."""
        server, parts = origin(self.url), urlsplit(self.url)
        if not server or parts.query:  # options could name another host, or a socket
            raise Refused(MALFORMED)
        try:
            found = socket.getaddrinfo(server.host, server.port, type=socket.SOCK_STREAM)
        except (OSError, ValueError):
            raise Refused(UNREACHABLE) from None
        if not (public := [ip for *_kind, place in found if is_public(ip := str(place[0]))]):
            raise Refused(NOT_ALLOWED)
        if server.scheme.startswith("postgres"):  # the name stays, since hosted servers route by it
            return [f"{self.url}?hostaddr={ip}" for ip in public]
        login = "".join(parts.netloc.rpartition("@")[:2])
        return [parts._replace(netloc=login + Origin("", ip, server.port).host_and_port).geturl() for ip in public]


def origin(url: str) -> Origin | None:
    try:
        parts = urlsplit(url)
        return Origin(parts.scheme, parts.hostname, parts.port or _PORTS[parts.scheme]) if parts.hostname else None
    except (ValueError, KeyError):
        return None


def guarded(url: str, allowed: Collection[str] | None) -> str | PublicOnly:
    """`allowed` is as `Environment.allowed_hosts` gives it."""
    if allowed is None or ((server := origin(url)) and server.is_among(allowed)):
        return url
    return PublicOnly(url)
