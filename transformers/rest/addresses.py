"""Which URLs can be called, and which addresses are out of bounds until an administrator allows their host."""

import ipaddress
import re
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from ..messages import Message, _, shortened
from ..problems import RunFailed, invalid

_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*\.?|[0-9a-f:.]+")
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Python's own lists differ between its versions on the first three. The last is Azure's platform address.
_NOT_PUBLIC = [ipaddress.ip_network(each) for each in ("192.0.0.0/24", "2001::/23", "3fff::/20", "168.63.129.16/32")]
_REFUSAL = _(
    "“%(host)s” is at a loopback, private or link-local address. An administrator must allow this host first."
).template


@dataclass(frozen=True)
class Origin:
    scheme: str
    host: str
    port: int

    @property
    def host_and_port(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host_and_port.removesuffix(f':{_PORTS[self.scheme]}')}"

    def is_among(self, hosts: Collection[str]) -> bool:
        """An entry is `host:port`, or a host alone for all of its ports."""
        names = {self.host_and_port, self.host_and_port.rpartition(":")[0], self.host}
        return any(each.lower() in names for each in hosts)


def split(url: str, *setting: str) -> tuple[Origin, str]:
    """A URL's origin, and its encoded path and query."""
    try:
        parts = urlsplit(url.strip())
        if "@" in parts.netloc:
            raise invalid(_("A URL cannot hold a user name or password. Put them into a connection."), *setting)
        host = (parts.hostname or "").encode("idna").decode().lower()
        if parts.scheme in _PORTS and _HOST.fullmatch(host) and parts.port != 0:
            target = encoded(parts.path + (f"?{parts.query}" if parts.query else ""))
            return Origin(parts.scheme, host, parts.port or _PORTS[parts.scheme]), target
    except ValueError:
        pass
    raise invalid(_("“%(url)s” is not a URL such as https://api.example.com/v1.", url=shortened(url)), *setting)


def encoded(text: str) -> str:
    """Part of a URL as someone typed it: its punctuation and escapes stay, and all else is escaped."""
    return quote(re.sub("%(?![0-9A-Fa-f]{2})", "%25", text), safe="%/?&=:@!$'()*+,;[]")


def is_public(address: str) -> bool:
    try:
        ip = ipaddress.ip_address(address)
    except ValueError:
        return False
    if isinstance(ip, ipaddress.IPv6Address):
        carried = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if carried is not None:
            return is_public(str(carried))
        if ip not in _GLOBAL_UNICAST:
            return False
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _NOT_PUBLIC)


class Refused(RunFailed):
    """`host` is the entry of the allowed hosts that would let the call through."""

    def __init__(self, host: str) -> None:
        super().__init__(Message(_REFUSAL, {"host": host}))
        self.host = host


def refused_host(message: Message) -> str | None:
    """The host of a refusal, however deep in a run's failure or a problem it is quoted."""
    if message.template == _REFUSAL:
        return str(message.values["host"])
    inner = (refused_host(each) for each in message.values.values() if isinstance(each, Message))
    return next(filter(None, inner), None)
