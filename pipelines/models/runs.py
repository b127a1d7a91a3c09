from datetime import timedelta
from pathlib import Path

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from .fields import DocumentField, user_field
from .pipelines import Revision


class Run(models.Model):
    ANSWERS = ".answers"

    class Status(models.TextChoices):
        QUEUED = "queued", _("Queued")
        RUNNING = "running", _("Running")
        SUCCEEDED = "succeeded", _("Succeeded")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    ACTIVE = (Status.QUEUED, Status.RUNNING)

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="runs", verbose_name=_("revision"))
    started_by = user_field(_("started by"), models.SET_NULL, null=True)
    retry_of = models.OneToOneField("self", models.SET_NULL, null=True, related_name="+", verbose_name=_("retry of"))
    parameters = DocumentField(_("parameters"), default=dict)  # texts by name, in place of the revision's defaults
    cause = models.CharField(_("cause"), max_length=10, blank=True)  # the trigger's kind, which outlasts it
    trigger = models.ForeignKey("Trigger", models.SET_NULL, null=True, related_name="runs", verbose_name=_("trigger"))
    followed_up = models.BooleanField(default=False, db_index=True, editable=False)  # by `endings.after_run`
    written = models.BigIntegerField(_("rows written"), null=True)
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
    def kept_answers(self) -> Path:
        """What APIs have answered so far. A retry takes the folder over."""
        return self.folder / self.ANSWERS

    @property
    def can_be_retried(self) -> bool:
        return self.status in (self.Status.FAILED, self.Status.CANCELLED)

    @property
    def is_active(self) -> bool:
        return self.status in self.ACTIVE

    @property
    def duration(self) -> timedelta | None:
        return (self.finished or timezone.now()) - self.started if self.started else None
