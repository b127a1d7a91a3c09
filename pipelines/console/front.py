"""What the console's front page says about the installation's health."""

import os
import shutil
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.db.models import Count, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from ..models import Run
from ..models.workers import Worker
from ..running import runs

_LISTED = 8
_SIZES_KEPT_SECONDS = 60
_LOW_SPACE = 0.1


def health(user: Any) -> dict[str, Any]:
    """Each part is shown only to those who may view its rows."""
    found = {"disk": _disk()}
    if user.has_perm("pipelines.view_worker"):
        alive = set(Worker.objects.alive().values_list("pk", flat=True))
        found["workers"] = {"alive": len(alive), "all": [(each, each.pk in alive) for each in Worker.objects.all()]}
    if user.has_perm("pipelines.view_run") or user.has_perm("pipelines.change_run"):
        found["runs"] = _runs()
    return found


def _runs() -> dict[str, Any]:
    queued, running, failed = (Q(status=each) for each in (Run.Status.QUEUED, Run.Status.RUNNING, Run.Status.FAILED))
    listed = Run.objects.select_related("revision__pipeline", "started_by").defer("log", "report", "revision__document")
    counts = Run.objects.filter(queued | running | failed).aggregate(
        queued=Count("pk", filter=queued),
        running=Count("pk", filter=running),
        failed=Count("pk", filter=failed & Q(finished__gte=timezone.now() - timedelta(days=1))),
    )
    return counts | {
        "queue": listed.filter(queued | running).order_by("pk")[:_LISTED],
        "failures": [(run, runs.errors_of(run)[:1]) for run in listed.filter(failed)[:_LISTED]],
    }


def _disk() -> dict[str, Any]:
    data = Path(settings.DATA)
    data.mkdir(parents=True, exist_ok=True)
    total, _used, free = shutil.disk_usage(data)
    sizes = cache.get_or_set(f"disk/{hash(data)}", lambda: _sizes(data), _SIZES_KEPT_SECONDS) or Counter()
    labels = {"uploads": _("Uploads"), "runs": _("Results"), "copies": _("Cached copies"), "": _("Everything else")}
    parts = [(label, sizes[part]) for part, label in labels.items()]
    return {"total": total, "free": free, "used": total - free, "is_low": free < total * _LOW_SPACE, "parts": parts}


def _sizes(data: Path) -> Counter[str]:
    sizes, seen = Counter[str](), set()
    for folder, _folders, names in os.walk(data):
        path = Path(folder).relative_to(data).parts
        part = path[2] if path[:1] == ("pipelines",) and path[2:3] in [("uploads",), ("runs",), ("copies",)] else ""
        for name in names:
            with suppress(OSError):  # runs remove files meanwhile
                status = Path(folder, name).lstat()
                if status.st_ino not in seen:  # pipelines share uploads by hard links
                    seen.add(status.st_ino)
                    sizes[part] += status.st_size
    return sizes
