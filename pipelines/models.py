from __future__ import annotations

from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from .fields import DocumentField, cipher


def _user(label: Any, on_delete: Any, **more: Any) -> Any:
    return models.ForeignKey(settings.AUTH_USER_MODEL, on_delete, verbose_name=label, related_name="+", **more)


class PipelineQuerySet(models.QuerySet["Pipeline"]):
    def visible_to(self, user: Any) -> PipelineQuerySet:
        """Every lookup on a user's behalf starts here."""
        return self.filter(owner=user)


class Pipeline(models.Model):
    """With its tables and transformations, the draft: saved as the user types, valid or not."""

    name = models.CharField(_("name"), max_length=200)
    owner = _user(_("owner"), models.PROTECT)
    parameters = DocumentField(_("parameters"), default=dict, editable=False)
    version = models.PositiveIntegerField(_("version"), default=0, editable=False)  # tells a stale tab
    updated = models.DateTimeField(_("updated"), default=timezone.now, editable=False)

    objects = PipelineQuerySet.as_manager()

    class Meta:
        ordering = ["-updated"]
        verbose_name, verbose_name_plural = _("pipeline"), _("pipelines")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("pipeline", args=[self.pk])

    @property
    def folder(self) -> Path:
        """Holds its uploads, their columnar copies and its runs' results."""
        return Path(settings.DATA) / "pipelines" / str(self.pk)


class Table(models.Model):
    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="tables", verbose_name=_("pipeline"))
    position = models.PositiveIntegerField(_("position"))
    name = models.CharField(_("name"), max_length=200)
    source = DocumentField(_("source"), null=True)
    target = DocumentField(_("target"), null=True)
    rejects = DocumentField(_("rejects"), null=True)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["pipeline", "position"], name="one_table_per_position")]
        verbose_name, verbose_name_plural = _("table"), _("tables")

    def __str__(self) -> str:
        return self.name


class Transformation(models.Model):
    table = models.ForeignKey(Table, models.CASCADE, related_name="transformations", verbose_name=_("table"))
    position = models.PositiveIntegerField(_("position"))
    settings = DocumentField(_("settings"))  # the step as the pipeline file has it

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["table", "position"], name="one_step_per_position")]
        verbose_name, verbose_name_plural = _("transformation"), _("transformations")

    def __str__(self) -> str:
        return str(self.settings.get("name") or self.settings.get("type", ""))


class Snapshot(models.Model):
    """A draft that undo, or if `undone` redo, goes back to."""

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="snapshots")
    document = DocumentField()
    burst = models.CharField(max_length=100, blank=True)  # edits that share it are undone as one
    undone = models.BooleanField(default=False)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"{self.pipeline} ({self.pk})"


class Revision(models.Model):
    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="revisions", verbose_name=_("pipeline"))
    number = models.PositiveIntegerField(_("number"))
    document = DocumentField(_("pipeline file"))
    author = _user(_("author"), models.SET_NULL, null=True)
    created = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["pipeline", "number"], name="one_revision_per_number")]
        verbose_name, verbose_name_plural = _("revision"), _("revisions")

    def __str__(self) -> str:
        return gettext("%(pipeline)s, revision %(number)s") % {"pipeline": self.pipeline, "number": self.number}

    def get_absolute_url(self) -> str:
        return reverse("revision", args=[self.pipeline_id, self.number])


class Run(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued", _("Queued")
        RUNNING = "running", _("Running")
        SUCCEEDED = "succeeded", _("Succeeded")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="runs", verbose_name=_("revision"))
    started_by = _user(_("started by"), models.SET_NULL, null=True)
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    cancelling = models.BooleanField(_("being cancelled"), default=False)
    progress = models.FloatField(_("progress"), default=0)
    # Messages in these three are kept as template and values, for each reader's language.
    log = DocumentField(_("log"), default=list)
    errors = DocumentField(_("errors"), default=list)
    report = DocumentField(_("report"), default=list)
    created = models.DateTimeField(_("created"), auto_now_add=True)
    started = models.DateTimeField(_("started"), null=True)
    finished = models.DateTimeField(_("finished"), null=True)

    class Meta:
        ordering = ["-pk"]
        verbose_name, verbose_name_plural = _("run"), _("runs")

    def __str__(self) -> str:
        return gettext("Run %(number)s") % {"number": self.pk}

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.revision.pipeline_id, self.pk])

    @property
    def folder(self) -> Path:
        return self.revision.pipeline.folder / "runs" / str(self.pk)

    @property
    def is_active(self) -> bool:
        return self.status in (self.Status.QUEUED, self.Status.RUNNING)

    @property
    def duration(self) -> timedelta | None:
        return (self.finished or timezone.now()) - self.started if self.started else None


class Upload(models.Model):
    """A file that never changes, so that a revision keeps meaning the same data."""

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="uploads", verbose_name=_("pipeline"))
    name = models.CharField(_("name"), max_length=255)
    size = models.PositiveBigIntegerField(_("size"))
    created = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["pipeline", "name"], name="one_upload_per_name")]
        verbose_name, verbose_name_plural = _("upload"), _("uploads")

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> Path:
        return self.pipeline.folder / "uploads" / self.name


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
    owner = _user(_("owner"), models.PROTECT)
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
