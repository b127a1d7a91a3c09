"""What the script step's code fields need to know of each engine, and of the names that a script can use."""

from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _

from transformers.scripts.interface import ENGINES, GIVEN_NAMES

from ..templatetags.stockpot import say
from ..workspace import Workspace


def context(request: HttpRequest, workspace: Workspace, panel: dict[str, Any]) -> dict[str, Any]:
    for cell in (cell for row in panel["field_named"]["columns"].rows for cell in row):
        cell.options = [(value, label or _("automatic"), chosen) for value, label, chosen in cell.options]
    engines = {
        name: {
            "help": say(engine.help),
            "keywords": list(engine.keywords),
            "comment": engine.comment_pattern,
            "text": engine.text_pattern,
            "snippets": [{"title": say(snippet.title), "code": snippet.code} for snippet in engine.snippets],
        }
        for name, engine in ENGINES.items()
    }
    names = {
        "engines": engines,
        "columns": [{"name": each.name, "kind": say(each.type.label)} for each in workspace.entering],
        "parameters": [{"name": name, "kind": _("parameter")} for name in workspace.plan.context.parameters],
        "given": sorted(GIVEN_NAMES, key=lambda name: (len(name), name)),
    }
    return {"script_names": names}
