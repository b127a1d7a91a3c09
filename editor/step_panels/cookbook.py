"""A cookbook's card only sums it up. It is edited on a page of its own, which has the width for it."""

from contextlib import suppress
from typing import Any

from django.http import HttpRequest
from django.urls import path

from transformers import document
from transformers.document import Settings
from transformers.problems import Invalid

from ..mapping import views
from ..mapping.board import under
from ..mapping.draft import Cookbook, is_drawable
from ..workspace import Workspace

_DRAWN = ("columns", "recipes")
_LISTED = 8

urlpatterns = [path("", views.mapper, name="mapper")]


def context(request: HttpRequest, workspace: Workspace, panel: dict[str, Any]) -> dict[str, Any]:
    step = workspace.card.settings
    found: dict[str, Any] = {"fields": [each for each in panel["fields"] if each.key not in _DRAWN]}
    if not is_drawable(step):
        return found | {"as_text": [(key, document.to_json(step.get(key, []))) for key in _DRAWN]}
    links = [(link, bool(under(workspace.card.problems, *link.path))) for link in Cookbook(step).links()]
    links.sort(key=lambda each: not each[1])
    return found | {"mappings": links[:_LISTED], "more_mappings": len(links[_LISTED:])}


def settings(request: HttpRequest, step: Settings, old: Settings) -> Settings:
    """What the mapping editor cannot draw is offered as text, to be put right."""
    step = {key: value for key, value in step.items() if key not in _DRAWN}
    for key in _DRAWN:
        if f"text.{key}" in request.POST:
            step[key] = text = request.POST[f"text.{key}"]
            with suppress(Invalid):
                step[key] = document.parse(text.encode())
        elif key in old:
            step[key] = old[key]
    return step
