"""Old runs expire, with their files."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Max
from django.utils import timezone

from ..models import Run

_AT_ONCE = 100  # so that no transaction keeps others waiting


def expire(now: datetime | None = None) -> int:
    """Each pipeline keeps its latest success, which holds its current results. Returns how many runs went."""
    if not settings.RETENTION_DAYS:
        return 0
    successes = Run.objects.filter(status=Run.Status.SUCCEEDED).order_by()
    latest = successes.values("revision__pipeline").annotate(latest=Max("pk")).values("latest")
    limit = (now or timezone.now()) - timedelta(days=settings.RETENTION_DAYS)
    old = Run.objects.filter(finished__lt=limit, followed_up=True).exclude(pk__in=latest)
    numbers = list(old.exclude(status__in=Run.ACTIVE).values_list("pk", flat=True))
    for start in range(0, len(numbers), _AT_ONCE):
        Run.objects.filter(pk__in=numbers[start : start + _AT_ONCE]).prefetch_related("revision__pipeline").delete()
    return len(numbers)
