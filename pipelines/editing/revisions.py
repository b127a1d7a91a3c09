"""Freezing a valid draft as a revision, and going back to one."""

from collections.abc import Callable
from typing import Any

from django.db import transaction

from transformers.document import Document
from transformers.problems import Invalid
from transformers.testing.running import Verdict, verdicts

from ..environment import WebEnvironment, planning
from ..models import Pipeline, Revision
from ..refusals import Conflict
from . import drafts


class FailingTests(Exception):
    def __init__(self, failures: list[Verdict]) -> None:
        super().__init__(failures)
        self.failures = failures


def apply(
    pipeline: Pipeline, version: int, author: Any, *, despite_tests: bool = False, cancelled: Callable[[], bool] = bool
) -> Revision:
    """The revision that equals the draft, made now if need be. Raises `Invalid`, `FailingTests` or `Cancelled`."""
    document = drafts.document_of(pipeline)
    if version != pipeline.version:
        raise Conflict
    with planning(pipeline, document, "validate") as plan:
        if problems := plan.whole().problems:
            raise Invalid(*problems)
    skipped = despite_tests or _is_applied(pipeline, document)
    tested = [] if skipped else verdicts(document, WebEnvironment(pipeline), cancelled)
    if failures := [each for each in tested if not each.passed]:
        raise FailingTests(failures)
    with transaction.atomic():
        latest = pipeline.revisions.first()
        if latest and drafts.same(latest.document, document):
            return latest
        return pipeline.revisions.create(number=latest.number + 1 if latest else 1, document=document, author=author)


def _is_applied(pipeline: Pipeline, document: Document) -> bool:
    latest = pipeline.revisions.first()
    return latest is not None and drafts.same(latest.document, document)


def restore(revision: Revision, version: int) -> None:
    with drafts.editing(revision.pipeline, version) as document:
        document.clear()
        document.update(revision.document)
