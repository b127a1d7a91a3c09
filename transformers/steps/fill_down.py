from dataclasses import replace

from .. import schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..messages import _, gettext_noop
from ..shaping import order
from ..sql import any_of


def build(flow: Flow, settings: Settings) -> None:
    columns = flow.named_columns(settings["columns"], "columns")
    ids = order.running(flow, [f"last_value({column.id} IGNORE NULLS) {order.SO_FAR}" for column in columns])
    filled = dict(zip(columns, ids, strict=True))
    flow.count("filled", _("filled"), any_of(f"{old.id} IS NULL AND {new} IS NOT NULL" for old, new in filled.items()))
    flow.columns = [replace(column, id=filled.get(column, column.id)) for column in flow.columns]


ENTRY = Step(
    label=_("Fill down"),
    help=_("Replaces each null with the nearest value above it."),
    kind="order-dependent",
    settings=schema.record(
        {"columns": schema.columns(gettext_noop("Columns"), gettext_noop("Each is filled on its own."))},
        required=["columns"],
    ),
    build=build,
    salvage=lambda flow, settings: None,
    summary=lambda settings: ", ".join(settings["columns"]),
    examples=[
        Example(
            _("A heading that was written only once"),
            {"columns": ["region"]},
            given="region,city\nnorth,Kiel\n,Bremen\nsouth,Ulm\n",
            gives="region,city\nnorth,Kiel\nnorth,Bremen\nsouth,Ulm\n",
        )
    ],
)
