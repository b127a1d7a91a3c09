"""Walking through the pages of an API's list."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import unquote, urljoin

import msgspec

from .. import limits
from ..context import Context
from ..document import Settings, from_json, to_json
from ..messages import Message, _
from ..problems import Invalid, invalid, within
from ..reading.json_document import document_records
from ..reading.json_nodes import Node
from ..types import Column
from . import addresses, paths
from .exchange import Reply, Request, excerpt
from .paths import Misshapen
from .requests import RequestTemplate, recorded_answers
from .templates import UnfitValue, Values, percent_encoded

_LONGEST_CURSOR = 4_000
_LINK = re.compile(r'<([^<>]*)>((?:\s*;\s*[^\s=;,]+\s*(?:=\s*(?:"(?:[^"\\]|\\.)*"|[^\s;,]*))?)*)')
_LINK_PARAMETER = re.compile(r';\s*([^\s=;,]+)\s*(?:=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s;,]*)))?')


def next_link(header: str) -> str | None:
    """The target with the relation `next` in a Link header (RFC 8288)."""
    for target, parameters in _LINK.findall(header):
        for name, quoted, bare in _LINK_PARAMETER.findall(parameters):
            if name.lower() == "rel" and "next" in (quoted or bare).lower().split():
                return str(target)
    return None


def _no_column(name: str) -> Column:
    raise invalid(_("A source has no columns to fill in yet. For a parameter, write {{%(name)s}}.", name=name))


class Pages:
    def __init__(self, context: Context, settings: Settings) -> None:
        self._context, self._settings, self._style = context, settings, settings["paging"]
        self.template = RequestTemplate(context, settings, Values(_no_column, context.parameters), "url")
        try:
            self._plain = self.template.render(())
        except UnfitValue as error:
            raise invalid(error.reply.describe()) from None
        if self._style == "cursor" and "cursor" not in settings:
            raise invalid(_("This is required."), "cursor")
        self._is_replayed = recorded_answers(context, settings) is not None
        self._paths: dict[str, paths.Path] = {}
        for name in ("records", "cursor", "has_more"):
            if name in settings:
                with within(name):
                    self._paths[name] = paths.compiled(settings[name])
        if settings["paging_in"] == "body" and not (self._plain.body or b"").lstrip().startswith(b"{"):
            raise invalid(_("Paging in the body needs a body that is a JSON object."), "paging_in")
        self._parameter = str(settings.get("paging_parameter", self._style))
        self._position: int = settings.get("start", 1 if self._style == "page" else 0)
        self.first = self._with(self._position) if self._style in ("page", "offset") else self._plain
        self._first_keys: set[str] = set()
        self.detected: Settings = {}
        self.options: dict[str, list[str]] = {}
        self.notes: list[Message] = []

    def records(self, send: Callable[[Request], Reply | None]) -> Iterator[bytes]:
        """Each page's records, one on a line. The walk ends where `send` has no reply."""
        request: Request | None = self.first
        asked: set[bytes] = set()
        previous = b""
        while request is not None and (reply := send(request)) is not None:
            asked.add(request.key(""))
            try:
                root, found = self._read(reply, is_first=len(asked) == 1)
                lines = b"\n".join([*map(paths.on_one_line, found), b""])
                if found and lines == previous and self._style in ("page", "offset"):
                    raise invalid(
                        _("It repeats the page before, so the API seems to ignore “%(name)s”.", name=self._parameter),
                        "paging_parameter",
                    )
                yield (previous := lines)
                request = self._next(request, reply, root, len(found))
                if request is not None and request.key("") in asked:
                    if not found:  # as an API that is polled says that there is nothing new
                        return
                    raise invalid(_("It leads back to an earlier page, so the list would never end."), "paging")
            except Misshapen as error:
                cause = Reply(reply.status, fault="shape", detail=str(error)).describe()
                raise invalid(_("Page %(number)s: %(cause)s", number=len(asked), cause=cause)) from None
            except Invalid as error:
                problem = error.problems[0]
                message = _("Page %(number)s: %(cause)s", number=len(asked), cause=problem.message)
                raise Invalid(replace(problem, message=message)) from None
            if request is not None and len(asked) == self._settings["max_pages"]:
                if self._style not in ("page", "offset") or self._has_records(send(request)):
                    message = _("The list has more than %(limit)s pages. Raise the limit.", limit=len(asked))
                    raise invalid(message, "max_pages")
                return

    def _has_records(self, reply: Reply | None) -> bool:
        with suppress(Misshapen):
            return reply is not None and bool(self._read(reply, is_first=False)[1])
        return True

    def _read(self, reply: Reply, *, is_first: bool) -> tuple[Node, list[msgspec.Raw]]:
        if reply.status == 204:
            return paths.document(b"null"), []
        if reply.fault:
            raise invalid(reply.describe())
        try:
            root = paths.document(reply.body)
        except ValueError:
            raise invalid(Reply(reply.status, fault="syntax", detail=excerpt(reply.body)).describe()) from None
        if is_first:
            self._find_records(root)
            self._first_keys = set(root.members)
        found = self._paths["records"].entries(root)
        # Some APIs leave an empty list out. Others report an error with the status 200, which must not end the list.
        lacks_keys = not self._first_keys <= root.members.keys()
        is_unlike_first = root.members.keys() - self._first_keys and (lacks_keys or not self._first_keys)
        if not found and is_unlike_first:
            raise Misshapen(excerpt(reply.body))
        if max(map(len, found), default=0) > limits.JSON_RECORD_BYTES:
            raise Misshapen(_("A record is longer than %(limit)s bytes.", limit=limits.JSON_RECORD_BYTES))
        return root, found

    def _find_records(self, root: Node) -> None:
        """As in a JSON file, which also lists where else they could be."""
        (file := self._context.scratch_file(".json")).write_bytes(root.text)
        given = {"records": self._settings["records"]} if "records" in self._settings else {}
        records = document_records(self._context, file, given)
        self.options, self.notes = records.options, records.notes
        if not given:
            self.detected = {"records": records.detected["records"]}
            self._paths["records"] = paths.compiled(records.detected["records"])

    def _next(self, request: Request, reply: Reply, root: Node, count: int) -> Request | None:
        if self._style == "none" or ("has_more" in self._paths and self._scalar("has_more", root) in (None, False, 0)):
            return None
        if self._style == "link":
            link = next_link(", ".join(value for name, value in reply.headers if name.lower() == "link"))
            return self._at(link, reply.url or request.url) if link else None
        if self._style == "cursor":
            if (cursor := self._scalar("cursor", root)) is None or cursor is False or cursor == "":
                return None
            is_url = isinstance(cursor, str) and cursor.startswith(("http://", "https://", "/", "?"))
            if is_url and "paging_parameter" not in self._settings:
                return self._at(cursor, reply.url or request.url)
            return self._with(cursor)
        # A short page does not end the list, since an API may give fewer records than it was asked for.
        self._position += 1 if self._style == "page" else count
        return self._with(self._position) if count else None

    def _scalar(self, name: str, root: Node) -> Any:
        found = self._paths[name].find(root)
        if len(found) > 1 or (found and (found[0].opening in "[{" or len(found[0].text) > _LONGEST_CURSOR)):
            raise invalid(_("%(path)s must lead to one short value.", path=self._paths[name].text), name)
        return from_json(paths.text_of(found[0])) if found else None

    def _with(self, value: object) -> Request:
        request = self._plain
        if self._settings["paging_in"] == "body":
            body = msgspec.json.decode(request.body or b"", type=dict[str, msgspec.Raw])
            return request._replace(body=to_json(body | {self._parameter: value}).encode())
        path, _mark, query = request.url.partition("?")
        others = [each for each in query.split("&") if each and unquote(each.partition("=")[0]) != self._parameter]
        own = f"{percent_encoded(self._parameter)}={percent_encoded(str(value))}"
        return request._replace(url=f"{path}?{'&'.join([*others, own])}")

    def _at(self, link: str, base: str) -> Request:
        try:
            link = urljoin(base, link)
        except ValueError:
            link = ""
        origin, target = addresses.split(link, "paging")
        home = addresses.split(self.first.url)[0]
        if origin != home and not self._is_replayed:
            raise invalid(_("The next page is on another server, %(server)s.", server=str(origin)), "paging")
        return self._plain._replace(url=f"{home}{target or '/'}")
