from django.contrib.auth.models import Group
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from .fields import user_field


class Invitation(models.Model):
    """Lets whoever has its link make one account. Using it or withdrawing it deletes it."""

    name = models.CharField(_("for whom"), max_length=150, help_text=_("A reminder. They choose their own user name."))
    email = models.EmailField(_("e-mail address"), blank=True, help_text=_("Where a password reset would be sent."))
    groups = models.ManyToManyField(Group, blank=True, related_name="+", verbose_name=_("groups"))
    invited_by = user_field(_("invited by"), models.CASCADE, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    expires = models.DateTimeField(_("expires"), editable=False)

    class Meta:
        ordering = ["-pk"]
        verbose_name, verbose_name_plural = _("invitation"), _("invitations")

    def __str__(self) -> str:
        return self.name


class SignInAttempts(models.Model):
    """Attempts since the last good one. Names without an account count too, so a lockout tells nothing about them."""

    digest = models.CharField(max_length=64, primary_key=True)  # of the name, which may be a mistyped password
    count = models.PositiveIntegerField(default=0)
    last = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.digest
