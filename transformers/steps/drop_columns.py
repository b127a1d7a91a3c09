from .. import schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..messages import _, gettext_noop
from ..shaping.columns import without


def build(flow: Flow, settings: Settings) -> None:
    flow.columns = without(flow.columns, flow.named_columns(settings["columns"], "columns"))


ENTRY = Step(
    label=_("Drop columns"),
    help=_("Removes the chosen columns and keeps all others."),
    kind="row-wise",
    settings=schema.record(
        {"columns": schema.columns(gettext_noop("Columns"), gettext_noop("The columns to remove."))},
        required=["columns"],
    ),
    build=build,
    salvage=build,
    summary=lambda settings: ", ".join(settings["columns"]),
    examples=[Example(_("Without the note"), {"columns": ["note"]}, given="id,note\n1,rush\n", gives="id\n1\n")],
)
