"""Taking typed values out of a column of JSON."""

from .. import duck, json_sql, schema
from ..document import Settings
from ..flow import Flow
from ..formulas import conversions
from ..formulas.expression import Expr, made
from ..messages import _, gettext_noop
from ..problems import invalid
from ..sql import literal
from ..types import JSON, Column
from .columns import chosen_type

COLUMN = schema.column(gettext_noop("Column"), gettext_noop("It holds JSON, or text that is JSON."))


def path_literal(path: str) -> str:
    """A key, or a path that starts with `$.` or `$[`, as DuckDB's functions take it."""
    is_path = path == "$" or path.startswith(("$.", "$["))
    sql = literal(path if is_path else "/" + path.replace("~", "~0").replace("/", "~1"))
    try:
        duck.evaluate(f"json_extract('{{}}', {sql})")
    except duck.Error:
        raise invalid(_("“%(path)s” is not a JSON path such as $.items[0].name.", path=path)) from None
    return sql


def protected(flow: Flow, column: Column) -> str:
    """An id for the column's JSON with its numbers disguised. Text that is not JSON fails the row."""
    if column.type.kind not in ("json", "text"):
        message = _("“%(name)s” holds %(type)s, and JSON is needed here.", name=column.name, type=column.type.label)
        raise invalid(message, "column")
    value = Expr.of(column) if column.type.kind == "json" else conversions.cast(flow, Expr.of(column), JSON)
    return flow.let(json_sql.protect(flow.value(value)))


def typed(flow: Flow, part: str, name: str, kind: str, settings: Settings) -> Expr:
    """A part of protected JSON as a value of that kind. A failure shows the part under the given name."""
    json = Expr.of(Column(name, JSON, flow.let(json_sql.restore(part))))
    if kind == "json":
        return json
    value = conversions.cast(flow, json, chosen_type(kind, settings))
    return made(value.sql, value.type, [json, value])
