"""A form's fields for the parameters of one run, or of a trigger's runs."""

import re
from collections.abc import Mapping

from pipelines.models import Pipeline
from transformers.planning.parameters import Value, as_text

PREFIX = "parameter:"


def shown(defaults: Mapping[str, Value], given: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(name, given.get(name, as_text(default))) for name, default in defaults.items()]


def applied(pipeline: Pipeline) -> Mapping[str, Value]:
    """The defaults in the latest revision."""
    revision = pipeline.revisions.first()
    return revision.document.get("parameters", {}) if revision else {}


def to_start(pipeline: Pipeline) -> list[tuple[str, str]]:
    """An editor's run applies the draft first."""
    return shown(pipeline.parameters if pipeline.may["edit"] else applied(pipeline), {})


def changed(defaults: Mapping[str, Value], posted: Mapping[str, object]) -> dict[str, str]:
    """Only values that differ from the default, so the others follow later revisions."""
    given = {name.removeprefix(PREFIX): str(posted[name]) for name in posted if name.startswith(PREFIX)}
    untouched = {name: re.sub(r"[\r\n]", "", as_text(each)) for name, each in defaults.items()}  # as a field holds it
    return {name: text for name, text in given.items() if text != untouched.get(name)}
