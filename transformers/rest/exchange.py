"""A request, and what came of it."""

import hashlib
from typing import NamedTuple

from ..messages import Message, _, joined, shortened

ANSWER_BYTES = 16_000_000  # after unpacking
ROWS_PER_ANSWER = 100_000

# The ways in which a row can fail, apart from a value that does not fit its column.
FAULTS = {
    "value": _("A value cannot stand at its place in the request."),
    "status": _("The API answered with an error."),
    "unreachable": _("The API could not be reached."),
    "timeout": _("The API did not answer in time."),
    "broken": _("The answer broke off, or is not HTTP."),
    "doubt": _(
        "The request may have arrived, but no answer came, so it is not sent again. "
        "If a repeat does no harm, mark the request as safe to repeat."
    ),
    "redirect": _("The API redirects the request to a place where it cannot follow."),
    "large": _("The answer is larger than allowed."),
    "syntax": _("The answer is not JSON."),
    "shape": _("The answer does not have the expected shape."),
}


class Request(NamedTuple):
    """Without the connection's credentials, which only the client adds."""

    method: str
    url: str  # encoded
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes | None = None

    def key(self, connection: str) -> bytes:
        """Equal for equal requests that are made with the same connection."""
        return hashlib.blake2b(repr((connection, *self)).encode(), digest_size=16).digest()


class Reply(NamedTuple):
    status: int | None
    body: bytes = b""
    fault: str | None = None  # a key of `FAULTS`
    detail: str | None = None
    headers: tuple[tuple[str, str], ...] = ()  # only if the client was asked for them
    url: str = ""  # where redirects led

    def describe(self) -> Message:
        """Why it failed."""
        facts = ": ".join(str(each) for each in (self.status and f"HTTP {self.status}", self.detail) if each)
        reason = FAULTS[self.fault or "status"]
        return joined(reason, _("(%(facts)s)", facts=facts)) if facts else reason


def excerpt(body: bytes) -> str | None:
    return shortened(" ".join(body[:2_000].decode(errors="replace").split())) or None


def answered(status: int, body: bytes) -> Reply:
    return Reply(status, body) if 200 <= status < 300 else Reply(status, body, "status", excerpt(body))
