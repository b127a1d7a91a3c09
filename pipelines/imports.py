"""New pipelines from a pipeline file or an example."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings

from transformers import document as documents
from transformers.context import Context
from transformers.document import Document
from transformers.plan import Plan
from transformers.problems import Invalid

from . import drafts, uploads
from .environment import WebEnvironment
from .models import Pipeline
from .tables import source_path


def import_file(owner: Any, data: bytes) -> Pipeline:
    """Faulty steps are kept as drafts. What a draft has no place for raises `Invalid`, so that nothing is lost."""
    document = documents.parse(data)
    with Context(WebEnvironment(Pipeline(owner=owner)), "validate") as context:
        if problems := Plan(context, document).problems:
            raise Invalid(*problems)
    pipeline = drafts.create(owner, document)
    for path in {source_path(document, table) for table in document["tables"]} - {""}:
        uploads.reuse(pipeline, path)
    return pipeline


@dataclass(frozen=True)
class Example:
    folder: Path
    document: Document
    description: str


@cache
def examples() -> dict[str, Example]:
    """Each example's file starts with a comment that describes it."""
    files = sorted(Path(settings.RESOURCES, "examples").glob("*/pipeline.yaml"), key=lambda file: file.stat().st_size)
    return {
        file.parent.name: Example(
            file.parent, documents.load(file), file.read_text("utf-8").split("\n")[0].lstrip("# ")
        )
        for file in files
    }


def open_example(owner: Any, example: Example) -> Pipeline:
    pipeline = drafts.create(owner, example.document)
    for path in example.folder.iterdir():
        if path.is_file() and path.name != "pipeline.yaml":
            with path.open("rb") as file:
                uploads.receive(pipeline, path.name, file, path.stat().st_size)
    return pipeline
