from .. import schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..messages import _, gettext_noop


def build(flow: Flow, settings: Settings) -> None:
    keys = [
        f"{flow.column(key['column'], 'by', at, 'column').id} {'DESC' if key['descending'] else 'ASC'} NULLS LAST"
        for at, key in enumerate(settings["by"])
    ]
    # DuckDB's sort is not stable, so the old position breaks ties.
    flow.reshape(f"SELECT * FROM {flow.rows} ORDER BY {', '.join(keys)}, {flow.position}", flow.columns, traceable=True)


_KEY = schema.record(
    {
        "column": schema.column(gettext_noop("Column"), gettext_noop("Text is sorted by its Unicode code points.")),
        "descending": schema.field(
            "boolean", gettext_noop("Descending"), gettext_noop("The largest value comes first."), default=False
        ),
    },
    required=["column"],
)
ENTRY = Step(
    label=_("Sort"),
    help=_("Puts the rows in order. Rows that tie keep their order, and nulls come last."),
    kind="blocking",
    settings=schema.record(
        {
            "by": schema.field(
                "array", gettext_noop("Sort by"), gettext_noop("Later columns break ties."), items=_KEY, minItems=1
            )
        },
        required=["by"],
    ),
    build=build,
    salvage=lambda flow, settings: None,
    summary=lambda settings: ", ".join(
        f"{key['column']} {'↓' if key['descending'] else '↑'}" for key in settings["by"]
    ),
    examples=[
        Example(
            _("The largest amount first"),
            {"by": [{"column": "amount", "descending": True}]},
            given="id,amount\n1,5\n2,\n3,20\n4,5\n",
            gives="id,amount\n3,20\n1,5\n4,5\n2,\n",
        )
    ],
)
