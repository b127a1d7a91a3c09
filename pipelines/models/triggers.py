"""What starts a pipeline when nobody clicks, who hears of its failures, and how far it has read."""

from __future__ import annotations

from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from .fields import DocumentField, cipher, user_field
from .pipelines import Pipeline
from .runs import Run


class Trigger(models.Model):
    """Runs its pipeline's latest revision as `user`."""

    class Kind(models.TextChoices):
        SCHEDULE = "schedule", _("Schedule")
        PIPELINE = "pipeline", _("After a pipeline")
        WEBHOOK = "webhook", _("Webhook")

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="triggers", verbose_name=_("pipeline"))
    kind = models.CharField(_("kind"), max_length=10, choices=Kind)
    user = user_field(_("runs as"), models.CASCADE)
    enabled = models.BooleanField(_("enabled"), default=True)
    parameters = DocumentField(_("parameters"), default=dict)
    takes_parameters = models.BooleanField(_("the caller may set parameters"), default=False)
    cron = models.CharField(_("cron expression"), max_length=200, blank=True)
    zone = models.CharField(_("time zone"), max_length=64, blank=True)
    due = models.DateTimeField(_("next time"), null=True, db_index=True)
    upstream = models.ForeignKey(Pipeline, models.CASCADE, null=True, related_name="+", verbose_name=_("after"))
    digest = models.CharField(max_length=64, blank=True, editable=False)  # of a webhook's secret
    remark = DocumentField(_("remark"), null=True)  # why it started no run the last time, as a message
    created = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        verbose_name, verbose_name_plural = _("schedule or trigger"), _("schedules and triggers")

    def __str__(self) -> str:
        return f"{self.pipeline}: {self.get_kind_display()} {self.cron}".strip()

    def get_absolute_url(self) -> str:
        return reverse("automation", args=[self.pipeline_id])


class Recipient(models.Model):
    """Is told of each failed run, as long as `user` may see the pipeline."""

    class Kind(models.TextChoices):
        EMAIL = "email", _("E-mail")
        WEBHOOK = "webhook", _("Webhook")

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="recipients", verbose_name=_("pipeline"))
    kind = models.CharField(_("kind"), max_length=10, choices=Kind)
    user = user_field(_("added by"), models.CASCADE)
    label = models.CharField(_("recipient"), max_length=320)  # a webhook's URL is a secret, so only its origin
    encrypted_address = models.TextField(editable=False)
    language = models.CharField(_("language"), max_length=20)
    remark = DocumentField(_("remark"), null=True)  # why the last notice did not arrive, as a message
    created = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        verbose_name, verbose_name_plural = _("recipient of failure notices"), _("recipients of failure notices")

    def __str__(self) -> str:
        return self.label

    @property
    def address(self) -> str:
        return cipher().decrypt(self.encrypted_address).decode()

    @address.setter
    def address(self, address: str) -> None:
        self.encrypted_address = cipher().encrypt(address.encode()).decode()


class Notice(models.Model):
    """One that is still to be sent."""

    recipient = models.ForeignKey(Recipient, models.CASCADE, related_name="+")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    attempts = models.PositiveSmallIntegerField(default=0)
    due = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"{self.run} → {self.recipient}"


class Watermark(models.Model):
    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="watermarks", verbose_name=_("pipeline"))
    key = models.CharField(max_length=64, editable=False)
    label = models.TextField(_("source"))
    value = DocumentField(_("value"), null=True)
    moved = models.DateTimeField(_("moved"), null=True)
    holder = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")  # the last run that read from it

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["pipeline", "key"], name="one_watermark_per_source")]
        verbose_name, verbose_name_plural = _("watermark"), _("watermarks")

    def __str__(self) -> str:
        return self.label
