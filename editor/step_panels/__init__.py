"""Panels for steps that need more than their generated form. Each part is optional, and named after the step's type.

- `editor/step_panels/<type>.py` may define
  - `context(request, workspace, panel) -> dict`, which the page's templates get along with `panel`.
  - `settings(request, step, old) -> Settings`, which amends the step that was read from the posted form.
  - `urlpatterns`, served under `<card.url><type>/`. Their views get `pipeline_id`, `index` and `part`.
- `templates/editor/steps/<type>.html` replaces the fields inside the form `#settings`. `field_named` has the generated
  ones by setting, for `editor/field.html`; `editor/fields.html` shows them all.
- `templates/editor/steps/<type>_after.html` follows that form, for forms and dialogs of its own.
- `static/js/steps/<type>.js`, a module, and `static/css/steps/<type>.css` are on every page.
"""

import importlib
import pkgutil
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import URLResolver, include, path

from transformers.document import Settings

from ..workspace import Workspace


@cache
def _modules() -> dict[str, ModuleType]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return {name: importlib.import_module(f"{__name__}.{name}") for name in names}


def urlpatterns() -> list[URLResolver]:
    return [path(f"{type}/", include(each)) for type, each in _modules().items() if hasattr(each, "urlpatterns")]


def context(request: HttpRequest, workspace: Workspace, panel: dict[str, Any]) -> dict[str, Any]:
    type = workspace.card.settings["type"]
    found: dict[str, Any] = {
        "own_fields": [f"editor/steps/{type}.html", "editor/fields.html"],
        "own_parts": [f"editor/steps/{type}_after.html", "editor/steps/nothing.html"],
        "field_named": {field.key: field for field in (*panel["fields"], *panel["advanced"])},
    }
    own = getattr(_modules().get(type), "context", None)
    return found | own(request, workspace, panel | found) if own else found


def amended(request: HttpRequest, step: Settings, old: Settings) -> Settings:
    own = getattr(_modules().get(old["type"]), "settings", None)
    return own(request, step, old) if own else step


@cache
def assets(kind: str) -> list[str]:
    folder = Path(settings.RESOURCES) / f"static/{kind}/steps"
    return sorted(f"{kind}/steps/{file.name}" for file in folder.glob(f"*.{kind}"))
