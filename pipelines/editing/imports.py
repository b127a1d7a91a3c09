"""New pipelines from a pipeline file, another tool's file or an example."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File

from transformers import document as documents
from transformers import importers, limits
from transformers.context import Context
from transformers.document import Document
from transformers.importers import Imported, teraslice
from transformers.messages import Message, _
from transformers.planning.plan import Plan
from transformers.problems import Invalid, invalid

from ..environment import WebEnvironment, file_name
from ..models import Pipeline
from ..refusals import Refused
from . import drafts, uploads
from .tables import source_path


def import_files(owner: Any, files: Sequence[File[Any]]) -> tuple[Pipeline, Sequence[Message]]:
    """A pipeline file, Tensei cookbook or Teraslice job, with the files that it names. Also returns the notes on it.

    Faulty steps are kept as drafts. What a draft has no place for raises `Invalid`, so that nothing is lost.
    """
    main = _main_file(files)
    data = _content(main)
    pipeline = drafts.create(owner, {"tables": []})
    try:
        for file in files:
            if file is not main:
                file.seek(0)
                uploads.receive(pipeline, str(file.name), file, file.size)
        imported = _converted(data, _Reusing(pipeline))
        _fill(pipeline, imported.document)
    except BaseException as error:
        pipeline.delete()
        if isinstance(error, Refused):
            raise invalid(_("%(reason)s", reason=str(error))) from None
        raise
    return pipeline, imported.notes


def _content(file: File[Any]) -> bytes:
    file.seek(0)
    return bytes(file.read(limits.DOCUMENT_BYTES + 1))


def _main_file(files: Sequence[File[Any]]) -> File[Any]:
    found = files if len(files) == 1 else [file for file in files if _describes_pipeline(file)]
    if len(found) != 1:
        raise invalid(_("Choose one pipeline file, cookbook or job, and with it any files that it reads."))
    return found[0]


def _describes_pipeline(file: File[Any]) -> bool:
    if file.size > limits.DOCUMENT_BYTES:
        return False
    if importers.recognises(data := _content(file)):
        return True
    try:
        return b"tables" in data and isinstance(content := documents.parse(data), dict) and "tables" in content
    except Invalid:
        return False


def _converted(data: bytes, environment: WebEnvironment) -> Imported:
    if teraslice.recognises(data):
        return teraslice.convert_in(data, environment)
    return importers.convert(data, None) or Imported(documents.parse(data))


def _fill(pipeline: Pipeline, document: Document) -> None:
    with Context(WebEnvironment(pipeline), "validate") as context:
        if problems := Plan(context, document).problems:
            raise Invalid(*problems)
    with drafts.editing(pipeline, pipeline.version) as draft:
        draft.update(document)
    pipeline.snapshots.all().delete()  # an import is not something to undo
    for path in {source_path(document, table) for table in document["tables"]} - {""}:
        _reuse_if_missing(pipeline, path)


def _reuse_if_missing(pipeline: Pipeline, path: str) -> None:
    if not pipeline.uploads.filter(name=file_name(path)).exists():
        uploads.reuse(pipeline, path)


class _Reusing(WebEnvironment):
    """Also finds what the owner has uploaded to other pipelines."""

    def find(self, path: str) -> list[Path]:
        _reuse_if_missing(self.pipeline, path)
        return super().find(path)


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
