"""A connection to an API: credentials, and the one server that they may be sent to."""

import base64
import re
from typing import Literal
from urllib.parse import quote

import msgspec

from ..messages import _
from ..problems import Invalid, invalid
from . import addresses
from .addresses import Origin

HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_NEEDS = {
    "none": (),
    "bearer": ("token",),
    "basic": ("username",),
    "api_key": ("key_name", "key"),
    "oauth2": ("token_url", "client_id", "client_secret"),
}


class HttpConnection(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    url: str
    auth: Literal["none", "bearer", "basic", "api_key", "oauth2"] = "none"
    token: str = ""
    username: str = ""
    password: str = ""
    key_name: str = ""
    key: str = ""
    key_in: Literal["header", "query"] = "header"
    token_url: str = ""
    client_id: str = ""
    client_secret: str = ""
    scope: str = ""
    client_auth: Literal["basic", "body"] = "basic"

    def __repr__(self) -> str:
        return f"HttpConnection({self.url!r})"

    @property
    def origin(self) -> Origin:
        return addresses.split(self.url)[0]

    def secrets(self) -> set[str]:
        """Each secret in the spellings in which a server may quote it."""
        plain = {self.token, self.password, self.key, self.client_secret}
        if self.auth == "basic":
            plain.add(basic(self.username, self.password))
        return {spelling for each in plain for spelling in spellings(each)}

    def to_address(self) -> str:
        """The text to store, which `parse` reads."""
        return msgspec.json.encode(self).decode()


def spellings(secret: str) -> set[str]:
    as_json = msgspec.json.encode(secret).decode()[1:-1]
    return {secret, quote(secret, safe=""), as_json, as_json.replace("/", "\\/")} - {""}


def basic(user: str, password: str) -> str:
    return base64.b64encode(f"{user}:{password}".encode()).decode()


def parse(name: str, address: str) -> HttpConnection:
    """`address` is a URL, or a JSON object with the fields of `HttpConnection`. No message quotes it."""
    try:
        is_json = address.lstrip().startswith("{")
        connection = msgspec.json.decode(address, type=HttpConnection) if is_json else HttpConnection(address)
        addresses.split(connection.url)
    except msgspec.ValidationError as error:
        message = _("The connection “%(name)s” is not valid: %(cause)s.", name=name, cause=str(error))
        raise invalid(message, "connection") from None
    except (msgspec.DecodeError, UnicodeError, Invalid):
        message = _("The connection “%(name)s” does not lead to an API at an http or https URL.", name=name)
        raise invalid(message, "connection") from None
    for field in _NEEDS[connection.auth]:
        if not _is_usable(field, getattr(connection, field)):
            message = _("The connection “%(name)s” needs a valid “%(field)s”.", name=name, field=field)
            raise invalid(message, "connection")
    return connection


def _is_usable(field: str, value: str) -> bool:
    if field == "token_url":
        try:
            addresses.split(value)
        except Invalid:
            return False
    if field == "key_name":
        return bool(HEADER_NAME.fullmatch(value))
    return bool(value) and not CONTROL_CHARACTER.search(value) and not (field == "username" and ":" in value)
