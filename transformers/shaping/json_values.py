"""Taking typed values out of a column of JSON."""

from collections.abc import Sequence

from .. import json_sql, schema
from ..document import Settings
from ..flow import Flow
from ..formulas import conversions
from ..formulas.expression import Expr
from ..messages import _, gettext_noop
from ..problems import invalid
from ..sql import any_of, literal
from ..types import JSON, Column
from .columns import chosen_type

COLUMN = schema.column(gettext_noop("Column"), gettext_noop("It holds JSON, or text that is JSON."))
_NUMBERS = ("integer", "decimal", "float")
_RESPELLED = "[0-9][.eE]|[0-9]{19}|-0"  # numbers that DuckDB may write in another way than it read them


def as_json(flow: Flow, column: Column) -> str:
    """An id for the column's JSON. Text that is not JSON fails the row."""
    if column.type.kind not in ("json", "text"):
        message = _("“%(name)s” holds %(type)s, and JSON is needed here.", name=column.name, type=column.type.label)
        raise invalid(message, "column")
    return column.id if column.type.kind == "json" else flow.value(conversions.cast(flow, Expr.of(column), JSON))


def _exactly(json: str, paths: str) -> str:
    found = f"json_extract({json_sql.protect(json)}, {paths})"
    return f"list_transform({found}, lambda part: {json_sql.restore('part')})"


def entries(flow: Flow, json: str) -> str:
    """An id for the JSON texts of a list's entries, or null if it is no list."""
    quickly = f"CAST(json_extract({json}, '$[*]') AS VARCHAR[])"
    return flow.let(
        f"CASE WHEN NOT starts_with({json}, '[') THEN NULL "
        f"WHEN regexp_matches({json}, '{_RESPELLED}') THEN {_exactly(json, literal('$[*]'))} ELSE {quickly} END"
    )


def parts(flow: Flow, json: str, wanted: Sequence[tuple[str, str]]) -> list[str]:
    """SQL for the JSON text at each `json_sql.path_literal`, exact enough for the kind of type that is paired with it.

    Protecting numbers costs several times as much as the extraction, so it is done only in rows that need it.
    """
    simple = [(path, kind) for path, kind in wanted if "*" not in path]  # a list of paths can hold no wildcard
    found = {}
    if simple:
        paths = ", ".join(path for path, _kind in simple)
        # Where DuckDB writes the whole just as it was, it has changed no number. That is quicker to see than a pattern.
        whole = ", '$'" * any(kind in _NUMBERS for _path, kind in simple)
        quick = flow.let(f"CAST(json_extract({json}, [{paths}{whole}]) AS VARCHAR[])")
        respelled = flow.let(f"{quick}[-1] <> {json}") if whole else "true"
        # A float keeps the value of up to 15 digits, though not their spelling.
        long = flow.let(f"CASE WHEN {respelled} THEN regexp_matches({json}, '[0-9.]{{16}}|[0-9][eE]') END")
        doubts = []
        for at, (_path, kind) in enumerate(simple, 1):
            part = f"{quick}[{at}]"
            doubt = f"({long} OR contains({part}, 'e'))"
            if kind not in _NUMBERS:
                doubt = f"(regexp_matches({part}, '{_RESPELLED}') OR contains({json}, '-0') AND contains({part}, '0'))"
            doubts.append(f"""NOT starts_with({part}, '"') AND {part} <> 'null' AND {doubt}""")
        slowly = f"CASE WHEN {any_of(doubts)} THEN {_exactly(json, f'[{paths}]')} ELSE {quick} END"
        exact = flow.let(f"CASE WHEN {respelled} THEN {slowly} ELSE {quick} END")
        found = {each: f"{exact}[{at}]" for at, each in enumerate(simple, 1)}
    return [
        found.get(each) or json_sql.restore(f"to_json(json_extract({json_sql.protect(json)}, {each[0]}))")
        for each in wanted
    ]


def typed(flow: Flow, part: str, name: str, kind: str, settings: Settings) -> Expr:
    """JSON text as a value of that kind. A failure shows it under the given name."""
    json = Expr.of(Column(name, JSON, flow.let(f"nullif({part}, 'null')")))
    return json if kind == "json" else conversions.cast(flow, json, chosen_type(kind, settings))
