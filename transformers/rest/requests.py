"""From settings to each row's request."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..context import Context
from ..document import Settings
from ..messages import _
from ..problems import Invalid, Problem, invalid, within
from . import addresses, connections, templates
from .connections import HEADER_NAME, HttpConnection
from .exchange import Request
from .recordings import UNKNOWN_SERVER
from .templates import Optional, Render, Row, Values, percent_encoded

_BODIES = {
    "json": (templates.json_body, "application/json"),
    "form": (templates.form, "application/x-www-form-urlencoded"),
    "xml": (templates.xml, "application/xml; charset=utf-8"),
    "text": (templates.unescaped, "text/plain; charset=utf-8"),
}
# They say where a request goes and where it ends.
_CLIENTS_OWN = {"host", "content-length", "transfer-encoding", "connection", "upgrade", "expect", "te", "trailer"}


def recorded_answers(context: Context, settings: Settings) -> list[Settings] | None:
    given = settings.get("recorded", context.environment.recorded_answers)
    return None if given is None else list(given)


def body_format(settings: Settings) -> str:
    stated = _stated_type(settings) or "json"
    implied = next((each for each in ("json", "xml", "form") if each in stated), "text")
    return str(settings.get("body_format", implied))


def _stated_type(settings: Settings) -> str | None:
    headers = settings.get("headers", {}).items()
    return next((value.lower() for name, value in headers if name.lower() == "content-type"), None)


class RequestTemplate:
    """Raises `Invalid` with the problems of all parts. `url_setting` names the setting with the server's URL."""

    def __init__(self, context: Context, settings: Settings, values: Values, url_setting: str = "server") -> None:
        self.method: str = settings["method"]
        self.connection_name: str = settings.get("connection", "")
        self.connection: HttpConnection | None = None
        self._problems: list[Problem] = []
        self._base = self._fixed_query = ""
        self._query: list[tuple[str, Optional]] = []
        self._headers: list[tuple[str, Optional]] = []
        self._body: Render | None = None

        with self._part():
            self._locate(context, settings, url_setting)
        self._read_path(settings, values)
        for name, text in settings.get("query", {}).items():
            with self._part("query", name):
                self._query.append((percent_encoded(_fixed(name)), templates.plain(text, values)))
        for name, text in settings.get("headers", {}).items():
            with self._part("headers", name):
                self._add_header(name, text, values)
        if settings.get("body", "").strip():
            with self._part("body"):
                self._read_body(settings, values)
        if self._problems:
            raise Invalid(*self._problems)

    def render(self, row: Row) -> Request:
        """Raises `UnfitValue`."""
        url = self._base + self._path(row)
        query = [f"{name}={percent_encoded(value)}" for name, read in self._query if (value := read(row)) is not None]
        if query or self._fixed_query:
            url += ("&" if "?" in url else "?") + "&".join(filter(None, [self._fixed_query, *query]))
        headers = tuple([(name, value) for name, read in self._headers if (value := read(row)) is not None])
        return Request(self.method, url, headers, self._body(row).encode() if self._body else None)

    @contextmanager
    def _part(self, *setting: str) -> Iterator[None]:
        try:
            with within(*setting):
                yield
        except Invalid as error:
            self._problems += error.problems

    def _locate(self, context: Context, settings: Settings, url_setting: str) -> None:
        url, name = settings.get(url_setting), self.connection_name
        if name and recorded_answers(context, settings) is not None:  # a test runs without the credentials
            url = url or UNKNOWN_SERVER
        elif name:
            self.connection = connections.parse(name, context.environment.connection(name))
            url = url or self.connection.url
        if not url:
            raise invalid(_("This is required."), url_setting)
        if "${" in url:
            raise invalid(_("A row cannot choose the server. Put the placeholder into the path or query."), url_setting)
        origin, target = addresses.split(url, url_setting)
        if self.connection and origin != self.connection.origin:
            message = _(
                "The connection “%(name)s” is for %(own)s, so its credentials are not sent to %(other)s.",
                name=name,
                own=str(self.connection.origin),
                other=str(origin),
            )
            raise invalid(message, url_setting)
        path, _mark, self._fixed_query = target.partition("?")
        self._base = str(origin) + (path.rstrip("/") if settings.get("path") else path or "/")

    def _read_path(self, settings: Settings, values: Values) -> None:
        text = settings.get("path", "")
        named: dict[str, Optional] = {}
        for name, value in settings.get("path_parameters", {}).items():
            if value:
                with self._part("path_parameters", name):
                    named[name] = lambda row: None  # so that a faulty one is not reported as missing too
                    named[name] = templates.plain(value, values)
        with self._part("path"):
            if text.lower().startswith(("http://", "https://")):
                raise invalid(_("This is what follows the server, such as /products. Put the rest under Server."))
            render = templates.path(text, values, named)
            # Without the slash, a value could make the host's name longer.
            self._path: Render = render if text[:1] in ("", "/") else lambda row: "/" + render(row)

    def _add_header(self, name: str, text: str, values: Values) -> None:
        if not HEADER_NAME.fullmatch(name):
            raise invalid(_("A header's name is made of letters, digits and hyphens."))
        if name.lower() in _CLIENTS_OWN:
            raise invalid(_("The header %(name)s is set by itself.", name=name))
        if any(name.lower() == other.lower() for other, _read in self._headers):
            raise invalid(_("“%(name)s” is listed twice.", name=name))
        self._headers.append((name, templates.header(name, text, values)))

    def _read_body(self, settings: Settings, values: Values) -> None:
        if self.method in ("GET", "HEAD"):
            raise invalid(_("A %(method)s request has no body. Choose POST, or use the query.", method=self.method))
        stated = _stated_type(settings)
        if stated and stated.startswith("multipart/"):
            raise invalid(_("Multipart bodies are not supported."))
        compile_body, content_type = _BODIES[body_format(settings)]
        self._body = compile_body(settings["body"], values)
        if stated is None:
            self._headers.append(("Content-Type", lambda row: content_type))


def _fixed(name: str) -> str:
    if not name or "${" in name:
        raise invalid(_("A parameter needs a name, and that cannot hold a placeholder."))
    return name
