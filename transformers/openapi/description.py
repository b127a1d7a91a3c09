"""A description's operations, in one form for Swagger 2.0 and OpenAPI 3."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from ..messages import _, shortened
from ..problems import invalid
from .parsing import as_list, as_mapping, as_text
from .references import Bundle, Fetch, absolute, gather
from .shapes import Shape, shape_of

METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
FORM = "application/x-www-form-urlencoded"
VARIABLE = re.compile(r"\{([^{}]+)\}")
_MOST_SERVERS = 50
_SET_OTHERWISE = ("accept", "content-type", "authorization")  # the specification has these parameters ignored


@dataclass(frozen=True)
class Server:
    url: str
    help: str = ""


@dataclass(frozen=True)
class Parameter:
    name: str
    place: str  # path, query or header
    required: bool
    help: str
    shape: Shape

    @property
    def choices(self) -> list[str]:
        usual = self.shape.usual
        listed = usual.choices or usual.items.usual.choices or ([True, False] if usual.type == "boolean" else [])
        return list(filter(None, map(as_text, listed)))


@dataclass(frozen=True)
class Body:
    media_type: str
    required: bool
    shape: Shape

    @property
    def is_multipart(self) -> bool:
        return self.media_type.startswith("multipart/")


def read(data: bytes, url: str, fetch: Fetch) -> Description:
    """`url` is where the data came from, if anywhere. `fetch` gets the other files that it refers to."""
    return Description(gather(data, url, fetch))


class Description:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle, self.root = bundle, as_mapping(bundle.files[""])
        version = as_text(self.root.get("openapi") or self.root.get("swagger"))
        if not version:
            raise invalid(_("This is not an API description: it has neither “openapi” nor “swagger” at its top."))
        if version.partition(".")[0] not in ("2", "3"):
            message = _("Version %(version)s cannot be read, only Swagger 2 and OpenAPI 3.", version=shortened(version))
            raise invalid(message)
        self.is_swagger = version.startswith("2")
        info = as_mapping(self.root.get("info"))
        self.title, self.version = as_text(info.get("title")), as_text(info.get("version"))
        self.operations: dict[str, Operation] = {}
        for path, given in as_mapping(self.root.get("paths")).items():
            item = bundle.follow(given) if path.startswith("/") else {}
            for method in (each for each in item if each in METHODS):
                operation = Operation(self, method.upper(), path, item, bundle.follow(item[method]))
                self.operations[operation.key] = operation
        if not self.operations:
            raise invalid(_("The description has no operations that can be called."))

    def by_tag(self) -> dict[str, list[Operation]]:
        """In the order of the description's own list of tags. Those without a tag come last, under an empty one."""
        listed = [as_text(as_mapping(tag).get("name")) for tag in as_list(self.root.get("tags"))]
        groups: dict[str, list[Operation]] = {name: [] for name in listed}
        for operation in self.operations.values():
            groups.setdefault(operation.tag, []).append(operation)
        return {name: groups[name] for name in sorted(groups, key=lambda name: not name) if groups[name]}


