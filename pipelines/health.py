"""`/health/`, for load balancers and monitors. It needs no account, so it tells only which part fails."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from celery import current_app
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from .models.workers import Worker


def _database() -> bool:
    Worker.objects.exists()
    return True


def _broker() -> bool:
    with current_app.connection_for_write() as broker:
        return bool(broker.ensure_connection(max_retries=0))


def _data_folder() -> bool:
    Path(settings.DATA).mkdir(exist_ok=True)
    with tempfile.TemporaryFile(dir=settings.DATA, buffering=0) as file:
        return bool(file.write(b"healthy"))


def _passes(check: Callable[[], bool]) -> bool:
    try:
        return check()
    except Exception:  # each driver has errors of its own, and any of them is the answer
        return False


@login_not_required
@never_cache
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    """Editing goes on without broker and workers, so their absence does not take the web server out of service."""
    checks = {"database": _database, "data_folder": _data_folder, "broker": _broker}
    found = {name: _passes(check) for name, check in checks.items()}
    found["workers"] = found["database"] and _passes(Worker.objects.alive().exists)
    is_up = found["database"] and found["data_folder"]
    status = "ok" if all(found.values()) else "degraded" if is_up else "down"
    return JsonResponse({"status": status, **found}, status=200 if is_up else 503)
