"""Answers that stand in for an API: those recorded in a pipeline's tests, and those to the editor's Test button."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from ..document import Settings, from_json, to_json
from ..environment import Environment
from ..messages import _, shortened
from ..problems import RunFailed
from .exchange import Reply, Request, answered

MOST_TESTED = 200
UNKNOWN_SERVER = "http://recorded.invalid"  # stands for the URL of a connection that a test runs without


def as_entry(request: Request, reply: Reply) -> Settings:
    """Headers and the server are left out: the one may hold secrets, and the other differs from place to place."""
    entry: Settings = {"method": request.method, "url": "/" + request.url.split("/", 3)[3]}
    if request.body is not None:
        entry["body"] = request.body.decode()
    entry["status"] = reply.status
    if link := ", ".join(value for name, value in reply.headers if name.lower() == "link"):
        entry["link"] = link
    return entry | {"text": reply.body.decode(errors="replace")}


def as_reply(entry: Settings) -> Reply:
    text = to_json(entry["answer"]) if "answer" in entry else entry.get("text", "")
    headers = (("Link", entry["link"]),) if "link" in entry else ()
    return answered(entry.get("status", 200), text.encode())._replace(headers=headers)


class Recordings:
    """The first entry that fits a request answers it. What an entry leaves out fits any request."""

    def __init__(self, entries: Sequence[Settings]) -> None:
        self._entries = [(each, _target(each.get("url", "")), _content(each.get("body"))) for each in entries]

    def find(self, request: Request) -> Reply | None:
        (path, query), body = _target(request.url), _content(request.body and request.body.decode())
        for entry, (own_path, own_query), own_body in self._entries:
            same_path = path.endswith(own_path) or (request.url.startswith(UNKNOWN_SERVER) and own_path.endswith(path))
            if (
                entry.get("method", request.method).upper() == request.method
                and ("url" not in entry or (same_path and query == own_query))
                and ("body" not in entry or body == own_body)
            ):
                return as_reply(entry)
        return None

    def require(self, request: Request) -> Reply:
        if (reply := self.find(request)) is None:
            shown = f"{request.method} {request.url} {(request.body or b'').decode()}".strip()
            raise RunFailed(_("No recorded answer fits the request %(request)s.", request=shortened(shown, 300)))
        return reply


def _target(url: str) -> tuple[str, list[tuple[str, str]]]:
    try:
        parts = urlsplit(url)
    except ValueError:
        return url, []
    return "/" + unquote(parts.path).removeprefix("/"), sorted(parse_qsl(parts.query, keep_blank_values=True))


def _content(body: Any) -> Any:
    with suppress(ValueError, RecursionError, ArithmeticError):
        return from_json(body) if isinstance(body, str) else body
    return body


class Tested:
    """The answers to the Test button, a file for each request."""

    def __init__(self, environment: Environment) -> None:
        self._folder = environment.tested_answers
        self._files = {path.stem: path for path in self._folder.glob("*.json")} if self._folder else {}

    def __bool__(self) -> bool:
        return bool(self._files)

    def find(self, key: bytes) -> Reply | None:
        entry = _read(self._files[key.hex()]) if key.hex() in self._files else None
        return as_reply(entry) if entry else None

    def entries(self) -> list[Settings]:
        """The newest first."""
        return [entry for path in self._by_age() if (entry := _read(path))]

    def keep(self, key: bytes, entry: Settings) -> None:
        if self._folder is None:
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        staged = self._folder / f"{os.urandom(8).hex()}.part"
        staged.write_text(to_json(entry), encoding="utf-8")
        self._files[key.hex()] = staged.replace(self._folder / f"{key.hex()}.json")
        for old in self._by_age()[MOST_TESTED:]:
            self._files.pop(old.stem).unlink(missing_ok=True)

    def _by_age(self) -> list[Path]:
        def modified(path: Path) -> int:
            with suppress(FileNotFoundError):
                return path.stat().st_mtime_ns
            return 0

        return sorted(self._files.values(), key=modified, reverse=True)


def tested(environment: Environment) -> list[Settings]:
    return Tested(environment).entries()


def _read(path: Path) -> Settings | None:
    with suppress(FileNotFoundError):
        entry: Settings = from_json(path.read_text(encoding="utf-8"))
        return entry
    return None
