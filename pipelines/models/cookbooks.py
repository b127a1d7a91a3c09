from django.db import models
from django.utils.translation import gettext_lazy as _

from .fields import DocumentField, user_field
from .pipelines import Pipeline


class SavedCookbook(models.Model):
    """A cookbook step's settings, to be copied into other pipelines."""

    owner = user_field(_("owner"), models.CASCADE)
    name = models.CharField(_("name"), max_length=200)
    settings = DocumentField(_("settings"))
    updated = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_cookbook_per_name")]
        verbose_name, verbose_name_plural = _("saved cookbook"), _("saved cookbooks")

    def __str__(self) -> str:
        return self.name


class TargetSamples(models.Model):
    """Values that target columns held where they were taken from. They serve suggestions, and are never exported."""

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="+", verbose_name=_("pipeline"))
    user = user_field(_("user"), models.CASCADE, null=True)  # others may lack the connection that they came through
    values = DocumentField(_("values"), default=dict)  # by column name

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pipeline", "user"], name="one_sample_per_user")]
        verbose_name = verbose_name_plural = _("target samples")

    def __str__(self) -> str:
        return str(self.pipeline)
