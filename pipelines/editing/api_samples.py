"""The last answers that the editor's test got for a REST step, from which its response's fields are offered."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from transformers.document import Settings, from_json, to_json
from transformers.openapi.parsing import parse_json
from transformers.problems import Invalid

from ..models import Pipeline
from .api_descriptions import write_whole


def keep(pipeline: Pipeline, step: Settings, bodies: list[str]) -> None:
    if bodies:
        write_whole(_file(pipeline, step), bodies)


def answers_of(pipeline: Pipeline, step: Settings) -> list[Any]:
    """Those that are JSON."""
    file, answers = _file(pipeline, step), []
    for body in from_json(file.read_text(encoding="utf-8")) if file.exists() else []:
        with suppress(Invalid, ValueError, ArithmeticError):
            answers.append(parse_json(body))
    return answers


def _file(pipeline: Pipeline, step: Settings) -> Path:
    endpoint = to_json([step.get("server") or step.get("connection"), step.get("method", "GET"), step.get("path")])
    name = hashlib.sha256(endpoint.encode()).hexdigest()
    return pipeline.folder / "samples" / f"{pipeline.actor_id}-{name}.json"  # others may lack the connection
