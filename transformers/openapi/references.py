"""`$ref`: gathering the files that a description refers to, and following references between them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urljoin

from ..messages import _, shortened
from ..problems import Invalid, invalid
from .parsing import LARGEST_BYTES, as_mapping, parse

MOST_FILES = 200
_LONGEST_CHAIN = 50
_NAMED_BY_AUTHORS = ("properties", "schemas", "definitions", "$defs", "parameters", "responses", "headers")

Fetch = Callable[[str], bytes]


@dataclass(frozen=True)
class Bundle:
    """A description with all it refers to, by address. Every `$ref` in it is absolute; its own address is empty."""

    url: str
    files: dict[str, Any]
    missing: list[str]  # references that lead nowhere; what they stand for may be anything
    shapes: dict[tuple[int, ...], Any] = field(default_factory=dict)  # kept by `shape_of`

    def target(self, reference: str) -> Any:
        address, _hash, pointer = reference.partition("#")
        value = self.files.get(address)
        if pointer and not pointer.startswith("/"):
            return next((node for node in _mappings(value) if node.get("$anchor") == pointer), None)
        for part in unquote(pointer).split("/")[1:]:
            key = part.replace("~1", "/").replace("~0", "~")
            if isinstance(value, list) and key.isdecimal() and len(key) < 10 and int(key) < len(value):
                value = value[int(key)]
            else:
                value = as_mapping(value).get(key)
        return value

    def follow(self, node: Any) -> dict[str, Any]:
        """A path, parameter, body or response, with what stands beside a reference laid over what it leads to."""
        found = dict(as_mapping(node))
        for _step in range(_LONGEST_CHAIN):
            if not isinstance(reference := found.pop("$ref", None), str):
                break
            found = as_mapping(self.target(reference)) | found
        return found


def gather(data: bytes, url: str, fetch: Fetch) -> Bundle:
    """`url` is empty for an upload, whose relative references then lead nowhere."""
    files, size = {"": parse(data)}, len(data)
    waiting, references = [""], set[str]()
    while waiting:
        own = waiting.pop()
        for node in _mappings(files[own]):
            if not isinstance(node.get("$ref"), str):
                continue
            relative, _hash, pointer = node["$ref"].partition("#")
            address = absolute(own or url, relative) if relative else own
            address = "" if address == url else address
            node["$ref"] = f"{address}#{pointer}"
            references.add(node["$ref"])
            if address in files or not address.lower().startswith(("http://", "https://")):
                continue
            if len(files) >= MOST_FILES:
                raise invalid(_("An API description can consist of at most %(limit)s files.", limit=MOST_FILES))
            if (size := size + len(more := fetch(address))) > LARGEST_BYTES:
                raise invalid(_("An API description can have at most %(limit)s bytes.", limit=LARGEST_BYTES))
            files[address] = _parse_referred(more, address)
            waiting.append(address)
    bundle = Bundle(url, files, [])
    bundle.missing.extend(sorted(each.removesuffix("#") for each in references if bundle.target(each) is None))
    return bundle


def absolute(base: str, relative: str) -> str:
    try:
        return urljoin(base, relative)
    except ValueError:
        return relative


def _parse_referred(data: bytes, address: str) -> Any:
    try:
        return parse(data)
    except Invalid as error:
        cause = error.problems[0].message
        raise invalid(_("In “%(url)s”: %(cause)s", url=shortened(address), cause=cause)) from None


def _mappings(document: Any) -> Iterator[dict[str, Any]]:
    """Each once, leaving out examples and extensions, in which `$ref` is only data."""
    waiting, seen = [("", document)], set[int]()
    while waiting:
        name, node = waiting.pop()
        if not isinstance(node, dict | list) or id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, list):
            waiting += [("", item) for item in node]
            continue
        yield node
        waiting += [
            (key, value)
            for key, value in node.items()
            if name in _NAMED_BY_AUTHORS or not (key in ("example", "value") or key.startswith("x-"))
        ]
