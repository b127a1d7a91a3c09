import json
from dataclasses import replace
from decimal import Decimal

from .. import limits, schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..formulas import conversions
from ..formulas.expression import Expr, constant
from ..messages import _, gettext_noop, shortened
from ..planning.parameters import Value
from ..rows import Fault
from ..scripts import binding
from ..scripts.interface import CODE_CHARACTERS, ENGINES, PARTS, Engine, Program
from ..shaping.columns import SCALE, assume, require_free
from ..types import JSON, TEXT, Column, Type

_SHOWN_COLUMNS = 4  # of those that the script uses, beside its error


def build(flow: Flow, settings: Settings) -> None:
    engine, declared = ENGINES[settings["engine"]], settings.get("columns", [])
    require_free([], [(each["name"], ("columns", at, "name")) for at, each in enumerate(declared)])
    program, used = _program(flow, engine, settings)
    # Arrow is slow to import, and an engine that the survey has started gets ready meanwhile.
    from ..scripts import wire
    from ..scripts.driver import Script

    engine.check(program)
    script = Script(
        engine,
        program,
        seconds=settings["timeout_ms"] / 1000,
        parameters="\n".join(map(_as_column, flow.context.parameters.values())),
        tables={name: flow.table(name, part) for name, part in program.usage.tables.items()},
    )
    output_types = [binding.output_type(flow, each) for each in declared]
    entries = [Column(column.name, TEXT, flow.let(wire.entry_sql(column))) for column in used]
    may_stop = "ABORT_TRANSFORMATION" in program.usage.variables
    goes_on, error, *made = flow.batch(
        entries, script.layout, script, is_row_wise=script.is_row_wise, may_stop=may_stop
    )

    shown = tuple(flow.column(each.name) for each in used[:_SHOWN_COLUMNS])
    flow.fail([Fault(f"{error.id} IS NOT NULL", _("The script failed."), shown, error.id)])
    flow.keep(goes_on.id)
    changes = made[len(declared) :]
    for at, is_set, value in zip(script.carried, changes[::2], changes[1::2], strict=True):
        old = flow.column(used[at].name)
        type = replace(old.type, blank=False)
        new = _typed(flow, old.name, value, type)
        flow.put(old.name, replace(new, sql=f"CASE WHEN {is_set.id} THEN {new.sql} ELSE {old.id} END", type=type))
    for each, value, type in zip(declared, made, output_types, strict=False):
        flow.put(each["name"], _typed(flow, each["name"], value, type))


def _program(flow: Flow, engine: Engine, settings: Settings) -> tuple[Program, list[Column]]:
    scripts = {part: settings.get(part, "").replace("\r\n", "\n").replace("\r", "\n") for part in PARTS}
    usage, declared = engine.survey(scripts), settings.get("columns", [])
    used = binding.used_columns(flow, usage, declared)
    inputs = [binding.as_input(column.name, column.type, usage) for column in used]
    outputs = [binding.as_output(flow, each, inputs, usage) for each in declared]
    parameters = [
        binding.as_parameter(name, value, usage, [*inputs, *outputs]) for name, value in flow.context.parameters.items()
    ]
    constants = {
        "stepName": flow.step_name,
        "transName": flow.context.pipeline_name,
        "rowMeta": [{"name": column.name, "type": column.type.kind} for column in flow.columns],
    }
    mentioned = {name: value for name, value in constants.items() if name in usage.variables or usage.everything}
    return Program(scripts, usage, inputs, outputs, parameters, mentioned, settings.get("on_error") == "empty"), used


def _as_column(value: Value | float) -> str:
    exact = constant(value).constant
    return json.dumps([f"{exact:f}" if isinstance(exact, Decimal) else exact])


def _typed(flow: Flow, name: str, value: Column, type: Type) -> Expr:
    if type.kind == "json":
        return Expr(f"nullif({value.id}, 'null')", JSON)
    given = Expr.of(replace(value, name=name))
    return given if value.type.kind == type.kind else conversions.cast(flow, given, type)


def _summary(settings: Settings) -> str:
    first_line = next((line.strip() for line in settings["code"].splitlines() if line.strip()), "")
    return f"{ENGINES[settings['engine']].label}: {shortened(first_line)}"


def _code(title: str, description: str, **more: object) -> schema.Schema:
    return schema.field("string", title, description, maxLength=CODE_CHARACTERS, x_widget="code", **more)


_COLUMN = schema.record(
    {
        "name": schema.new_column(gettext_noop("Name"), gettext_noop("A new column, or one to replace.")),
        "type": schema.type_choice(
            gettext_noop("Type"),
            gettext_noop("A value that does not fit it fails the row. If left out, the replaced column's, or text."),
        ),
        "scale": SCALE,
        "result": schema.field(
            "boolean",
            gettext_noop("Result"),
            gettext_noop("Take the value of the script's last expression, not the variable of this name."),
            default=False,
        ),
    },
    required=["name"],
)
ENTRY = Step(
    label=_("Script"),
    help=_(
        "Runs Python or JavaScript for each row, in a sandbox. Each column is a variable, and so are row, lastRow, "
        "rowNumber and step."
    ),
    kind="order-dependent",
    settings=schema.record(
        {
            "engine": schema.choice(
                gettext_noop("Engine"),
                gettext_noop("The language of the scripts."),
                {name: engine.label.template for name, engine in ENGINES.items()},
                default="python",
            ),
            "code": _code(gettext_noop("Script"), gettext_noop("Runs once for each row."), minLength=1),
            "columns": schema.field(
                "array",
                gettext_noop("Output columns"),
                gettext_noop("Each takes the variable of its name. Other columns pass unchanged."),
                items=_COLUMN,
                maxItems=limits.COLUMNS,
            ),
            "start": _code(
                gettext_noop("Start script"),
                gettext_noop("Runs before the first row. The other scripts share its variables and functions."),
                x_advanced=True,
            ),
            "end": _code(
                gettext_noop("End script"),
                gettext_noop("Runs after the last row, and can add rows with step.putRow."),
                x_advanced=True,
            ),
            "timeout_ms": schema.field(
                "integer",
                gettext_noop("Time limit in milliseconds"),
                gettext_noop("How long one row, or the start or end script, may take."),
                minimum=100,
                maximum=600_000,
                default=10_000,
                x_advanced=True,
            ),
        },
        required=["code"],
    ),
    build=build,
    salvage=lambda flow, settings: assume(flow, (each["name"] for each in settings.get("columns", []))),
    summary=_summary,
    examples=[
        Example(
            _("A running total, in Python"),
            {
                "engine": "python",
                "code": "total = amount + (lastRow['total'] if lastRow else 0)",
                "columns": [{"name": "total", "type": "decimal", "scale": 2}],
            },
            given="amount\n1.10\n2.20\n",
            gives="amount,total\n1.10,1.10\n2.20,3.30\n",
        ),
        Example(
            _("A label from the last expression, in JavaScript"),
            {
                "engine": "javascript",
                "code": "`${rowNumber}. ${town.toUpperCase()}`",
                "columns": [{"name": "label", "type": "text", "result": True}],
            },
            given="town\nEly\nRye\n",
            gives="town,label\nEly,1. ELY\nRye,2. RYE\n",
        ),
    ],
)
