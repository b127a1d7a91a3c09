from dataclasses import replace

from .. import schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..formulas.conversions import to_text
from ..formulas.expression import Expr, made
from ..messages import _, gettext_noop
from ..reading import spellings
from ..shaping import lookups
from ..shaping.columns import assume
from ..sql import literal
from ..types import TEXT


def _values(settings: Settings) -> dict[str, str]:
    return {old: lookups.text_of(new) for old, new in settings["values"].items()}


def build(flow: Flow, settings: Settings) -> None:
    column, values = flow.column(settings["column"], "column"), _values(settings)
    place = lookups.place_in(flow, column, list(values), [("values", old) for old in values])

    old, filled = Expr.of(column), [new for new in values.values() if new]
    new = flow.let(f"[{', '.join(literal(new) if new else 'NULL::VARCHAR' for new in values.values())}][{place}]")
    if column.type.kind in ("text", "json") or None in lookups.respelled(filled, column.type):
        old = replace(to_text(flow, old), type=TEXT)
    else:
        new = spellings.standard(column.type.kind).read(new, column.type, spare_zeros=True)

    otherwise = old.sql if settings["unlisted"] == "keep" else "NULL"
    result = made(f"CASE WHEN {place} IS NULL THEN {otherwise} ELSE {new} END", old.type, [old])
    unlisted = f"({place} IS NULL AND {column.id} IS NOT NULL)"
    if settings["unlisted"] == "fail":
        result = result.failing(unlisted, _("The value is not in the list."))
    flow.put(settings.get("into", column.name), result)
    flow.count("replaced", _("replaced"), f"{place} IS NOT NULL")
    flow.count("unlisted", _("not in the list"), unlisted)


ENTRY = Step(
    label=_("Replace values"),
    help=_("Swaps whole values by a list. The column keeps its type if all new values have it, and is text otherwise."),
    kind="row-wise",
    settings=schema.record(
        {
            "column": schema.column(gettext_noop("Column"), gettext_noop("Letter case and spaces count.")),
            "values": schema.field(
                "object",
                gettext_noop("Replacements"),
                gettext_noop("On either side, an empty entry stands for null."),
                additionalProperties={"type": lookups.VALUE_TYPES, "title": gettext_noop("New value")},
                minProperties=1,
                x_key_title=gettext_noop("Old value"),
            ),
            "unlisted": schema.choice(
                gettext_noop("Other values"),
                gettext_noop("What happens to a value that is not in the list. Null stays null."),
                {
                    "keep": gettext_noop("Keep them"),
                    "empty": gettext_noop("Make them null"),
                    "fail": gettext_noop("Fail the row"),
                },
                default="keep",
            ),
            "into": schema.new_column(
                gettext_noop("Result column"), gettext_noop("If left out, the column is replaced."), x_advanced=True
            ),
        },
        required=["column", "values"],
    ),
    build=build,
    salvage=lambda flow, settings: assume(flow, [settings.get("into") or settings["column"]]),
    summary=lambda settings: (
        f"{settings['column']}: " + ", ".join(map(" → ".join, list(_values(settings).items())[:5]))
    ),
    examples=[
        Example(
            _("Codes as words"),
            {"column": "status", "values": {"P": "paid", "O": "open", "": "unknown"}},
            given="id,status\n1,P\n2,\n3,X\n",
            gives="id,status\n1,paid\n2,unknown\n3,X\n",
        )
    ],
)
