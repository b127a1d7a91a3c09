"""The filter's panel, which shows the settings of its condition's language."""

from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext_noop

from ..workspace import Workspace
from .rules import quote_variables


def context(request: HttpRequest, workspace: Workspace, panel: dict[str, Any]) -> dict[str, Any]:
    step, named = workspace.card.settings, panel["field_named"]
    quote_variables(named["variables"], step)
    if step.get("language") == "xlucene":
        condition = named["condition"]
        condition.widget = "code"
        hint = gettext_noop("Keeps the rows that match, such as status:[400 TO 599] AND NOT host:*.test")
        condition.rules = condition.rules | {"x-condition": False, "description": hint}
    return {}
