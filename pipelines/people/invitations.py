"""Making accounts by a link that works once."""

import secrets
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from ..models.accounts import Invitation
from ..models.tokens import digest_of
from . import audit

DAYS = 7


def issue(invitation: Invitation, by: Any) -> str:
    """Saves it and returns the secret for its link, which is not stored."""
    secret = secrets.token_urlsafe(32)
    invitation.invited_by, invitation.digest = by, digest_of(secret)
    invitation.expires = timezone.now() + timedelta(days=DAYS)
    invitation.save()
    return secret


def presented(secret: str) -> Invitation | None:
    valid = Invitation.objects.filter(expires__gt=timezone.now(), invited_by__is_active=True)
    return valid.filter(digest=digest_of(secret)).first()


@transaction.atomic
def accept(invitation: Invitation, user: Any) -> bool:
    """Saves the new user, unless someone else has just used the invitation."""
    groups = list(invitation.groups.all())
    if not Invitation.objects.filter(pk=invitation.pk).delete()[1].get(Invitation._meta.label):
        return False
    user.email = invitation.email
    user.save()
    user.groups.set(groups)
    audit.record(user, audit.Action.JOINED, user, f"{invitation.name} ({invitation.invited_by})")
    return True
