from __future__ import annotations

from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from ..people.rights import Right
from .fields import DocumentField, user_field


class Pipeline(models.Model):
    """With its tables and transformations, the draft: saved as the user types, valid or not."""

    name = models.CharField(_("name"), max_length=200)
    owner = user_field(_("owner"), models.PROTECT)
    parameters = DocumentField(_("parameters"), default=dict, editable=False)
    version = models.PositiveIntegerField(_("version"), default=0, editable=False)  # tells a stale tab
    updated = models.DateTimeField(_("updated"), default=timezone.now, editable=False)

    # Set by `access.find`. Nobody acts through a pipeline that was loaded otherwise, so it reaches no connection.
    actor_id: int | None = None
    right: int = 0

    class Meta:
        ordering = ["-updated"]
        verbose_name, verbose_name_plural = _("pipeline"), _("pipelines")
        permissions = [("use_commands", "Can use command steps")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("pipeline", args=[self.pk])

    @property
    def may(self) -> dict[str, bool]:
        """For templates, which leave out what the user cannot do: `pipeline.may.edit`."""
        return {each.name.lower(): self.right >= each for each in Right}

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
    tests = DocumentField(_("tests"), null=True)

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
    author = user_field(_("author"), models.SET_NULL, null=True)
    created = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["pipeline", "number"], name="one_revision_per_number")]
        verbose_name, verbose_name_plural = _("revision"), _("revisions")

    def __str__(self) -> str:
        return gettext("%(pipeline)s, revision %(number)s") % {"pipeline": self.pipeline, "number": self.number}

    def get_absolute_url(self) -> str:
        return reverse("revision", args=[self.pipeline_id, self.number])
