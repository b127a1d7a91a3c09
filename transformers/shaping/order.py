"""Values that depend on the rows before."""

from collections.abc import Sequence

from ..flow import Flow
from ..planning.stage import Shortcut
from ..types import Column

SO_FAR = "OVER (ROWS UNBOUNDED PRECEDING)"
ROW_COUNT = {"minimum": 0, "maximum": 10**15}  # the bounds of a setting that counts rows


def running(flow: Flow, windows: Sequence[str]) -> list[str]:
    """Ids for window functions that DuckDB computes as the rows stream by, which keeps their order."""
    ids = [flow.new_id() for _window in windows]
    items = ", ".join(f"{window} AS {id}" for window, id in zip(windows, ids, strict=True))
    flow.reshape(f"SELECT *, {items} FROM {flow.rows}", flow.columns, traceable=True)
    # That takes one core. A stage of their own lets the later steps use all again.
    flow.reshape(f"SELECT * FROM {flow.rows}", flow.columns, traceable=True)
    return ids


def keep_only(flow: Flow, select: str) -> None:
    """Go on with the rows that a `SELECT *` picks. The others count as dropped."""
    flow.reshape(select, flow.columns, traceable=True)
    flow.stages[-1].picks = True


def repeats(flow: Flow, key: Sequence[Column], *, from_end: bool = False) -> str:
    """An id that is true if an earlier row, or with `from_end` a later one, has the same key. Null equals null."""
    id, position = flow.new_id(), flow.position
    groups = ", ".join(column.id for column in key) or "()"
    firsts = f"SELECT {'max' if from_end else 'min'}({position}) FROM {flow.rows} GROUP BY {groups}"
    select = f"SELECT *, NOT {position} IN ({firsts}) AS {id} FROM {flow.rows} ORDER BY {position}"
    flow.reshape(select, flow.columns, traceable=True)
    return id


def violates_unique(flow: Flow, key: Sequence[Column], *, stops: bool) -> str:
    """SQL that is true if an earlier row has the same key, with no null in it. If that `stops` a run, no row moves."""
    rows, ids = flow.rows, [column.id for column in key]
    filled = " AND ".join(f"{id} IS NOT NULL" for id in ids)
    repeated = repeats(flow, key)
    if stops:
        offenders = f"SELECT 1 FROM {rows} WHERE {filled} GROUP BY {', '.join(ids)} HAVING count(*) > 1"
        flow.stages[-1].shortcut = Shortcut(f"SELECT *, false AS {repeated} FROM {rows}", offenders)
    return f"({repeated} AND {filled})"
