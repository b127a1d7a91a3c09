"""Showing things in an account's language and time zone."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django.conf import settings
from django.utils import timezone, translation

from ..models.preferences import Preferences


@cache
def time_zones() -> frozenset[str]:
    return frozenset({"UTC", *(name for name in available_timezones() if "/" in name and "Etc/" not in name)})


def of(user: Any) -> Preferences:
    found = Preferences.objects.filter(pk=user.pk).first() if user and user.pk else None
    return found or Preferences(pk=user and user.pk)


@contextmanager
def applied(user: Any) -> Iterator[None]:
    """A choice that this installation no longer offers counts as none."""
    chosen = of(user)
    language = chosen.language if chosen.language in dict(settings.LANGUAGES) else translation.get_language()
    zone = chosen.time_zone if chosen.time_zone != "UTC" and chosen.time_zone in time_zones() else None
    with translation.override(language), timezone.override(zone):
        yield
