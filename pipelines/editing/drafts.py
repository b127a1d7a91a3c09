"""A pipeline's draft as a document, and changing it with undo."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from transformers import limits, messages
from transformers.document import FORMAT, Document, from_json, to_json
from transformers.problems import invalid

from ..models import Pipeline, Table, Transformation
from ..people import audit
from ..people.rights import Right
from ..refusals import Conflict, Refused
from . import commands

_UNDO_STEPS = 100
_PARTS = ("source", "target", "rejects", "tests")
_NULL_IN_NAME = messages._("A name cannot hold a null character.")


def create(owner: Any, document: Document) -> Pipeline:
    if not commands.may_change(owner.pk, {}, document):
        raise invalid(commands.REFUSAL)
    if _has_null_in_name(document):
        raise invalid(_NULL_IN_NAME)
    with transaction.atomic():
        pipeline = Pipeline.objects.create(owner=owner)
        pipeline.actor_id, pipeline.right = owner.pk, Right.OWN
        _store(pipeline, document)
        audit.record(owner, audit.Action.CREATED, pipeline)
    return pipeline


def document_of(pipeline: Pipeline) -> Document:
    tables = []
    for table in pipeline.tables.prefetch_related("transformations"):
        steps = [step.settings for step in table.transformations.all()]
        parts = {"source": table.source, "steps": steps, "target": table.target, "rejects": table.rejects}
        parts["tests"] = table.tests or None
        tables.append({"name": table.name} | {key: value for key, value in parts.items() if value is not None})
    parameters = {"parameters": pipeline.parameters} if pipeline.parameters else {}
    return {"format": FORMAT, "name": pipeline.name, **parameters, "tables": tables}


def same(one: Any, other: Any) -> bool:
    """Unlike `==`, this tells 1 from 1.0 and true, and minds the order of keys."""
    return to_json(one) == to_json(other)


@contextmanager
def editing(pipeline: Pipeline, version: int, burst: str = "") -> Iterator[Document]:
    """The draft, to be changed in place. Edits in a row with the same `burst` are undone as one."""
    if version != pipeline.version:
        raise Conflict
    before = document_of(pipeline)
    document = from_json(to_json(before))
    yield document
    if same(document, before):
        return
    _check_limits(document)
    _check_commands(pipeline, before, document)
    with transaction.atomic():
        _claim(pipeline)
        pipeline.snapshots.filter(undone=True).delete()
        if not burst or pipeline.snapshots.values_list("burst", flat=True).first() != burst:
            pipeline.snapshots.create(document=before, burst=burst)
            pipeline.snapshots.filter(
                pk__in=list(pipeline.snapshots.values_list("pk", flat=True)[_UNDO_STEPS:])
            ).delete()
        _store(pipeline, document)
        audit.record_edit(pipeline)


def before_burst(pipeline: Pipeline, burst: str) -> Document:
    """The draft as it was before the edits of this burst."""
    latest = pipeline.snapshots.filter(undone=False).first()
    return dict(latest.document) if latest and burst and latest.burst == burst else document_of(pipeline)


def undo(pipeline: Pipeline, version: int, *, redo: bool = False) -> None:
    if version != pipeline.version:
        raise Conflict
    with transaction.atomic():
        if not (snapshot := pipeline.snapshots.filter(undone=redo).first()):
            raise Refused(_("There is nothing to redo.") if redo else _("There is nothing to undo."))
        before = document_of(pipeline)
        _check_commands(pipeline, before, snapshot.document)
        _claim(pipeline)
        pipeline.snapshots.create(document=before, undone=not redo)
        _store(pipeline, snapshot.document)
        snapshot.delete()
        audit.record_edit(pipeline)


def _has_null_in_name(document: Document) -> bool:
    """Names have columns of their own, in which PostgreSQL takes no such character."""
    return any("\0" in str(each.get("name")) for each in (document, *document["tables"]))


def _check_limits(document: Document) -> None:
    if _has_null_in_name(document):
        raise Refused(_NULL_IN_NAME.render(_))
    if len(document["tables"]) > limits.TABLES:
        raise Refused(_("A pipeline can have at most %(limit)s tables.") % {"limit": limits.TABLES})
    if any(len(table.get("steps", [])) > limits.STEPS for table in document["tables"]):
        raise Refused(_("A table can have at most %(limit)s steps.") % {"limit": limits.STEPS})


def _check_commands(pipeline: Pipeline, before: Document, after: Document) -> None:
    if not commands.may_change(pipeline.actor_id, before, after):
        raise Refused(commands.REFUSAL.render(_))


def _claim(pipeline: Pipeline) -> None:
    if not Pipeline.objects.filter(pk=pipeline.pk, version=pipeline.version).update(version=pipeline.version + 1):
        raise Conflict
    pipeline.version += 1


def _store(pipeline: Pipeline, document: Document) -> None:
    """Write only the rows that differ, since this runs at every keystroke."""
    pipeline.name = document.get("name") or _("Untitled pipeline")
    pipeline.parameters, pipeline.updated = document.get("parameters", {}), timezone.now()
    pipeline.save(update_fields=["name", "parameters", "updated"])
    tables = list(pipeline.tables.prefetch_related("transformations"))
    for surplus in tables[len(document["tables"]) :]:
        surplus.delete()
    for position, given in enumerate(document["tables"]):
        table = tables[position] if position < len(tables) else Table(pipeline=pipeline, position=position)
        steps = list(table.transformations.all()) if table.pk else []
        _update(table, {key: given.get(key) for key in ("name", *_PARTS)})
        wanted = given.get("steps", [])
        if len(steps) > len(wanted):
            table.transformations.filter(position__gte=len(wanted)).delete()
        for at, settings in enumerate(wanted):
            _update(steps[at] if at < len(steps) else Transformation(table=table, position=at), {"settings": settings})


def _update(row: Table | Transformation, values: dict[str, Any]) -> None:
    if not row.pk or not same([getattr(row, name) for name in values], list(values.values())):
        for name, value in values.items():
            setattr(row, name, value)
        row.save()
