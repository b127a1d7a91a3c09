from __future__ import annotations

from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from ..fields import cipher, user_field


class ConnectionQuerySet(models.QuerySet["Connection"]):
    def usable_by(self, user: Any) -> ConnectionQuerySet:
        return self.filter(models.Q(owner=user) | models.Q(shared=True))


class Connection(models.Model):
    class Kind(models.TextChoices):
        POSTGRESQL = "postgresql", "PostgreSQL"
        MYSQL = "mysql", _("MySQL or MariaDB")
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
    def address(self) -> str:
        return cipher().decrypt(self.encrypted_address).decode()

    @address.setter
    def address(self, address: str) -> None:
        self.encrypted_address = cipher().encrypt(address.encode()).decode()
