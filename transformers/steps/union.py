from collections.abc import Iterable

from .. import schema
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow, OtherTable
from ..formulas import logic
from ..formulas.expression import Expr
from ..messages import _, gettext_noop
from ..problems import Invalid, Problem
from ..shaping.columns import assume
from ..shaping.merging import lossless_type
from ..types import Column


def build(flow: Flow, settings: Settings) -> None:
    other = flow.table(settings["table"], "table")
    own = {column.name.casefold(): column for column in flow.columns}
    _check_types(own, other, settings["table"])

    # Where the types differ, each side gets an id of its own. They are merged later, where a row can fail.
    upper = {key: flow.new_column(column.name, column.type) for key, column in own.items()}
    lower = {}
    for column in other.columns:
        above = upper.get(column.name.casefold())
        same = above and above.type == column.type
        lower[column.name.casefold()] = above if above and same else flow.new_column(column.name, column.type)

    def select(old: Iterable[Column], new: Iterable[Column], rows: str) -> str:
        items = [f"{before.id} AS {after.id}" for before, after in zip(old, new, strict=True)]
        return f"SELECT {', '.join([*items, '0 AS present'])} FROM {rows}"

    sides = select(own.values(), upper.values(), flow.rows), select(other.columns, lower.values(), other.relation)
    columns = [*upper.values(), *(lower[key] for key in lower if key not in own)]
    flow.reshape(" UNION ALL BY NAME ".join(sides), columns, streams=True)
    for key, above in upper.items():
        if lower.get(key, above) != above:
            flow.put(above.name, logic.coalesce(flow, [Expr.of(above), Expr.of(lower[key])]))


def _check_types(own: dict[str, Column], other: OtherTable, table: str) -> None:
    problems = []
    for theirs in other.columns:
        if (column := own.get(theirs.name.casefold())) and not lossless_type([column.type, theirs.type]):
            message = _(
                "“%(name)s” is %(own_type)s here, but %(other_type)s in the table “%(table)s”. "
                "Change the type of one, or pin it in its source.",
                name=column.name,
                own_type=column.type.label,
                other_type=theirs.type.label,
                table=table,
            )
            problems.append(Problem(message, ("table",)))
    if problems:
        raise Invalid(*problems)


ENTRY = Step(
    label=_("Append table"),
    help=_("Adds another table's rows below these. Columns are matched by name, and a missing one is null."),
    kind="blocking",
    settings=schema.record(
        {"table": schema.table(gettext_noop("Other table"), gettext_noop("Its result is used, after its steps."))},
        required=["table"],
    ),
    build=build,
    salvage=lambda flow, settings: assume(flow, (each.name for each in flow.table(settings["table"]).columns)),
    summary=lambda settings: settings["table"],
    examples=[
        Example(
            _("Two months in one table"),
            {"table": "february"},
            given="id,amount\n1,5\n",
            others={"february": "amount,id,note\n2.50,2,rush\n"},
            gives="id,amount,note\n1,5.00,\n2,2.50,rush\n",
        )
    ],
)
