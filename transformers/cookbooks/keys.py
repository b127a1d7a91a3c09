"""Looking values up by a key, without ever multiplying a row."""

from collections.abc import Sequence

from .. import types
from ..document import Settings
from ..flow import Flow
from ..formulas.expression import Expr, made
from ..messages import _
from ..problems import invalid
from ..shaping.merging import lossless_type
from ..types import Column
from .values import Values, is_counted


def fetch(flow: Flow, wanted: Values, key: Settings) -> list[Expr]:
    """The `columns` of a mapping key."""
    if len(wanted) != 1 or not is_counted(wanted):
        raise invalid(_("The key's atomic transformers must leave one value."), "column")
    other = flow.table(key["table"], "table")
    theirs = types.require(other.columns, key["matches"], "matches")
    columns = [types.require(other.columns, name, "columns", at) for at, name in enumerate(key["columns"])]
    [value] = wanted
    missing, fetched = first_match(flow, value, other.relation, theirs, columns)
    if key["unmatched"] == "empty":
        return fetched
    reason = _("The table “%(table)s” has no row with this key.", table=key["table"])
    return [each.failing(missing, reason) for each in fetched]


def first_match(
    flow: Flow, value: Expr, relation: str, key: Column, columns: Sequence[Column]
) -> tuple[str, list[Expr]]:
    """A condition for a value that is not null and has no match, and the columns of the first row that matches."""
    type = lossless_type([value.type, key.type])
    if type is None:
        message = _(
            "The key is %(own_type)s, but “%(other)s” is %(other_type)s. Convert it first.",
            own_type=value.type.label,
            other=key.name,
            other_type=key.type.label,
        )
        raise invalid(message)
    own, found, ids = flow.let(value.sql), flow.new_id(), [flow.new_id() for _column in columns]
    # Inner names are words, so that the ids of `relation` never meet those of the rows.
    items = ", ".join(f"{column.id} AS fetched_{at}" for at, column in enumerate(columns))
    comparable = f"TRY_CAST({key.id} AS {type.sql})"
    numbered = (
        f"SELECT {items}, {comparable} AS wanted, row_number() OVER () AS place FROM {relation} "
        f"WHERE {comparable} IS NOT NULL OR {key.id} IS NULL"
    )
    firsts = ", ".join(f"arg_min_null(fetched_{at}, place) AS fetched_{at}" for at in range(len(columns)))
    theirs = f"SELECT wanted, true AS matched, {firsts} FROM ({numbered}) GROUP BY wanted"
    taken = ", ".join(f"fetched_{at} AS {id}" for at, id in enumerate(ids))
    select = (
        f"SELECT {flow.rows}.*, matched AS {found}, {taken} FROM {flow.rows} LEFT JOIN ({theirs}) "
        f"ON TRY_CAST({own} AS {type.sql}) IS NOT DISTINCT FROM wanted AND ({own} IS NULL) = (wanted IS NULL) "
        f"ORDER BY {flow.position}"
    )
    flow.reshape(select, flow.columns, traceable=True)
    fetched = [made(id, column.type, [value]) for id, column in zip(ids, columns, strict=True)]
    return f"({found} IS NULL AND {own} IS NOT NULL)", fetched
