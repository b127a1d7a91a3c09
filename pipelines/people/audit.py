"""The record of who changed, shared or ran what. It holds names, never data, settings or secrets."""

from datetime import timedelta
from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.signals import user_logged_in
from django.db.models import Model
from django.db.models.signals import post_save, pre_delete
from django.dispatch import receiver
from django.utils import timezone

from ..models import Pipeline, Revision, Run, Upload
from ..models.audit import AuditEntry
from ..models.tokens import Token

Action = AuditEntry.Action
_ONE_SITTING = timedelta(minutes=10)


def record(user: Any, action: str, subject: Model, detail: str = "") -> None:
    """`user` is a user, a user's id, or None for Stockpot itself."""
    if isinstance(user, int):
        user = get_user_model().objects.filter(pk=user).first()
    AuditEntry.objects.create(
        user=user,
        username=user.get_username() if user else "",
        action=action,
        kind=subject._meta.label_lower,
        subject_id=str(subject.pk),
        subject=str(subject)[:300],
        detail=detail[:500],
    )


def record_edit(pipeline: Pipeline) -> None:
    """A draft is saved at every keystroke, so one person's edits in a row make one entry."""
    entries = AuditEntry.objects.filter(kind=pipeline._meta.label_lower, subject_id=str(pipeline.pk))
    last = entries.values_list("user", "action", "subject", "time").first()
    this = (pipeline.actor_id, Action.CHANGED, pipeline.name)
    if not last or last[:3] != this or timezone.now() - last[3] > _ONE_SITTING:
        record(pipeline.actor_id, Action.CHANGED, pipeline)


def record_cancel(user: Any, run: Run) -> None:
    if run.is_active:
        record(user, Action.CANCELLED, run.revision.pipeline, f"#{run.pk}")


# These come about in several ways each, and the row itself says by whom.
@receiver(post_save, sender=Run)
def _ran(instance: Run, created: bool, raw: bool, **signal: Any) -> None:
    if created and not raw:
        record(instance.started_by, Action.RAN, instance.revision.pipeline, f"#{instance.pk}")


@receiver(post_save, sender=Revision)
def _applied(instance: Revision, created: bool, raw: bool, **signal: Any) -> None:
    if created and not raw:
        record(instance.author, Action.APPLIED, instance.pipeline, f"#{instance.number}")


@receiver(post_save, sender=Upload)
def _uploaded(instance: Upload, created: bool, raw: bool, **signal: Any) -> None:
    if created and not raw:
        record(instance.pipeline.actor_id, Action.UPLOADED, instance.pipeline, instance.name)


@receiver(post_save, sender=Token)
def _issued(instance: Token, created: bool, raw: bool, **signal: Any) -> None:
    if created and not raw:
        record(instance.user, Action.CREATED, instance)


@receiver(pre_delete, sender=Pipeline)
def _deleted(instance: Pipeline, **signal: Any) -> None:
    if instance.actor_id:  # the admin console records its own deletions
        record(instance.actor_id, Action.DELETED, instance)


@receiver(user_logged_in)
def _signed_in(user: Any, **signal: Any) -> None:
    record(user, Action.SIGNED_IN, user)
