"""Changes to a table's steps. Each works on the document that `drafts.editing` yields."""

import copy

from django.utils.translation import gettext as _

from transformers.document import Document, Settings

from ..environment import planning
from ..models import Pipeline
from ..refusals import Refused
from .renames import carry_renames


def insert(pipeline: Pipeline, document: Document, index: int, position: int, step: Settings) -> None:
    with planning(pipeline, document) as plan:
        sound = plan.table(index, targets=False).sound
    if position >= sound:
        raise Refused(blocked_by(sound))
    before = copy.deepcopy(document)
    before["tables"][index]["steps"].insert(position, step | {"enabled": False})
    document["tables"][index]["steps"].insert(position, step)
    carry_renames(pipeline, before, document, index, position)


def blocked_by(mark: int) -> str:
    if mark == 0:
        return _("Fix the source before adding steps.")
    return _("Finish, disable or remove step %(number)s before adding steps after it.") % {"number": mark}


def update(pipeline: Pipeline, document: Document, index: int, position: int, step: Settings, before: Document) -> None:
    """`before` is the draft as it was when the user began typing in this step.

    Later steps are rewritten from there, so the half-typed names on the way leave no trace in them.
    """
    document["tables"] = copy.deepcopy(before["tables"])
    document["tables"][index]["steps"][position] = step
    carry_renames(pipeline, before, document, index, position)


def move(steps: list[Settings], position: int, to: int) -> int:
    to = max(0, min(to, len(steps) - 1))
    steps.insert(to, steps.pop(position))
    return to


def toggle(step: Settings) -> None:
    if step.pop("enabled", True) is not False:
        step["enabled"] = False
