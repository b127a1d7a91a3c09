from dataclasses import replace

from .. import schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..messages import _, gettext_noop
from ..shaping.columns import assume, named_by_keys, require_free, without


def build(flow: Flow, settings: Settings) -> None:
    names = settings["columns"]
    renamed = named_by_keys(flow, names, "columns")
    require_free(without(flow.columns, renamed), [(new, ("columns", old)) for old, new in names.items()])
    new_names = {column.name: new for column, new in zip(renamed, names.values(), strict=True)}
    flow.columns = [replace(column, name=new_names.get(column.name, column.name)) for column in flow.columns]


ENTRY = Step(
    label=_("Rename columns"),
    help=_("Gives columns new names, all at once, so two can swap theirs."),
    kind="row-wise",
    settings=schema.record(
        {
            "columns": schema.field(
                "object",
                gettext_noop("New names"),
                gettext_noop("The other columns keep theirs."),
                propertyNames={"x-widget": "column"},
                additionalProperties=schema.new_column(
                    gettext_noop("New name"), gettext_noop("It must not be in use.")
                ),
                minProperties=1,
                x_key_title=gettext_noop("Column"),
            )
        },
        required=["columns"],
    ),
    build=build,
    salvage=lambda flow, settings: assume(flow, settings["columns"].values()),
    summary=lambda settings: ", ".join(f"{old} → {new}" for old, new in settings["columns"].items()),
    examples=[
        Example(
            _("A clearer name"), {"columns": {"qty": "quantity"}}, given="id,qty\n1,3\n", gives="id,quantity\n1,3\n"
        )
    ],
)
