"""Freezing a valid draft as a revision, and going back to one."""

from typing import Any

from django.db import transaction

from transformers.problems import Invalid

from . import drafts
from .environment import planning
from .models import Pipeline, Revision
from .refusals import Conflict


def apply(pipeline: Pipeline, version: int, author: Any) -> Revision:
    """The revision that equals the draft, made now if need be. Raises `Invalid` with every problem."""
    document = drafts.document_of(pipeline)
    if version != pipeline.version:
        raise Conflict
    with planning(pipeline, document, "validate") as plan:
        if problems := plan.whole().problems:
            raise Invalid(*problems)
    with transaction.atomic():
        latest = pipeline.revisions.first()
        if latest and drafts.same(latest.document, document):
            return latest
        return pipeline.revisions.create(number=latest.number + 1 if latest else 1, document=document, author=author)


def restore(revision: Revision, version: int) -> None:
    with drafts.editing(revision.pipeline, version) as document:
        document.clear()
        document.update(revision.document)
