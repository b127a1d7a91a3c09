from random import Random

from .. import schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..messages import _, gettext_noop
from ..problems import invalid
from ..shaping import order


def build(flow: Flow, settings: Settings) -> None:
    if ("rows" in settings) == ("percent" in settings):
        raise invalid(_("Give either a number of rows or a percentage."), "rows")
    # A row's lot follows from its position and the seed alone, so the number of threads has no say.
    rows, position, chosen = flow.rows, flow.position, flow.new_id()
    lot = f"hash(xor(CAST({Random(int(settings['seed'])).getrandbits(64)} AS UBIGINT), hash({position})))"
    if "percent" in settings:
        select = f"SELECT *, {lot} % 100 < {int(settings['percent'])} AS {chosen} FROM {rows}"
        flow.reshape(select, flow.columns, traceable=True)
        flow.keep(chosen)
    else:
        winners = f"SELECT * FROM {rows} ORDER BY {lot} LIMIT {int(settings['rows'])}"
        order.keep_only(flow, f"SELECT * FROM ({winners}) ORDER BY {position}")


ENTRY = Step(
    label=_("Random sample"),
    help=_("Keeps rows chosen by chance, in their order. The same seed picks the same rows again."),
    kind="blocking",
    settings=schema.record(
        {
            "rows": schema.field(
                "integer", gettext_noop("Rows"), gettext_noop("Exactly this many are kept."), **order.ROW_COUNT
            ),
            "percent": schema.field(
                "integer",
                gettext_noop("Percent"),
                gettext_noop("Instead of a number of rows: each row's chance of being kept."),
                minimum=0,
                maximum=100,
            ),
            "seed": schema.field(
                "integer",
                gettext_noop("Seed"),
                gettext_noop("Another number gives another sample."),
                default=1,
                minimum=0,
                maximum=2**32,
            ),
        }
    ),
    build=build,
    salvage=lambda flow, settings: None,
    summary=lambda settings: f"{settings['percent']} %" if "percent" in settings else str(settings.get("rows", "")),
    examples=[Example(_("Two of five"), {"rows": 2, "seed": 2}, given="id\n1\n2\n3\n4\n5\n", gives="id\n2\n5\n")],
)
