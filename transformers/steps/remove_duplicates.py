from .. import schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..messages import _, gettext_noop
from ..shaping import order


def build(flow: Flow, settings: Settings) -> None:
    key = flow.named_columns(settings.get("columns", []), "columns") or flow.columns
    flow.keep(f"NOT {order.repeats(flow, key, from_end=settings['keep'] == 'last')}")


ENTRY = Step(
    label=_("Remove duplicates"),
    help=_("Keeps one of each set of rows that agree. Here, null agrees with null."),
    kind="blocking",
    settings=schema.record(
        {
            "columns": schema.columns(
                gettext_noop("Compare"), gettext_noop("If none is chosen, whole rows are compared."), minItems=0
            ),
            "keep": schema.choice(
                gettext_noop("Keep"),
                gettext_noop("The row that is kept stays in its place."),
                {"first": gettext_noop("The first row"), "last": gettext_noop("The last row")},
                default="first",
            ),
        }
    ),
    build=build,
    salvage=lambda flow, settings: None,
    summary=lambda settings: ", ".join(settings.get("columns", [])) or "*",
    examples=[
        Example(
            _("Each customer's latest town"),
            {"columns": ["customer"], "keep": "last"},
            given="customer,town\n7,Kiel\n8,Ulm\n7,Jena\n",
            gives="customer,town\n8,Ulm\n7,Jena\n",
        )
    ],
)
