"""Functions on JSON. A path is a key, a position from 0, or like `$.items[0].name`."""

import re

from ... import json_sql
from ...messages import _
from ...types import BOOLEAN, INTEGER, JSON, TEXT, as_json
from .. import conversions
from ..expression import Expr, made
from .call import Call, Function, sql


def _path(call: Call) -> str:
    path = call.fixed(1)
    if type(path) is int:
        path = f"$[{path}]"
    return json_sql.path_literal(re.sub(r"^(?:lax|strict) +(?=\$)", "", str(path)))


def _extract(call: Call) -> Expr:
    found = f"to_json(json_extract({json_sql.protect(call.args[0].sql)}, {_path(call)}))"
    return made(json_sql.restore(found), JSON, call.args)


def _value(call: Call) -> Expr:
    return conversions.to_text(call.flow, _extract(call))


def _exists(call: Call) -> Expr:
    if "*" in str(call.fixed(1)):
        return made(f"({_extract(call).sql} <> '[]')", BOOLEAN, call.args)
    return made(f"json_exists({call.args[0].sql}, {_path(call)})", BOOLEAN, call.args)


def _to_json(call: Call) -> Expr:
    value = call.args[0].shared(call.flow)
    return made(as_json(value.sql, value.type), JSON, [value])


def _element(call: Call) -> Expr:
    if call.args[0].type.kind == "json":
        return _extract(call)
    return Function("list[]", "list, integer", sql("list_extract({0}, {1})", TEXT)).apply(call)


# fmt: off
FUNCTIONS = [
    Function("json_value json_extract_string ->>", "json, path: any", _value,
             _("The value at a path, as text."), ("""json_value('{"a": [1.10]}', '$.a[0]')""", "1.10")),
    Function("json_query json_extract ->", "json, path: any", _extract,
             _("The value at a path, as JSON."), ("""json_query('{"a": [1, 2]}', '$.a')""", "[1,2]")),
    Function("json_exists", "json, path: any", _exists,
             _("Whether there is a value at a path."), ("""json_exists('{"a": 1}', '$.b')""", "false")),
    Function("json_length json_array_length cardinality", "json",
             sql("CASE WHEN starts_with({0}, '[') THEN CAST(json_array_length({0}) AS BIGINT) END", INTEGER),
             _("The number of entries in a list, or null for any other value."), ("json_length('[4, 5]')", "2")),
    Function("to_json", "value: any", _to_json,
             _("The value as JSON. Text becomes a JSON string, whereas CAST reads it."), ("to_json('a')", '"a"')),
    Function("element list_extract", "whole: any, position: any", _element),
]
# fmt: on
