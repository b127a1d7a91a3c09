"""Entering and testing a connection. Its address goes in and never comes back out."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from django import forms
from django.conf import settings
from django.core.validators import RegexValidator
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from transformers import databases
from transformers.databases.hosts import NOT_ALLOWED, guarded, origin
from transformers.messages import _ as message
from transformers.problems import Invalid, invalid
from transformers.rest import addresses
from transformers.rest.connections import parse

from ..models import Connection
from ..people import access, audit
from ..people.access import Right
from . import api_connections, hosts


class ConnectionForm(api_connections.ApiFields):
    """The address is built from parts, since a URL could also name sockets and key files on the server."""

    name = forms.SlugField(label=_("Name"), max_length=50, help_text=_("Pipelines hold only this name."))
    kind = forms.ChoiceField(label=_("Kind"), choices=Connection.Kind.choices)
    host = forms.CharField(
        label=_("Host"),
        required=False,
        validators=[
            RegexValidator(r"\A(?:[A-Za-z0-9_][\w.-]*|[0-9A-Fa-f:]+)\Z", _("Enter a host name or an address."))
        ],
    )
    port = forms.IntegerField(label=_("Port"), required=False, min_value=1, max_value=65535)
    database = forms.CharField(label=_("Database"), required=False, max_length=200)
    user = forms.CharField(label=_("User"), required=False, max_length=200)
    password = forms.CharField(
        label=_("Password"), required=False, strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )
    folder = forms.CharField(label=_("Folder"), required=False, help_text=_("An absolute path on the server."))
    shared = forms.BooleanField(label=_("Everyone may use it"), required=False)

    field_order = ["name", "kind", "url", "auth", "host", "port", "database", "user", "password", "folder"]

    def __init__(self, owner: Any, data: Any, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial)
        self.owner = owner
        if not owner.is_superuser:
            kinds = [each for each in Connection.Kind.choices if each[0] != Connection.Kind.FOLDER]
            self.fields["kind"].choices = kinds  # type: ignore[attr-defined]
            del self.fields["folder"], self.fields["shared"]

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if Connection.objects.filter(name__iexact=name).exists() and not self._replaced(name):
            raise forms.ValidationError(gettext("Another connection has this name."))
        return name

    def _replaced(self, name: str) -> Connection | None:
        return access.permitted(self.owner, Connection, Right.EDIT).filter(name=name).first()

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("kind") == Connection.Kind.HTTP:
            self.check_api()
            return
        if data.get("kind") != Connection.Kind.FOLDER:
            for part in ("host", "database", "user"):
                if data.get(part) == "":
                    self.add_error(part, gettext("This is required."))
            return
        folder, own = Path(data.get("folder", "")), Path(settings.DATA)
        if not folder.is_absolute() or not folder.is_dir():
            self.add_error("folder", gettext("There is no such folder on the server."))
        elif own.is_relative_to(folder.resolve()) or folder.resolve().is_relative_to(own):
            self.add_error("folder", gettext("This would open Stockpot's own data folder, with its keys."))

    def address(self) -> str:
        data = self.cleaned_data
        if data["kind"] == Connection.Kind.HTTP:
            return self.api_address()
        if data["kind"] == Connection.Kind.FOLDER:
            return str(Path(data["folder"]).resolve())
        user, password, database = (quote(data[part], safe="") for part in ("user", "password", "database"))
        host = f"[{data['host']}]" if ":" in data["host"] else data["host"]
        port = f":{data['port']}" if data["port"] else ""
        return f"{data['kind']}://{user}:{password}@{host}{port}/{database}"

    def save(self) -> Connection:
        """A connection with that name, which the user may edit, is replaced."""
        data = self.cleaned_data
        connection = self._replaced(data["name"]) or Connection(name=data["name"], owner=self.owner)
        action, was_shared = audit.Action.CHANGED if connection.pk else audit.Action.CREATED, connection.shared
        connection.kind, connection.address = data["kind"], self.address()
        if connection.owner == self.owner:
            connection.shared = data.get("shared", was_shared)
        connection.save()
        audit.record(self.owner, action, connection)
        if connection.shared != was_shared:
            audit.record(self.owner, audit.Action.UNSHARED if was_shared else audit.Action.SHARED, connection, "*")
        return connection


def check(connection: Connection, user: Any) -> None:
    """Raises `Invalid` or `RunFailed` with a message that gives nothing away."""
    if connection.kind == Connection.Kind.HTTP:
        api_connections.check(parse(connection.name, connection.address))
    elif connection.kind != Connection.Kind.FOLDER:
        _check_database(connection, user)
    elif not Path(connection.address).is_dir():
        raise invalid(message("There is no such folder on the server."))


def _check_database(connection: Connection, user: Any) -> None:
    """A refused host is named only to the owner and to those who can allow it."""
    try:
        databases.check_connection(guarded(connection.address, hosts.allowed()))
    except Invalid as error:
        is_told = connection.owner == user or hosts.may_allow(user)
        if error.problems[0].message == NOT_ALLOWED and is_told and (server := origin(connection.address)):
            raise addresses.Refused(server.host_and_port) from None
        raise
