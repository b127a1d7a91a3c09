from __future__ import annotations

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from .fields import user_field

_USE_NOTED_EVERY = timedelta(minutes=1)  # so that reading through the API does not write each time


def digest_of(secret: str) -> str:
    """A secret has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Token(models.Model):
    """Lets a program act as its user. Deleting it revokes it."""

    user = user_field(_("user"), models.CASCADE)
    name = models.CharField(_("name"), max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created = models.DateTimeField(_("created"), auto_now_add=True)
    used = models.DateTimeField(_("last used"), null=True, editable=False)

    class Meta:
        ordering = ["-pk"]
        verbose_name, verbose_name_plural = _("API token"), _("API tokens")

    def __str__(self) -> str:
        return self.name

    @classmethod
    def issue(cls, user: Any, name: str) -> str:
        """Returns the secret, which is not stored."""
        secret = "stockpot_" + secrets.token_urlsafe(32)
        cls.objects.create(user=user, name=name, digest=digest_of(secret))
        return secret

    @classmethod
    def presented(cls, secret: str) -> Token | None:
        token = cls.objects.select_related("user").filter(digest=digest_of(secret), user__is_active=True).first()
        if token and (not token.used or timezone.now() - token.used > _USE_NOTED_EVERY):
            cls.objects.filter(pk=token.pk).update(used=timezone.now())
        return token
