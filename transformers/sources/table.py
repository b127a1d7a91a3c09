from .. import schema
from ..catalogue import Source
from ..messages import _, gettext_noop
from ..rows import Rows

ENTRY = Source(
    label=_("Another table"),
    help=_("Starts from the result of another table in this pipeline."),
    settings=schema.record(
        {"table": schema.table(gettext_noop("Table"), gettext_noop("Its rows after its last step."))},
        required=["table"],
    ),
    read=lambda context, settings: Rows("", [], table=settings["table"]),
)
