from typing import Any

from django.contrib.auth.models import Group
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from ..people.rights import Right
from .connections import Connection
from .cookbooks import SavedCookbook
from .fields import user_field
from .pipelines import Pipeline

FIELD_FOR: dict[type[models.Model], str] = {Pipeline: "pipeline", SavedCookbook: "cookbook", Connection: "connection"}
_HOLDERS = ("user", "group")


def _exactly_one(*names: str) -> Q:
    return Q(*(Q(**{f"{name}__isnull": name != given for name in names}) for given in names), _connector=Q.OR)


class Share(models.Model):
    """Gives one user or one group a right to one pipeline, saved cookbook or connection."""

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, null=True, related_name="shares")
    cookbook = models.ForeignKey(SavedCookbook, models.CASCADE, null=True, related_name="shares")
    connection = models.ForeignKey(Connection, models.CASCADE, null=True, related_name="shares")
    user = user_field(_("user"), models.CASCADE, null=True)
    group = models.ForeignKey(Group, models.CASCADE, null=True, related_name="+", verbose_name=_("group"))
    right = models.PositiveSmallIntegerField(_("right"), choices=Right.choices[:-1])

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.CheckConstraint(condition=_exactly_one(*FIELD_FOR.values()), name="share_of_one_thing"),
            models.CheckConstraint(condition=_exactly_one(*_HOLDERS), name="share_with_one_holder"),
            *(
                models.UniqueConstraint(fields=[thing, holder], name=f"one_share_per_{thing}_and_{holder}")
                for thing in FIELD_FOR.values()
                for holder in _HOLDERS
            ),
        ]
        verbose_name, verbose_name_plural = _("share"), _("shares")

    def __str__(self) -> str:
        return str(self.user or self.group)

    @property
    def thing(self) -> Any:
        return self.pipeline or self.cookbook or self.connection
