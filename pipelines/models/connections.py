from __future__ import annotations

from typing import Any

from cryptography.fernet import InvalidToken
from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from transformers.rest.connections import parse

from .fields import cipher, user_field

_HOST_AND_PORT = r"\A([a-z0-9_.-]+|\[[0-9a-f:.]+\])(:[0-9]{1,5})?\Z"


class ConnectionQuerySet(models.QuerySet["Connection"]):
    def usable_by(self, user: Any) -> ConnectionQuerySet:
        from ..people.access import Right, permitted  # which imports the models

        return self.filter(pk__in=permitted(user, Connection, Right.RUN).values("pk"))

    def serving(self, type: object) -> ConnectionQuerySet:
        """Those that a source, step or target of this type can name."""
        if type == "database":
            return self.exclude(kind__in=[Connection.Kind.HTTP, Connection.Kind.FOLDER])
        return self.filter(kind=Connection.Kind.HTTP if type == "rest_api" else Connection.Kind.FOLDER)


class Connection(models.Model):
    class Kind(models.TextChoices):
        POSTGRESQL = "postgresql", "PostgreSQL"
        MYSQL = "mysql", _("MySQL or MariaDB")
        HTTP = "http", _("REST API")
        FOLDER = "folder", _("Folder on the server")

    name = models.SlugField(_("name"), unique=True)
    kind = models.CharField(_("kind"), max_length=20, choices=Kind)
    owner = user_field(_("owner"), models.PROTECT)
    shared = models.BooleanField(_("everyone may use it"), default=False)
    encrypted_address = models.TextField(editable=False)

    objects = ConnectionQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        verbose_name, verbose_name_plural = _("connection"), _("connections")

    def __str__(self) -> str:
        return self.name

    @property
    def origin(self) -> str:
        """For an API, the one server that its credentials go to."""
        try:
            return str(parse(self.name, self.address).origin) if self.kind == self.Kind.HTTP else ""
        except InvalidToken:
            return ""

    @property
    def address(self) -> str:
        return cipher().decrypt(self.encrypted_address).decode()

    @address.setter
    def address(self, address: str) -> None:
        self.encrypted_address = cipher().encrypt(address.encode()).decode()


class Host(models.Model):
    """A host at an address that is not public. Pipelines may call it once an administrator has allowed that."""

    name = models.CharField(
        _("host"),
        max_length=270,
        unique=True,
        validators=[
            RegexValidator(_HOST_AND_PORT, _("Enter a host in lower case, such as intranet or 10.0.0.7:8080."))
        ],
        help_text=_("With a port, only that port. Without one, all of its ports."),
    )
    allowed = models.BooleanField(_("allowed"), default=True)  # otherwise it has only been asked for
    user = user_field(_("allowed or asked for by"), models.SET_NULL, null=True, editable=False)
    updated = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        ordering = ["allowed", "name"]
        verbose_name, verbose_name_plural = _("private host"), _("private hosts")

    def __str__(self) -> str:
        return self.name
