from pathlib import Path

from django.db import models
from django.utils.translation import gettext_lazy as _

from .pipelines import Pipeline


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


class Bundle(Upload):
    """The programs that command steps run, which the admin console lists apart."""

    class Meta:
        proxy = True
        verbose_name, verbose_name_plural = _("bundle"), _("bundles")
