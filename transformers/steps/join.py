"""A hash join loses the order of rows, so both sides are numbered and the result is sorted by those numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .. import schema, types
from ..catalogue import Example, Step
from ..document import Settings
from ..flow import Flow, OtherTable
from ..formulas import logic
from ..formulas.expression import Expr
from ..messages import _, gettext_noop
from ..problems import Invalid, invalid
from ..shaping.columns import named_by_keys, without
from ..shaping.merging import lossless_type
from ..types import Column, Type


@dataclass(frozen=True)
class _Key:
    own: Column
    other: Column
    type: Type

    def comparable(self, column: Column) -> str:
        """A number that is too large for the common type equals none of the other side's, and so does null."""
        return column.id if column.type.sql == self.type.sql else f"TRY_CAST({column.id} AS {self.type.sql})"


def build(flow: Flow, settings: Settings) -> None:
    other, kind = flow.table(settings["table"], "table"), settings["kind"]
    keys = _keys(flow, other, settings)
    if kind in ("semi", "anti"):
        matched = _look_up(flow, other, keys)
        flow.keep(matched if kind == "semi" else f"NOT {matched}")
    else:
        _join(flow, other, keys, _brought(other, keys, settings), settings)


def _keys(flow: Flow, other: OtherTable, settings: Settings) -> list[_Key]:
    keys, problems = [], []
    for own, (name, others_name) in zip(
        named_by_keys(flow, settings["keys"], "keys"), settings["keys"].items(), strict=True
    ):
        try:
            theirs = types.require(other.columns, others_name, "keys", name)
            type = lossless_type([own.type, theirs.type])
            if type is None or {own.type.kind, theirs.type.kind} == {"date", "datetime"}:
                message = _(
                    "“%(own)s” is %(own_type)s, but “%(other)s” in the table “%(table)s” is %(other_type)s. "
                    "Change the type of one, or pin it in its source.",
                    own=own.name,
                    own_type=own.type.label,
                    other=theirs.name,
                    table=settings["table"],
                    other_type=theirs.type.label,
                )
                raise invalid(message, "keys", name)
            keys.append(_Key(own, theirs, type))
        except Invalid as error:
            problems += error.problems
    if problems:
        raise Invalid(*problems)
    return keys


def _brought(other: OtherTable, keys: Sequence[_Key], settings: Settings) -> list[Column]:
    if names := settings.get("columns"):
        return [types.require(other.columns, name, "columns", at) for at, name in enumerate(names)]
    return without(other.columns, (key.other for key in keys))


def _other_keys(keys: Sequence[_Key]) -> str:
    return ", ".join(f"{key.comparable(key.other)} AS key_{at}" for at, key in enumerate(keys))


def _on(keys: Sequence[_Key]) -> str:
    return " AND ".join(f"{key.comparable(key.own)} = key_{at}" for at, key in enumerate(keys))


def _look_up(flow: Flow, other: OtherTable, keys: Sequence[_Key]) -> str:
    """An id that is true for the rows that have a match."""
    matched = flow.new_id()
    known = f"SELECT DISTINCT {_other_keys(keys)} FROM {other.relation}"
    joined = f"{flow.rows} LEFT JOIN ({known}) ON {_on(keys)}"
    select = f"SELECT {flow.rows}.*, key_0 IS NOT NULL AS {matched} FROM {joined} ORDER BY {flow.position}"
    flow.reshape(select, flow.columns, traceable=True)
    return matched


