"""Refusing to sign a name in after repeated failures."""

from datetime import timedelta
from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.backends import ModelBackend
from django.core.exceptions import ValidationError
from django.db.models import F, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from ..models.accounts import SignInAttempts
from . import audit

ATTEMPTS = 5
MINUTES = 15


class LockingBackend(ModelBackend):
    def authenticate(
        self, request: HttpRequest | None, username: str | None = None, password: str | None = None, **more: Any
    ) -> Any:
        if username is None or password is None:
            return None
        if not _take_attempt(username):
            # Raised here, it shows in Stockpot's sign-in form and in the console's alike.
            text = _("Too many failed attempts. Try again in %(minutes)s minutes, or ask an administrator.")
            raise ValidationError(text % {"minutes": MINUTES})
        if user := super().authenticate(request, username, password, **more):
            unlock(username)
        elif is_locked(username) and (locked := get_user_model().objects.filter(username=username).first()):
            audit.record(None, audit.Action.LOCKED, locked)
        return user


def _digest(username: str) -> str:
    return salted_hmac(__name__, username.encode(errors="replace"), algorithm="sha256").hexdigest()


def _expired() -> QuerySet[SignInAttempts]:
    return SignInAttempts.objects.filter(last__lt=timezone.now() - timedelta(minutes=MINUTES))


def _take_attempt(username: str) -> bool:
    """Counted before the password is checked, so that attempts made at once get no more than their share."""
    _expired().delete()
    SignInAttempts.objects.get_or_create(digest=_digest(username))
    left = SignInAttempts.objects.filter(digest=_digest(username), count__lt=ATTEMPTS)
    return bool(left.update(count=F("count") + 1, last=timezone.now()))


def _locks() -> QuerySet[SignInAttempts]:
    return SignInAttempts.objects.filter(count__gte=ATTEMPTS).exclude(pk__in=_expired())


def is_locked(username: str) -> bool:
    return _locks().filter(digest=_digest(username)).exists()


def locked_names() -> list[str]:
    digests = set(_locks().values_list("digest", flat=True))
    names = get_user_model().objects.values_list("username", flat=True) if digests else []
    return [name for name in names if _digest(name) in digests]


def unlock(username: str) -> None:
    SignInAttempts.objects.filter(digest=_digest(username)).delete()
