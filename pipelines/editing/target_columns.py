"""Finding a cookbook's target columns: in typed lines, in the table's database target, or in a sample file."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from transformers.catalogue import TARGETS
from transformers.databases import address
from transformers.databases.shapes import Slot, find_table
from transformers.document import FORMAT, Document, Settings
from transformers.editing.preview import previewing
from transformers.planning import parameters, schema_check
from transformers.problems import Invalid, RunFailed
from transformers.types import KINDS, LARGEST_SCALE

from ..environment import planning
from ..models import Pipeline
from ..models.cookbooks import TargetSamples
from ..refusals import Refused
from . import tables, uploads

SAMPLE_ROWS = 100
_LONGEST_SAMPLE = 100
_DATABASE_SECONDS = 20
_DECLARED = re.compile(rf"({'|'.join(KINDS)})(?:\((\d\d?)\))?|(required)", re.IGNORECASE | re.ASCII)


@dataclass
class Found:
    columns: list[Settings]
    samples: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def typed(text: str) -> Found:
    """One column a line, as `total: decimal(2) required`. A single line may be a header, with tabs or commas."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) == 1:
        lines = [each.strip() for each in re.split("\t" if "\t" in lines[0] else "[,;]", lines[0]) if each.strip()]
    if not lines:
        raise Refused(_("Type at least one column's name."))
    return Found([_typed_column(line) for line in lines])


def _typed_column(line: str) -> Settings:
    name, colon, declared = line.rpartition(":")
    column: Settings = {"name": name.strip() if colon else line}
    for word in declared.replace(",", " ").split() if colon else []:
        found = _DECLARED.fullmatch(word)
        if not found or (found[2] and found[1].lower() != "decimal"):
            message = _("In “%(line)s”, “%(word)s” is not a type. Choose from: %(types)s.")
            raise Refused(message % {"line": line[:120], "word": word[:40], "types": ", ".join(KINDS)})
        column |= {"required": True} if found[3] else {"type": found[1].lower()}
        column |= {"scale": int(found[2])} if found[2] else {}
    if not column["name"]:
        raise Refused(_("“%(line)s” has no name before its type.") % {"line": line[:120]})
    return column


def of_sample_file(pipeline: Pipeline, name: str, stream: Any, size: int) -> Found:
    """The file is read once, and not kept."""
    upload = uploads.receive(pipeline, name, stream, size)
    document: Document = {"format": FORMAT, "tables": []}
    try:
        tables.add_for(document, upload)
        with _refusing():
            return _read(pipeline, document)
    finally:
        upload.path.unlink()
        upload.delete()


def of_target(pipeline: Pipeline, document: Document, index: int) -> Found:
    given = document["tables"][index].get("target", {})
    if given.get("type") != "database":
        raise Refused(_("This table's target is not a database table. Take the columns from a sample file instead."))
    rules = TARGETS.schema("database")
    if schema_check.check(given, rules):
        raise Refused(_("Finish the settings of this table's target first."))
    with _refusing(), planning(pipeline, document) as plan:
        where = address.locate(plan.context, parameters.substitute(given, rules, plan.context.parameters), writing=True)
        with address.session(where, seconds=_DATABASE_SECONDS, may_be_new=True) as database:
            if not (table := find_table(database.tables(), given["table"], any_case=True)):
                raise Refused(_("The database has no table “%(name)s” yet.") % {"name": given["table"]})
            slots = database.layout(table).slots
    found = Found([_of_slot(slot) for slot in slots if not slot.generated], notes=list(_notes(slots)))
    source = {key: given[key] for key in ("type", "connection", "path") if key in given} | {"table": table.label}
    with suppress(Invalid, RunFailed):  # the user may be allowed only to write
        found.samples = _read(pipeline, document | {"tables": [{"name": "target", "source": source}]}).samples
    return found


def _of_slot(slot: Slot) -> Settings:
    column: Settings = {"name": slot.name} | ({"type": slot.kind} if slot.kind in KINDS else {})
    if slot.kind == "decimal" and slot.places is not None and 0 <= slot.places <= LARGEST_SCALE:
        column["scale"] = slot.places
    if slot.kind == "text" and slot.characters:
        column["max_length"] = slot.characters
    return column if slot.nullable else column | {"required": True}


def _notes(slots: Sequence[Slot]) -> Iterator[str]:
    if names := ", ".join(slot.name for slot in slots if slot.generated):
        yield _("Left out, because the database computes them: %(names)s.") % {"names": names}
    if names := ", ".join(slot.name for slot in slots if slot.has_default and not slot.generated):
        yield _("The database can fill these itself, if you remove them here: %(names)s.") % {"names": names}


def _read(pipeline: Pipeline, document: Document) -> Found:
    with planning(pipeline, document) as plan:
        table = plan.table(0, targets=False)
        if plan.problems:
            raise Invalid(*plan.problems)
        with previewing(table, whole=False) as preview:
            page = preview.page(0, 0, SAMPLE_ROWS)
    found = Found(
        [{"name": each.name} | ({} if each.type.blank else {"type": each.type.kind}) for each in page.columns]
    )
    for at, column in enumerate(page.columns):
        values = (row[at] for row in page.rows)
        found.samples[column.name] = list(dict.fromkeys(each[:_LONGEST_SAMPLE] for each in values if each))
    return found


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        raise Refused(error.problems[0].message.render(_)) from None
    except RunFailed as failure:
        raise Refused(failure.message.render(_)) from None


def samples(pipeline: Pipeline) -> dict[str, list[str]]:
    """By the column's name in lower case."""
    own = TargetSamples.objects.filter(pipeline=pipeline, user=pipeline.actor_id)
    return dict(own.values_list("values", flat=True).first() or {})


def keep_samples(pipeline: Pipeline, found: Found) -> None:
    if new := {name.casefold(): values for name, values in found.samples.items() if values}:
        TargetSamples.objects.update_or_create(
            pipeline=pipeline, user_id=pipeline.actor_id, defaults={"values": samples(pipeline) | new}
        )