def _join(flow: Flow, other: OtherTable, keys: Sequence[_Key], brought: Sequence[Column], settings: Settings) -> None:
    full, position = settings["kind"] == "full", flow.position
    names = types.unique_names(
        [*(each.name for each in flow.columns), *(settings["prefix"] + each.name for each in brought)]
    )
    added = [flow.new_column(name, old.type) for name, old in zip(names[len(flow.columns) :], brought, strict=True)]
    their_keys = [flow.new_column(key.other.name, key.other.type) for key in keys]
    match, several = flow.new_id(), flow.new_id()

    pairs = zip([*brought, *(key.other for key in keys)], [*added, *their_keys], strict=True)
    items = ", ".join(f"{old.id} AS {new.id}" for old, new in pairs)
    numbered = f"SELECT {items}, {_other_keys(keys)}, row_number() OVER () AS {match} FROM {other.relation}"
    same_key = ", ".join(f"key_{at}" for at in range(len(keys)))
    # Only the first of several matches is marked, so that each multiplied row is counted once.
    firsts = f"SELECT min({match}) FROM ({numbered}) GROUP BY {same_key} HAVING count(*) > 1"
    theirs = f"SELECT *, {match} IN ({firsts}) AS {several} FROM ({numbered})"
    joined = f"{flow.rows} {'FULL' if full else 'LEFT'} JOIN ({theirs}) ON {_on(keys)}"
    select = f"SELECT * FROM {joined} ORDER BY {position} NULLS LAST, {match}"
    flow.reshape(select, [*flow.columns, *added], traceable=not full)

    flow.count("unmatched", _("without a match"), f"{match} IS NULL")
    flow.count("multiplied", _("with several matches"), f"{several} AND {position} IS NOT NULL")
    if settings["kind"] == "inner":
        flow.keep(f"{match} IS NOT NULL")
    elif full:
        flow.count("other_only", _("only in the other table"), f"{position} IS NULL")
        for key, their_key in zip(keys, their_keys, strict=True):
            either = logic.coalesce(flow, [Expr.of(key.own), Expr.of(their_key)])
            flow.put(key.own.name, replace(either, type=key.type))


def salvage(flow: Flow, settings: Settings) -> None:
    if settings.get("kind") not in ("semi", "anti"):
        names = [
            *(each.name for each in flow.columns),
            *(settings.get("prefix", "") + each.name for each in flow.table(settings["table"]).columns),
        ]
        flow.columns = [
            *flow.columns,
            *(flow.new_column(name, types.BLANK) for name in types.unique_names(names)[len(flow.columns) :]),
        ]


_OTHER_COLUMN = schema.field(
    "string",
    gettext_noop("Column of the other table"),
    gettext_noop("It must have the same type."),
    minLength=1,
    x_widget="other-column",
)
_KINDS = {
    "left": gettext_noop("All rows of this table"),
    "inner": gettext_noop("Only rows with a match"),
    "full": gettext_noop("All rows of both tables"),
    "semi": gettext_noop("Only rows with a match, adding no columns"),
    "anti": gettext_noop("Only rows without a match"),
}
ENTRY = Step(
    label=_("Join"),
    help=_("Looks up each row in another table and adds its columns. A row with several matches is repeated."),
    kind="blocking",
    settings=schema.record(
        {
            "table": schema.table(gettext_noop("Other table"), gettext_noop("Its result is used, after its steps.")),
            "keys": schema.field(
                "object",
                gettext_noop("Match on"),
                gettext_noop("All of these must be equal. Null matches nothing."),
                propertyNames={"x-widget": "column"},
                additionalProperties=_OTHER_COLUMN,
                minProperties=1,
                x_key_title=gettext_noop("Column of this table"),
            ),
            "kind": schema.choice(gettext_noop("Keep"), gettext_noop("Which rows go on."), _KINDS, default="left"),
            "columns": schema.columns(
                gettext_noop("Columns to add"),
                gettext_noop("If none is chosen, all but the keys."),
                items={"type": "string", "minLength": 1, "x-widget": "other-column"},
                minItems=0,
            ),
            "prefix": schema.field(
                "string",
                gettext_noop("Prefix"),
                gettext_noop("It is put before each added name. A name that is still in use gets a number: name_2."),
                default="",
                x_advanced=True,
            ),
        },
        required=["table", "keys"],
    ),
    build=build,
    salvage=salvage,
    summary=lambda settings: f"{settings['table']}: " + ", ".join(map(" = ".join, settings["keys"].items())),
    examples=[
        Example(
            _("Each order's customer"),
            {"table": "customers", "kind": "left", "keys": {"customer": "id"}},
            given="order,customer\n1,8\n2,9\n",
            others={"customers": "id,town\n7,Kiel\n8,Ulm\n"},
            gives="order,customer,town\n1,8,Ulm\n2,9,\n",
        )
    ],
)
