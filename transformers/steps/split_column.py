from .. import limits, schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow
from ..formulas.conversions import to_text
from ..formulas.expression import Expr
from ..messages import _, gettext_noop
from ..shaping.columns import KEEP, assume, expand, require_free, without
from ..sql import literal
from ..types import TEXT, Column


def build(flow: Flow, settings: Settings) -> None:
    column, names = flow.column(settings["column"], "column"), settings["into"]
    staying = flow.columns if settings["keep"] else without(flow.columns, [column])
    require_free(staying, [(name, ("into", at)) for at, name in enumerate(names)])

    separator, last = literal(settings["separator"]), len(names)
    pieces = flow.let(f"string_split({to_text(flow, Expr.of(column)).sql}, {separator})")
    rest = f"CASE WHEN len({pieces}) > {last} THEN array_to_string({pieces}[{last}:], {separator})"
    parts = [*(f"{pieces}[{number}]" for number in range(1, last)), f"{rest} ELSE {pieces}[{last}] END"]
    if settings["trim"]:
        parts = [f"trim({part})" for part in parts]
    new = [Column(name, TEXT, flow.let(part)) for name, part in zip(names, parts, strict=True)]
    expand(flow, column, new, keep=settings["keep"])


ENTRY = Step(
    label=_("Split column"),
    help=_("Cuts text at a separator into several columns. The last one takes all that remains."),
    kind="row-wise",
    settings=schema.record(
        {
            "column": schema.column(gettext_noop("Column"), gettext_noop("The text to cut.")),
            "separator": schema.field(
                "string", gettext_noop("Separator"), gettext_noop("One or more characters."), minLength=1
            ),
            "into": schema.field(
                "array",
                gettext_noop("New columns"),
                gettext_noop("One name for each part. A part that is missing is null."),
                items={"type": "string", "minLength": 1, "x-widget": "new-column"},
                minItems=2,
                maxItems=limits.COLUMNS,
            ),
            "trim": schema.field(
                "boolean", gettext_noop("Trim"), gettext_noop("Removes the spaces around each part."), default=False
            ),
            "keep": KEEP,
        },
        required=["column", "separator", "into"],
    ),
    build=build,
    salvage=lambda flow, settings: assume(flow, settings["into"]),
    summary=lambda settings: f"{settings['column']} → {', '.join(settings['into'])}",
    examples=[
        Example(
            _("Postcode and town"),
            {"column": "place", "separator": " ", "into": ["postcode", "town"]},
            given="place\n01067 Dresden\n60311 Frankfurt am Main\n",
            gives="postcode,town\n01067,Dresden\n60311,Frankfurt am Main\n",
        )
    ],
)
