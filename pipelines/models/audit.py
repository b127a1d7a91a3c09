from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from .fields import user_field


class AuditEntry(models.Model):
    """Names are copied, so that an entry outlives its user and its subject."""

    class Action(models.TextChoices):
        CREATED = "created", _("Created")
        CHANGED = "changed", _("Changed")
        DELETED = "deleted", _("Deleted")
        UPLOADED = "uploaded", _("Uploaded to")
        APPLIED = "applied", _("Applied")
        SHARED = "shared", _("Shared")
        UNSHARED = "unshared", _("Stopped sharing")
        RAN = "ran", _("Ran")
        CANCELLED = "cancelled", _("Cancelled a run of")
        RETRIED = "retried", _("Retried a run of")
        PAUSED = "paused", _("Paused")
        INVITED = "invited", _("Invited")
        JOINED = "joined", _("Joined")
        SIGNED_IN = "signed_in", _("Signed in")
        LOCKED = "locked", _("Locked out")
        UNLOCKED = "unlocked", _("Unlocked")
        RESET_LINK = "reset_link", _("Made a reset link for")
        PASSWORD = "password", _("Set the password of")

    time = models.DateTimeField(_("time"), default=timezone.now, db_index=True)
    user = user_field(_("user"), models.SET_NULL, null=True)
    username = models.CharField(_("user"), max_length=150, blank=True)
    action = models.CharField(_("action"), max_length=30, choices=Action)
    kind = models.CharField(_("kind"), max_length=100)  # a model's label
    subject_id = models.CharField(_("number"), max_length=40)
    subject = models.CharField(_("subject"), max_length=300)
    detail = models.CharField(_("detail"), max_length=500, blank=True)

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["kind", "subject_id"])]
        default_permissions = ["view"]
        verbose_name, verbose_name_plural = _("audit entry"), _("audit entries")

    def __str__(self) -> str:
        return f"{self.username} · {self.get_action_display()} · {self.subject}"
