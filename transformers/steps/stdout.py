from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from .. import schema
from ..batches import Answer, Job
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..messages import _, gettext_noop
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

    columns = without(flow.columns, flow.named_columns(settings.get("without", []), "without"))
    line = _without_nulls(columns) if settings["skip_nulls"] else as_json_object(columns)
    flow.batch([Column("line", TEXT, flow.let(line))], [], process, effects=True)


def _without_nulls(columns: Sequence[Column]) -> str:
    pairs = [
        f"{literal(json.dumps(column.name, ensure_ascii=False) + ':')} || ({as_json(column.id, column.type)})"
        for column in columns
    ]
    return f"concat('{{', concat_ws(',', {', '.join(pairs) or 'NULL'}), '}}')"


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
        }
    ),
    build=build,
    salvage=lambda flow, settings: None,
    summary=lambda settings: f"1–{settings['limit']}" if settings["limit"] else "*",
    examples=[Example(_("Print the first row"), {"limit": 1}, given="id\n1\n2\n", gives="id\n1\n2\n")],
)
