from __future__ import annotations

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from .. import schema
from ..batches import ROWS_PER_BATCH, Answer, Job
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..messages import _, gettext_noop
from ..problems import Cancelled

if TYPE_CHECKING:
    import pyarrow as pa

_GLANCE_SECONDS = 0.02  # between two looks at whether the run was cancelled


def build(flow: Flow, settings: Settings) -> None:
    def process(batches: Iterator[pa.RecordBatch], job: Job) -> Iterator[Answer]:
        for _batch in batches:
            if not job.preview:
                _wait(int(settings["ms"]) / 1000, job)
            yield Answer([])

    flow.batch([], [], process, effects=True, is_harmless=True, rows_per_batch=int(settings["batch_size"]))


def _wait(seconds: float, job: Job) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        if job.cancelled():
            raise Cancelled
        time.sleep(min(left, _GLANCE_SECONDS))


ENTRY = Step(
    label=_("Delay"),
    help=_("Waits once for each batch of rows, and passes them on unchanged. A preview does not wait."),
    kind="row-wise",
    settings=schema.record(
        {
            "ms": schema.field(
                "integer",
                gettext_noop("Milliseconds"),
                gettext_noop("How long to wait for each batch."),
                default=100,
                minimum=0,
                maximum=3_600_000,
            ),
            "batch_size": schema.field(
                "integer",
                gettext_noop("Rows in a batch"),
                gettext_noop("With 1, it waits for every row."),
                default=ROWS_PER_BATCH,
                minimum=1,
                maximum=1_000_000,
                x_advanced=True,
            ),
        }
    ),
    build=build,
    salvage=lambda flow, settings: None,
    summary=lambda settings: f"{settings['ms']} ms",
    examples=[Example(_("A short pause"), {"ms": 10}, given="id\n1\n2\n", gives="id\n1\n2\n")],
)
