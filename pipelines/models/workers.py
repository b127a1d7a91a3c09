from __future__ import annotations

from datetime import timedelta

from django.conf import settings
from django.db import models
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from .fields import DocumentField
from .runs import Run


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> WorkerQuerySet:
        """By the database's clock, since those of the machines may differ."""
        return self.filter(seen__gte=Now() - timedelta(seconds=settings.WORKER_SILENCE_SECONDS))

    def slots(self) -> int:
        return sum(self.alive().values_list("concurrency", flat=True))


class Worker(models.Model):
    """One `stockpot worker`, or the one inside `stockpot serve`. The row goes when it is stopped."""

    name = models.CharField(_("name"), max_length=300)
    concurrency = models.PositiveIntegerField(_("runs at once"), default=1)
    busy = models.PositiveIntegerField(_("busy"), default=0)
    started = models.DateTimeField(_("started"), default=timezone.now)
    seen = models.DateTimeField(_("last seen"), default=timezone.now)

    objects = WorkerQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        verbose_name, verbose_name_plural = _("worker"), _("workers")

    def __str__(self) -> str:
        return self.name

    @property
    def is_alive(self) -> bool:
        return timezone.now() - self.seen <= timedelta(seconds=settings.WORKER_SILENCE_SECONDS)


class Slice(models.Model):
    """Some rows of a run that any worker may put through a row-wise step. It lasts until the run has the result."""

    FOLDER = ".slices"  # in the run's

    class Status(models.TextChoices):
        WAITING = "waiting"
        TAKEN = "taken"
        DONE = "done"
        FAILED = "failed"

    run = models.ForeignKey(Run, models.CASCADE, related_name="slices")
    name = models.CharField(max_length=100)  # of its files
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    error = DocumentField(null=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name


class Attempt(models.Model):
    """A process's hold on a run, or on one of its slices. Only whoever closes it may say how the work ended."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="attempts")
    slice = models.ForeignKey(Slice, models.CASCADE, null=True, related_name="attempts")
    worker = models.ForeignKey(Worker, models.DO_NOTHING, null=True, db_constraint=False, related_name="attempts")
    process = models.PositiveIntegerField()
    is_open = models.BooleanField(default=True, db_index=True)
    repeatable = models.BooleanField(default=True)  # until something may have changed outside the run's folder
    publication = DocumentField(null=True)  # from just before targets change until it is known whether they did

    def __str__(self) -> str:
        return str(self.pk)

    def held(self) -> models.QuerySet[Attempt]:
        return Attempt.objects.filter(pk=self.pk, is_open=True)

    def close(self) -> bool:
        return bool(self.held().update(is_open=False))
