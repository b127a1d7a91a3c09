"""IP addresses and CIDR blocks as spans of numbers."""

from socket import AF_INET, AF_INET6, inet_pton
from typing import Any

Span = tuple[int, int, int]  # the version, and the first and last address


def span(value: Any) -> Span | None:
    """Of an address or a block. `inet_pton` only reads the text, ten times as fast as `ipaddress`."""
    if type(value) is not str:
        return None
    address, slash, prefix = value.partition("/")
    try:
        packed = inet_pton(AF_INET6, address.partition("%")[0]) if ":" in address else inet_pton(AF_INET, address)
    except (OSError, ValueError):
        return None
    version, number = 4 if len(packed) == 4 else 6, int.from_bytes(packed)
    if not slash:
        return version, number, number
    if not (prefix.isascii() and prefix.isdigit() and len(prefix) < 4 and int(prefix) <= len(packed) * 8):
        return None
    hosts = (1 << len(packed) * 8 - int(prefix)) - 1
    return version, number & ~hosts, number | hosts


def is_address(value: Any) -> bool:
    return span(value) is not None and "/" not in value


def is_block(value: Any) -> bool:
    return span(value) is not None and "/" in value
