from .. import schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..messages import _, gettext_noop
from ..rows import Fault
from ..shaping import json_values
from ..shaping.columns import SCALE, assume, expand, require_free, without
from ..types import INTEGER, Column


def build(flow: Flow, settings: Settings) -> None:
    column = flow.column(settings["column"], "column")
    name, number_name = settings.get("into", column.name), settings.get("number_column")
    numbering = [(number_name, ("number_column",))] if number_name else []
    require_free(without(flow.columns, [column]), [(name, ("into",)), *numbering])
    json = json_values.as_json(flow, column)
    flow.fail([Fault(f"NOT starts_with({json}, '[') AND {json} <> 'null'", _("The value is not a list."), (column,))])

    entries = json_values.entries(flow, json)
    entry, number = flow.new_id(), flow.new_id()
    # The shorter of two lists is padded with null, so a row without entries still gives one row.
    numbers = "[NULL]"
    if number_name or settings["skip_empty"]:
        numbers = f"CASE WHEN len({entries}) > 0 THEN range(1, len({entries}) + 1) ELSE {numbers} END"
    select = f"SELECT *, unnest({entries}) AS {entry}, unnest({numbers}) AS {number} FROM {flow.rows}"
    flow.reshape(select, flow.columns, traceable=True, streams=True)
    if settings["skip_empty"]:
        flow.keep(f"{number} IS NOT NULL")

    value = json_values.typed(flow, entry, name, settings["to"], settings)
    numbered = [Column(number_name, INTEGER, number)] if number_name else []
    expand(flow, column, [*numbered, Column(name, value.type, flow.value(value))])


ENTRY = Step(
    label=_("List to rows (explode JSON)"),
    help=_("Makes a row for each entry of a JSON list, and repeats the other columns."),
    kind="row-wise",
    settings=schema.record(
        {
            "column": json_values.COLUMN,
            "to": schema.type_choice(
                gettext_noop("Type of the entries"),
                gettext_noop("Leave objects as JSON, and flatten them next."),
                default="json",
            ),
            "scale": SCALE | {"x-advanced": True},
            "into": schema.new_column(
                gettext_noop("Column for the entries"), gettext_noop("If left out, it takes the list's name.")
            ),
            "number_column": schema.new_column(
                gettext_noop("Column for their numbers"), gettext_noop("Each entry's place in its list, from 1.")
            ),
            "skip_empty": schema.field(
                "boolean",
                gettext_noop("Drop rows without entries"),
                gettext_noop("Otherwise such a row stays, with null as its entry."),
                default=False,
            ),
        },
        required=["column"],
    ),
    build=build,
    salvage=lambda flow, settings: assume(
        flow, (settings[each] for each in ("into", "number_column") if each in settings)
    ),
    summary=lambda settings: settings["column"],
    examples=[
        Example(
            _("A row for each tag"),
            {"column": "tags", "into": "tag", "to": "text"},
            given='id,tags\n1,"[""new"",""sale""]"\n2,[]\n',
            gives="id,tag\n1,new\n1,sale\n2,\n",
        )
    ],
)
