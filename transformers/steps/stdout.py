from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .. import schema
from ..batches import Answer, Job
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..messages import _, gettext_noop
from ..problems import invalid
from ..shaping import order
from ..shaping.columns import without
from ..sql import literal
from ..types import TEXT, Column, as_json, as_json_object

if TYPE_CHECKING:
    import pyarrow as pa


def build(flow: Flow, settings: Settings) -> None:
    limit = int(settings["limit"])

    def process(batches: Iterator[pa.RecordBatch], job: Job) -> Iterator[Answer]:
        if job.preview:
            return
        shown = 0
        for batch in batches:
            lines = batch.column(0).slice(0, limit - shown if limit else None)
            job.show(lines.to_pylist())
            shown += len(lines)
            yield Answer([])
            if limit and shown == limit:
                return

    flow.batch([Column("line", TEXT, flow.let(_line(flow, settings)))], [], process, effects=True, is_harmless=True)


def _line(flow: Flow, settings: Settings) -> str:
    spread = flow.column(settings["spread"], "spread") if "spread" in settings else None
    if spread and spread.type.kind != "json" and not spread.type.blank:
        raise invalid(_("“%(name)s” is not a JSON column.", name=spread.name), "spread")
    columns = without(flow.columns, flow.named_columns(settings.get("without", []), "without"))
    if not (spread or settings["skip_nulls"]):
        return as_json_object(columns)
    members = []
    for column in columns:
        value = as_json(column.id, column.type)
        if not settings["skip_nulls"] and column != spread:
            value = f"coalesce({value}, 'null')"
        member = f"{literal(json.dumps(column.name, ensure_ascii=False) + ':')} || ({value})"
        if column == spread:
            member = f"CASE WHEN starts_with({value}, '{{') THEN nullif(trim(({value})[2:-2]), '') ELSE {member} END"
        members.append(member)
    return f"concat('{{', concat_ws(',', {', '.join(members) or 'NULL'}), '}}')"


ENTRY = Step(
    label=_("Print rows"),
    help=_(
        "Prints each row as a line of JSON, and passes it on. The lines go to standard output on the command line, "
        "and otherwise to the run's log."
    ),
    kind="row-wise",
    settings=schema.record(
        {
            "limit": schema.field(
                "integer",
                gettext_noop("Limit"),
                gettext_noop("Only this many rows are printed. 0 prints all."),
                default=0,
                **order.ROW_COUNT,
            ),
            "skip_nulls": schema.field(
                "boolean",
                gettext_noop("Leave out nulls"),
                gettext_noop("A column that is null does not appear in its row's line."),
                default=False,
            ),
            "without": schema.columns(
                gettext_noop("Leave out columns"),
                gettext_noop("These are passed on, but not printed."),
                minItems=0,
                x_advanced=True,
            ),
            "spread": schema.column(
                gettext_noop("Spread a column"),
                gettext_noop("The keys of this JSON column's objects are printed as if they were columns."),
                x_advanced=True,
            ),
        }
    ),
    build=build,
    salvage=lambda flow, settings: None,
    summary=lambda settings: f"1–{settings['limit']}" if settings["limit"] else "*",
    examples=[Example(_("Print the first row"), {"limit": 1}, given="id\n1\n2\n", gives="id\n1\n2\n")],
)
