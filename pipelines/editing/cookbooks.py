"""Cookbooks that are saved by name. Using one copies it, so a later save changes no pipeline."""

from typing import Any

from django.utils.translation import gettext as _

from transformers import schema
from transformers.document import Settings

from ..models.cookbooks import SavedCookbook
from ..people import access, audit
from ..people.access import Right
from ..refusals import Refused

MOST_SAVED = 500
_LONGEST_NAME = 200
_OF_THE_STEP = ("type", *schema.COMMON["steps"])


def save(owner: Any, name: str, step: Settings, *, replace: bool) -> SavedCookbook:
    name = " ".join(name.split())
    if not name or len(name) > _LONGEST_NAME or not name.isprintable():
        raise Refused(_("A cookbook needs a name of at most %(limit)s characters.") % {"limit": _LONGEST_NAME})
    settings = _settings_of(step)
    own = SavedCookbook.objects.filter(owner=owner)
    exists = own.filter(name=name).exists()
    if exists and not replace:
        raise Refused(_("You have a cookbook “%(name)s” already. Choose another name, or replace it.") % {"name": name})
    if not exists and own.count() >= MOST_SAVED:
        raise Refused(_("You can save at most %(limit)s cookbooks. Delete one first.") % {"limit": MOST_SAVED})
    saved, is_new = own.update_or_create(owner=owner, name=name, defaults={"settings": settings})
    audit.record(owner, audit.Action.CREATED if is_new else audit.Action.CHANGED, saved)
    return saved


def _settings_of(step: Settings) -> Settings:
    if settings := {key: value for key, value in step.items() if key not in _OF_THE_STEP}:
        return settings
    raise Refused(_("This cookbook is empty, so there is nothing to save."))


def overwrite(user: Any, id: int, step: Settings) -> SavedCookbook:
    saved = find(user, id, Right.EDIT)
    saved.settings = _settings_of(step)
    saved.save()
    audit.record(user, audit.Action.CHANGED, saved)
    return saved


def delete(user: Any, id: int) -> SavedCookbook:
    saved = find(user, id, Right.OWN)
    audit.record(user, audit.Action.DELETED, saved)
    saved.delete()
    return saved


def find(user: Any, id: int, right: Right = Right.VIEW) -> SavedCookbook:
    if found := access.permitted(user, SavedCookbook).filter(pk=id).first():
        access.require(found, right)
        return found
    raise Refused(_("This cookbook has been deleted."))


def use(saved: SavedCookbook, step: Settings) -> None:
    """Replace the step's target columns and recipes."""
    kept = {key: value for key, value in step.items() if key in _OF_THE_STEP}
    step.clear()
    step.update({"type": kept["type"], "name": saved.name} | kept | saved.settings)
