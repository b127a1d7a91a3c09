"""Who may view, run or edit a pipeline, saved cookbook or connection.

`permitted` alone decides, for pages, fragments, downloads, the API and runs. Uploads, revisions, runs and their files
go with their pipeline. Being an administrator gives no right here.
"""

from functools import lru_cache
from typing import Any, TypeVar

from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.core.exceptions import PermissionDenied
from django.db.models import Case, Exists, IntegerField, Model, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, Greatest
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _

from ..models import Connection, Pipeline
from ..models.shares import FIELD_FOR, Share
from .rights import Right

__all__ = ["Right", "find", "may", "permitted", "require"]

M = TypeVar("M", bound=Model)
_LACKING = {
    Right.RUN: _("“%(name)s” is shared with you only to view. Ask %(owner)s for more."),
    Right.EDIT: _("You may not change “%(name)s”. Ask %(owner)s for the right to edit it."),
    Right.OWN: _("Only its owner, %(owner)s, can share or delete “%(name)s”."),
}


def permitted(user: Any, model: type[M], right: Right = Right.VIEW) -> QuerySet[M]:
    """Those to which a user, or a user's id, has that right. Each has the highest one held as `right`.

    No answer is remembered, so a right that is taken away is gone at once.
    """
    found: QuerySet[M] = _query(getattr(user, "pk", user) or 0, model, right).all()
    return found


@lru_cache(maxsize=512)
def _query(user_id: int, model: type[Model], right: Right) -> QuerySet[Any]:
    """Only ever copied, never evaluated. Building it would take a tenth of a keystroke's time."""
    holder = Q(user=user_id) | Q(group__in=Group.objects.filter(user=user_id))
    shared = Share.objects.filter(holder, **{FIELD_FOR[model]: OuterRef("pk")}).order_by("-right").values("right")
    given: Any = Coalesce(Subquery(shared[:1]), 0, output_field=IntegerField())
    if model is Connection:
        given = Greatest(given, Case(When(shared=True, then=Right.RUN.value), default=0))
    held = Case(When(owner=user_id, then=Value(Right.OWN.value)), default=given, output_field=IntegerField())
    is_active = Exists(get_user_model().objects.filter(pk=user_id, is_active=True))
    query: QuerySet[Any] = model._default_manager.annotate(right=held).filter(is_active, right__gte=right)
    return query


def may(user: Any, thing: Model, right: Right) -> bool:
    return permitted(user, type(thing), right).filter(pk=thing.pk).exists()


def find(user: Any, model: type[M], right: Right, **lookup: Any) -> M:
    """What the user may not even view does not exist (404). Too low a right is `PermissionDenied` (403).

    A pipeline comes back acting as this user: with their connections and their permission for commands.
    """
    thing = get_object_or_404(permitted(user, model), **lookup)
    require(thing, right)
    if isinstance(thing, Pipeline):
        thing.actor_id = getattr(user, "pk", user)
    return thing


def require(thing: Any, right: Right) -> None:
    """For what `permitted` or `find` gave."""
    if thing.right < right:
        raise PermissionDenied(_LACKING[right] % {"name": thing.name, "owner": thing.owner})
