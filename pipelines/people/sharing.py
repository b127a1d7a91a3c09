"""Giving rights and taking them away. Callers have checked that `by` owns the thing."""

from typing import Any

from django.contrib.auth.models import Group
from django.db import transaction
from django.utils.translation import gettext as _

from ..models.shares import FIELD_FOR, Share
from ..refusals import Refused
from . import audit
from .rights import Right


@transaction.atomic
def share(by: Any, thing: Any, holder: Any, right: Right) -> Share:
    """`holder` is a user or a group. A right that they hold already is replaced."""
    if holder == thing.owner:
        raise Refused(_("The owner has every right already."))
    kind = "group" if isinstance(holder, Group) else "user"
    between = {FIELD_FOR[type(thing)]: thing, kind: holder}
    given, _is_new = Share.objects.update_or_create(**between, defaults={"right": right})
    audit.record(by, audit.Action.SHARED, thing, f"{kind} {holder}: {right.name.lower()}")
    return given


@transaction.atomic
def unshare(by: Any, given: Share) -> None:
    record_end(by, given)
    given.delete()


def record_end(by: Any, given: Share) -> None:
    audit.record(by, audit.Action.UNSHARED, given.thing, f"{'user' if given.user_id else 'group'} {given}")
