from .. import schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..messages import _, gettext_noop
from ..shaping import order


def build(flow: Flow, settings: Settings) -> None:
    order.keep_only(flow, f"SELECT * FROM {flow.rows} LIMIT {int(settings['rows'])} OFFSET {int(settings['skip'])}")


ENTRY = Step(
    label=_("First rows"),
    help=_("Keeps a number of rows from the top and drops the rest."),
    kind="order-dependent",
    settings=schema.record(
        {
            "rows": schema.field("integer", gettext_noop("Rows"), gettext_noop("How many to keep."), **order.ROW_COUNT),
            "skip": schema.field(
                "integer", gettext_noop("Skip"), gettext_noop("How many to drop first."), default=0, **order.ROW_COUNT
            ),
        },
        required=["rows"],
    ),
    build=build,
    salvage=lambda flow, settings: None,
    summary=lambda settings: f"{settings['skip'] + 1}–{settings['skip'] + settings['rows']}",
    examples=[Example(_("The top two"), {"rows": 2}, given="item\npan\nlid\nwhisk\n", gives="item\npan\nlid\n")],
)
