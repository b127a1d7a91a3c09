"""Where the web keeps how far each incremental source has been read."""

import time
from collections.abc import Callable
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from transformers.databases.watermark import Store
from transformers.planning.parameters import Value
from transformers.problems import Cancelled

from ..models import Run
from ..models.triggers import Watermark
from ..people import audit
from ..refusals import Refused


class RunWatermarks(Store):
    def __init__(self, run: Run) -> None:
        self._run = run
        self._all = Watermark.objects.filter(pipeline=run.revision.pipeline_id)
        self.reached: dict[str, Value] = {}

    def take(self, key: str, label: str, cancelled: Callable[[], bool]) -> Value:
        """Waits for any other run of the pipeline that has taken one, since both would load the same rows."""
        mark, _new = self._all.get_or_create(pipeline=self._run.revision.pipeline, key=key, defaults={"label": label})
        while not self._hold():
            if cancelled():
                raise Cancelled
            time.sleep(0.2)
        mark.refresh_from_db()
        value: Value = mark.value
        return value

    def _hold(self) -> bool:
        """The pipeline's oldest watermark is the lock for all, so that two runs cannot wait for each other."""
        number, holder = self._all.values_list("pk", "holder")[0]
        if holder and holder != self._run.pk:
            from .publications import settle  # which imports this module

            settle(holder)  # here, since this may be the only worker left
            if _holding().filter(pk=holder).exists():
                return False
        return bool(self._all.filter(pk=number, holder=holder).update(holder=self._run))

    def reach(self, key: str, value: Value) -> None:
        self.reached[key] = value


def _holding() -> QuerySet[Run]:
    """The runs that may yet move the watermarks that they have taken."""
    return Run.objects.filter(Q(status=Run.Status.RUNNING) | Q(attempts__publication__isnull=False))


def reset(watermark: Watermark, user: Any) -> None:
    if watermark.pipeline.watermarks.filter(holder__in=_holding()).exists():
        raise Refused(_("A run is using the watermark. Reset it once that has ended."))
    Watermark.objects.filter(pk=watermark.pk).update(value=None, moved=None)
    audit.record(user, audit.Action.DELETED, watermark, watermark.pipeline.name)
