from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from .. import json_sql, limits, schema, types
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..formulas import conversions
from ..formulas.expression import Expr
from ..messages import _, gettext_noop
from ..problems import SettingPath, invalid
from ..reading import pinning
from ..shaping.columns import SCALE, assume, chosen_type, require_free, without
from ..types import BOOLEAN, JSON, TEXT, Column, Type

if TYPE_CHECKING:
    import pyarrow as pa

    from ..batches import Answer, Job


def build(flow: Flow, settings: Settings) -> None:
    from ..commands.launch import Launch

    launch = Launch(flow.context, settings)
    others = types.lookup(flow.columns, settings["others_column"]) if "others_column" in settings else None
    if others and others.type.kind != "json" and not others.type.blank:
        raise invalid(
            _("There is already a column “%(name)s”. Choose another name.", name=others.name), "others_column"
        )
    given = without(flow.columns, [others] if others else [])
    wanted = _result_types(given, settings)
    names = list(wanted)
    if "others_column" in settings:
        wanted[others.name if others else settings["others_column"]] = JSON

    def process(batches: Iterator[pa.RecordBatch], job: Job) -> Iterator[Answer]:
        from ..commands.batching import Batches

        return Batches(launch, settings, names, job).answers(batches)

    inputs = [Column("record", TEXT, flow.let(types.as_json_object(given)))]
    inputs += [_object(flow, others)] if others else []
    exists, *cells = flow.batch(
        inputs, [BOOLEAN, *[TEXT] * len(wanted)], process, effects=True, rows_per_batch=settings["batch_size"]
    )
    flow.keep(exists.id)
    values = [_typed(flow, name, cell, type) for (name, type), cell in zip(wanted.items(), cells, strict=True)]
    flow.columns = [Column(name, value.type, flow.value(value)) for name, value in zip(wanted, values, strict=True)]


def _result_types(given: Sequence[Column], settings: Settings) -> dict[str, Type]:
    declared = settings.get("columns", [])
    names: list[tuple[str, SettingPath]] = [(each["name"], ("columns", at, "name")) for at, each in enumerate(declared)]
    names += [(settings["others_column"], ("others_column",))] if "others_column" in settings else []
    require_free([], names)
    if settings["only_declared"] and not names:
        raise invalid(_("Declare at least one column."), "columns")
    kept = [] if settings["only_declared"] else given
    wanted = {column.name: TEXT if column.type.blank else column.type for column in kept}
    for each in declared:
        old = types.lookup(kept, each["name"])
        wanted[old.name if old else each["name"]] = chosen_type(each["type"], each)
    return wanted


def _object(flow: Flow, others: Column) -> Column:
    """What is spread into the record. A value that is no object goes under the column's own name."""
    text = flow.let(json_sql.compact(others.id))
    whole = types.as_json_object([Column(others.name, JSON, text)])
    sql = f"CASE WHEN starts_with({text}, '{{') THEN {text} WHEN {text} IS NOT NULL THEN {whole} END"
    return Column("others", TEXT, flow.let(sql))


def _typed(flow: Flow, name: str, cell: Column, type: Type) -> Expr:
    text = json_sql.compact(cell.id) if type.kind in ("json", "text") else cell.id
    if type.kind in ("integer", "decimal"):  # many languages write 0.00001 as 1e-05
        plain = pinning.number_text(text, {"type": type.kind})
        text = f"CASE WHEN regexp_matches({text}, '^-?[0-9.]+[eE]') THEN {plain} ELSE {text} END"
    json = Expr.of(Column(name, JSON, flow.let(f"nullif({text}, 'null')")))
    return json if type.kind == "json" else conversions.cast(flow, json, type)


def _salvage(flow: Flow, settings: Settings) -> None:
    assume(flow, (each["name"] for each in settings.get("columns", [])))
    assume(flow, [settings["others_column"]] if "others_column" in settings else [])


_COLUMN = schema.record(
    {
        "name": schema.new_column(gettext_noop("Name"), gettext_noop("The key in the command's records.")),
        "type": schema.type_choice(
            gettext_noop("Type"), gettext_noop("A value that does not fit it fails the row."), default="text"
        ),
        "scale": SCALE,
    },
    required=["name"],
)
ENTRY = Step(
    label=_("Command"),
    help=_("Gives the rows to a program as a JSON array, and goes on with the array that it writes."),
    kind="order-dependent",
    settings=schema.record(
        {
            "command": schema.field(
                "string",
                gettext_noop("Program"),
                gettext_noop("Its name or path, without arguments. No shell is involved."),
                minLength=1,
                maxLength=4096,
            ),
            "args": schema.field(
                "array",
                gettext_noop("Arguments"),
                gettext_noop("Each reaches the program exactly as it is written."),
                items={"type": "string"},
                maxItems=1000,
            ),
            "asset": schema.field(
                "string",
                gettext_noop("Bundle"),
                gettext_noop("A zip file. It is unpacked into the folder in which the program starts."),
                minLength=1,
            ),
            "columns": schema.field(
                "array",
                gettext_noop("New or retyped columns"),
                gettext_noop("The input columns are read back too, with the types that they had."),
                items=_COLUMN,
                maxItems=limits.COLUMNS,
            ),
            "only_declared": schema.field(
                "boolean",
                gettext_noop("Keep only the declared columns"),
                gettext_noop("For a program whose records are not the ones that it was given."),
                default=False,
                x_advanced=True,
            ),
            "others_column": schema.new_column(
                gettext_noop("Column for other keys"),
                gettext_noop(
                    "Takes the keys that no column has as one JSON object, and hands them to the next command."
                ),
                x_advanced=True,
            ),
            "environment": schema.field(
                "object",
                gettext_noop("Environment variables"),
                gettext_noop("Besides these, the program gets only PATH, HOME, TMPDIR, LANG and TZ."),
                additionalProperties={"type": "string", "title": gettext_noop("Value")},
                x_key_title=gettext_noop("Name"),
                x_advanced=True,
            ),
            "cwd": schema.field(
                "string",
                gettext_noop("Working folder"),
                gettext_noop("Where the program starts, if not in its bundle or its usual folder."),
                minLength=1,
                x_advanced=True,
            ),
            "batch_size": schema.field(
                "integer",
                gettext_noop("Rows per batch"),
                gettext_noop("The program is started once for each batch."),
                minimum=1,
                maximum=1_000_000,
                default=10_000,
                x_advanced=True,
            ),
            "timeout_ms": schema.field(
                "integer",
                gettext_noop("Time limit (ms)"),
                gettext_noop("For one batch."),
                minimum=1,
                maximum=86_400_000,
                default=60_000,
                x_advanced=True,
            ),
        },
        required=["command"],
    ),
    build=build,
    salvage=_salvage,
    summary=lambda settings: shlex.join([settings["command"], *settings.get("args", [])]),
    examples=[
        Example(
            _("Edit the JSON text with sed"),
            {"command": "sed", "args": ["s/Christiania/Oslo/g"]},
            given="id,town\n1,Christiania\n2,Ely\n",
            gives="id,town\n1,Oslo\n2,Ely\n",
        )
    ],
)