class Operation:
    def __init__(
        self, description: Description, method: str, path: str, item: dict[str, Any], own: dict[str, Any]
    ) -> None:
        self._description, self._bundle, self._item, self._own = description, description.bundle, item, own
        self.key, self.method = f"{method} {path}", method
        self.path = path.partition("#")[0]  # a fragment only tells operations on one path apart
        self.summary = as_text(own.get("summary")) or as_text(own.get("operationId"))
        self.tag = as_text(next(iter(as_list(own.get("tags"))), ""))
        self.deprecated = own.get("deprecated") is True

    @property
    def servers(self) -> list[Server]:
        return [each for each in self._servers if "://" in each.url]

    @property
    def base_path(self) -> str:
        """What must follow the host, where an uploaded description names none."""
        return "" if self.servers else next((each.url for each in self._servers if each.url.startswith("/")), "")

    @cached_property
    def _servers(self) -> list[Server]:
        root, origin = self._description.root, self._bundle.url
        if self._description.is_swagger:
            came_from = urlsplit(origin)
            host = as_text(root.get("host")) or came_from.netloc.rpartition("@")[2]
            schemes = as_list(self._own.get("schemes") or root.get("schemes")) or [came_from.scheme or "https"]
            base = "/" + as_text(root.get("basePath")).strip("/")
            found = [Server(f"{each}://{host}{base}") for each in ("https", "http") if each in schemes and host]
            found = found or [Server(base)]
        else:
            listed = as_list(self._own.get("servers") or self._item.get("servers") or root.get("servers"))
            found = [each for server in listed or [{"url": "/"}] for each in _spelled_out(as_mapping(server))]
        whole = [Server(absolute(origin, each.url).rstrip("/"), each.help) for each in found]
        return list({each.url: each for each in whole}.values())[:_MOST_SERVERS]

    @property
    def authorization(self) -> dict[str, str]:
        """The first of its ways to authorize that a connection can hold, as that connection's fields."""
        root = self._description.root
        schemes = as_mapping(
            as_mapping(root.get("components")).get("securitySchemes") or root.get("securityDefinitions")
        )
        for requirement in as_list(self._own.get("security", root.get("security"))):
            for name, scopes in as_mapping(requirement).items():
                if found := _connection_fields(self._bundle.follow(schemes.get(name)), as_list(scopes)):
                    return found
        return {}

    @cached_property
    def _declared(self) -> list[dict[str, Any]]:
        given = map(
            self._bundle.follow, [*as_list(self._item.get("parameters")), *as_list(self._own.get("parameters"))]
        )
        named = {(as_text(each.get("in")), as_text(each.get("name"))): each for each in given}
        return [each | {"name": name} for (_place, name), each in named.items() if name]

    @cached_property
    def parameters(self) -> list[Parameter]:
        """Those in the path first, declared or not, then the other required ones."""
        in_path = {each["name"]: each for each in self._declared if each.get("in") == "path"}
        found = [
            self._parameter(in_path.get(name, {"name": name, "in": "path"}) | {"required": True})
            for name in dict.fromkeys(VARIABLE.findall(self.path))
        ]
        found += [
            self._parameter(each)
            for each in self._declared
            if each.get("in") == "query" or (each.get("in") == "header" and each["name"].lower() not in _SET_OTHERWISE)
        ]
        return sorted(found, key=lambda each: not each.required)

    def _parameter(self, given: dict[str, Any]) -> Parameter:
        schema = given if self._description.is_swagger else given.get("schema") or _content(given)[1]
        shape = shape_of(self._bundle, [schema])
        help = as_text(given.get("description")) or shape.usual.help
        return Parameter(given["name"], given["in"], given.get("required") is True, help, shape)

    @cached_property
    def body(self) -> Body | None:
        if not self._description.is_swagger:
            given = self._bundle.follow(self._own.get("requestBody"))
            media_type, schema = _content(given)
            return Body(media_type, given.get("required") is True, shape_of(self._bundle, [schema])) if given else None
        consumed = [
            as_text(each) for each in as_list(self._own.get("consumes", self._description.root.get("consumes")))
        ]
        if whole := next((each for each in self._declared if each.get("in") == "body"), None):
            media_type = min(consumed, key=_preference, default="application/json")
            return Body(media_type, whole.get("required") is True, shape_of(self._bundle, [whole.get("schema")]))
        fields = {each["name"]: each for each in self._declared if each.get("in") == "formData"}
        required = [name for name, each in fields.items() if each.get("required") is True]
        shape = shape_of(self._bundle, [{"type": "object", "properties": fields, "required": required}])
        media_type = "multipart/form-data" if consumed == ["multipart/form-data"] else FORM
        return Body(media_type, bool(required), shape) if fields else None

    @cached_property
    def response(self) -> Shape:
        """Of the first successful answer that has a schema. `default` counts only where no success is described."""
        responses = as_mapping(self._own.get("responses"))
        for status in sorted(each for each in responses if each.startswith("2")) or ["default"]:
            given = self._bundle.follow(responses.get(status))
            if schema := given.get("schema") or _content(given)[1]:
                return shape_of(self._bundle, [schema])
        return shape_of(self._bundle, [])


def _connection_fields(scheme: dict[str, Any], scopes: list[Any]) -> dict[str, str]:
    kind = as_text(scheme.get("scheme") if scheme.get("type") == "http" else scheme.get("type")).lower()
    if kind == "apikey" and scheme.get("in") in ("header", "query"):
        return {"auth": "api_key", "key_name": as_text(scheme.get("name")), "key_in": scheme["in"]}
    flow = scheme if scheme.get("flow") == "application" else as_mapping(scheme.get("flows")).get("clientCredentials")
    if kind == "oauth2" and flow:
        token_url = as_text(as_mapping(flow).get("tokenUrl"))
        return {"auth": "oauth2", "token_url": token_url, "scope": " ".join(map(as_text, scopes))}
    # The other flows of OAuth2 end in a token, which the user fetches elsewhere.
    return {"basic": {"auth": "basic"}, "bearer": {"auth": "bearer"}, "oauth2": {"auth": "bearer"}}.get(kind, {})


def is_json(media_type: str) -> bool:
    return media_type.partition(";")[0].strip().lower().endswith(("/json", "+json", "/*"))


def _preference(media_type: str) -> tuple[bool, ...]:
    return media_type != "application/json", not is_json(media_type), not media_type.startswith(FORM)


def _content(holder: dict[str, Any]) -> tuple[str, Any]:
    content = as_mapping(holder.get("content"))
    media_type = min(content, key=_preference, default="application/json")
    return media_type, as_mapping(content.get(media_type)).get("schema")


def _spelled_out(server: dict[str, Any]) -> list[Server]:
    """One for each combination of its variables' values, with the defaults first."""
    urls = [as_text(server.get("url"))]
    for name, given in as_mapping(server.get("variables")).items():
        variable = as_mapping(given)
        listed = [each for each in [variable.get("default"), *as_list(variable.get("enum"))] if each is not None]
        values = list(dict.fromkeys(map(as_text, listed)))[:_MOST_SERVERS] or [f"{{{name}}}"]
        spelled = (url.replace(f"{{{name}}}", value)[:2_000] for url in urls for value in values)
        urls = list(dict.fromkeys(spelled))[:_MOST_SERVERS]
    return [Server(url, as_text(server.get("description"))) for url in urls]
