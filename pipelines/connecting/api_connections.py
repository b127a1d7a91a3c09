"""The part of the connection form that describes an API: its server, and how to prove who is calling."""

from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from transformers.problems import Invalid, RunFailed
from transformers.rest import addresses
from transformers.rest.connections import CONTROL_CHARACTER, HEADER_NAME, HttpConnection
from transformers.rest.exchange import Request

from . import hosts

_METHODS = {
    "none": _("None"),
    "bearer": _("Bearer token"),
    "basic": _("Basic"),
    "api_key": _("API key"),
    "oauth2": _("OAuth2 client credentials"),
}
_FIELDS_OF = {
    "none": (),
    "bearer": ("token",),
    "basic": ("user", "password"),
    "api_key": ("key_name", "key", "key_in"),
    "oauth2": ("token_url", "client_id", "client_secret", "scope", "client_auth"),
}
_CHECK = {"timeout_ms": 10_000, "retries": 0}
_OPTIONAL = ("password", "scope", "key_in", "client_auth")


def _text(label: Any, help_text: Any = "", *, secret: bool = False) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"}) if secret else None
    return forms.CharField(label=label, help_text=help_text, required=False, max_length=8_000, widget=widget)


def _choice(label: Any, choices: dict[str, Any]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, required=False, choices=list(choices.items()))


class ApiFields(forms.Form):
    """Basic authorization uses the `user` and `password` of the form that this is part of."""

    url = _text(_("Server URL"), _("The credentials are sent to this host and port, and nowhere else."))
    auth = _choice(_("Authorization"), _METHODS)
    token = _text(_("Token"), secret=True)
    key_name = _text(_("Header or parameter"), _("Such as X-API-Key."))
    key = _text(_("Key"), secret=True)
    key_in = _choice(_("Send it in"), {"header": _("A header"), "query": _("The query")})
    token_url = _text(_("Token URL"), _("A new token is fetched here whenever the last one has expired."))
    client_id = _text(_("Client ID"))
    client_secret = _text(_("Client secret"), secret=True)
    scope = _text(_("Scope"))
    client_auth = _choice(_("Send the secret in"), {"basic": _("A header"), "body": _("The body")})

    def check_api(self) -> None:
        data = self.cleaned_data
        for name in ("url", *_FIELDS_OF[data.get("auth") or "none"]):
            if name in data and (problem := _problem(name, data[name])):
                self.add_error(name, problem)

    def api_address(self) -> str:
        data = self.cleaned_data
        auth: Any = data["auth"] or "none"
        given = {"username" if name == "user" else name: data[name] for name in _FIELDS_OF[auth] if data[name]}
        return HttpConnection(data["url"], auth, **given).to_address()


def check(connection: HttpConnection) -> None:
    """Ask for the server's URL. Few APIs serve anything there, so only silence or a refusal counts against it."""
    from transformers.rest.client import Client, complete  # late, as aiohttp is slow to import

    allowed, (origin, path) = hosts.allowed(), addresses.split(connection.url)

    async def ask() -> None:
        async with Client(_CHECK, allowed, connection) as client:
            reply = await client.send(Request("GET", f"{origin}{path or '/'}"))
        if reply.status in (None, 401, 403):
            raise RunFailed(reply._replace(detail=None if reply.status else reply.detail).describe())

    complete(ask())


def _problem(name: str, value: str) -> str:
    if not value:
        return "" if name in _OPTIONAL else gettext("This is required.")
    if CONTROL_CHARACTER.search(value):
        return gettext("This cannot hold a line break or another control character.")
    if name == "key_name" and not HEADER_NAME.fullmatch(value):
        return gettext("Use only letters, digits, hyphens and underscores.")
    if name == "user" and ":" in value:
        return gettext("Basic authorization allows no colon here.")
    try:
        if name == "url" and "?" in addresses.split(value)[1]:
            return gettext("Leave out the query. If it holds a key, choose “API key” below.")
        if name == "token_url":
            addresses.split(value)
    except Invalid as error:
        return error.problems[0].message.render(gettext)
    return ""
