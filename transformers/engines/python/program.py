"""Writing the three scripts as functions over shared global variables, one of them with the loop over the rows."""

import ast
import re
from collections.abc import Mapping

from ...scripts.interface import PARTS, STATUSES, Output, Part, Program, Usage
from . import syntax

_FITS_AS_IT_IS = {
    "text": "_sp_type({0}) is _sp_str",
    "integer": "_sp_type({0}) is _sp_int and -9223372036854775807 <= {0} <= 9223372036854775807",
    "boolean": "_sp_type({0}) is _sp_bool",
}
# A column may hide any built-in name, so the loop uses these instead.
PRELUDE = """
_sp_type, _sp_str, _sp_int, _sp_bool = type, str, int, bool
_sp_zip, _sp_range, _sp_Exception = zip, range, BaseException
_sp_runtime = {}
exec(_sp_source, _sp_runtime)
_sp = _sp_runtime["Runtime"](_sp_plan)
_sp_note, _sp_fit, _sp_spell, _sp_clock = _sp.note, _sp.fit, _sp.spell, _sp_runtime["monotonic"]
_sp_exception = _sp_runtime["exception"]
_sp_place, _sp_number, _sp_last, _sp_reused = 0, 0, None, {}
step, print = _sp_runtime["Step"](_sp), _sp.log
row, lastRow, rowNumber = None, None, 0
"""
# Calling the host restarts the time limit, which thereby holds for one row and not for a batch.
HEARTBEAT_SECONDS = 0.05
_FRAME = """
def _sp_start(_sp_parameters, _sp_tables):
    global {shared}
    {statuses}
    parameters = _sp.begin(_sp_parameters, _sp_tables)
    {variables}
    trans_Status = 0
    try:
        _sp_script_start
        _sp_place = 0
        _sp.divert(trans_Status, None)
    except _sp_Exception as _sp_error:
        _sp.fail(_sp_error, _sp_place, None)
    return _sp.finish()

def _sp_code(_sp_count, _sp_batch):
    global {shared}
    [{outputs}] = _sp_columns = [[None] * _sp_count for _sp_at in _sp_range({width})]
    _sp_due = 0
    for [_sp_at, {inputs}] in _sp_zip(_sp_range(_sp_count), *_sp.read(_sp_batch)):
        if _sp_clock() > _sp_due:
            _sp_heartbeat()
            _sp_due = _sp_clock() + {heartbeat}
        rowNumber = _sp_number = _sp_number + 1
        trans_Status = 0
        {enter}
        try:
            _sp_script_code
            _sp_place = {lines}
            if trans_Status == 0:
                {leave}
            elif _sp.divert(trans_Status, _sp_at):
                break
            else:
                _sp_last = _sp.last_added(_sp_at) or _sp_last
        except _sp_Exception as _sp_error:
            _sp.fail(_sp_error, _sp_place, _sp_at)
            {failed}
    return _sp.finish(_sp_columns)

def _sp_end():
    global {shared}
    row, lastRow, trans_Status, _sp.at = None, _sp_last, 0, None
    {clear}
    try:
        _sp_script_end
        _sp_place = {lines} * 2
        _sp.divert(trans_Status, None)
    except _sp_Exception as _sp_error:
        _sp.fail(_sp_error, _sp_place, None)
    return _sp.finish()
"""


def _statements(lines: list[str], indent: int) -> str:
    return ("\n" + " " * indent).join(lines or ["pass"])


def _dictionary(entries: Mapping[str, str]) -> str:
    return "{" + ", ".join(f"{name!r}: {value}" for name, value in entries.items()) + "}"


def _as_last_row(entries: Mapping[str, str], usage: Usage) -> str:
    """Each entry takes time in every row, so those that the script cannot ask for are left out."""
    asked = {name: value for name, value in entries.items() if name in usage.keys}
    if usage.everything or not asked:
        return f"_sp_last = {_dictionary(entries)}"
    # The script only reads single entries, so it cannot tell that the dictionary is always the same.
    return "".join(f"_sp_reused[{name!r}] = {value}; " for name, value in asked.items()) + "_sp_last = _sp_reused"


def _first_value(output: Output) -> str:
    return "None" if output.replaces is None else f"_sp_in{output.replaces}"


def _last_value(output: Output, has_row: bool) -> str:
    if output.result:
        return "_sp_result"
    in_row = f"row.get({output.name!r})" if has_row else _first_value(output)
    if output.variable and has_row:
        return f"{output.variable} if {output.variable} is not {_first_value(output)} else {in_row}"
    return output.variable or in_row


class _Filling(ast.NodeTransformer):
    def __init__(self, bodies: Mapping[Part, list[ast.stmt]]) -> None:
        self._bodies = {f"_sp_script_{part}": body for part, body in bodies.items()}

    def visit_Expr(self, node: ast.Expr) -> object:
        return self._bodies.get(getattr(node.value, "id", ""), node)


def write(program: Program) -> str:
    inputs, outputs, usage = list(enumerate(program.inputs)), list(enumerate(program.outputs)), program.usage
    has_row, has_last = (name in usage.variables or usage.everything for name in ("row", "lastRow"))
    has_result = any(output.result for output in program.outputs)
    given = {each.name: f"_sp_in{at}" for at, each in inputs}
    columns = {each.variable: given[each.name] for _at, each in inputs if each.variable}
    columns |= {each.variable: _first_value(each) for _at, each in outputs if each.variable}
    variables = {name: repr(value) for name, value in program.constants.items()}
    variables |= {each.variable: f"_sp.parameters[{each.name!r}]" for each in program.parameters if each.variable}
    variables |= dict.fromkeys(columns, "None")

    enter = [f"{name} = {value}" for name, value in columns.items()]
    enter += [f"row = {_dictionary(given)}"] * has_row + ["lastRow = _sp_last"] * has_last
    enter += ["_sp_result = None"] * has_result + ["_sp.at = _sp_at"] * usage.adds_rows
    leave, sent = [], []
    for at, output in outputs:
        value = f"_sp_value{at}"
        leave.append(f"{value} = {_last_value(output, has_row)}")
        if fits := _FITS_AS_IT_IS.get(output.kind):
            leave.append(f"if not ({fits.format(value)} or {value} is None): {value} = _sp_fit({at}, {value})")
            sent.append(value)
        else:
            leave.append(f"{value} = _sp_fit({at}, {value}); _sp_sent{at} = _sp_spell({at}, {value})")
            sent.append(f"_sp_sent{at}")
    leave += [f"_sp_out{at}[_sp_at] = {value}" for at, value in enumerate(sent)]
    failed = []
    if has_last:
        leave.append(_as_last_row(given | {each.name: f"_sp_value{at}" for at, each in outputs}, usage))
        if program.keeps_failed_rows:
            failed.append(_as_last_row(given | {each.name: "None" for _at, each in outputs}, usage))

    trees = {part: syntax.parse(program.scripts, part) for part in PARTS}
    shared = {name for tree in trees.values() for name in syntax.bound_names(tree)}
    shared |= {*variables, *STATUSES, "parameters", "row", "lastRow", "rowNumber", "trans_Status"}
    for tree in trees.values():
        syntax.guard_exceptions(tree)
    if has_result:
        syntax.keep_result(trees["code"].body)
    frame = _FRAME.format(
        shared=", ".join([*sorted(shared), "_sp_place", "_sp_number", "_sp_last"]),
        statuses="; ".join(f"{name} = {value}" for name, value in STATUSES.items()),
        variables=_statements([f"{name} = {value}" for name, value in variables.items()], 4),
        inputs=", ".join(given.values()),
        outputs=", ".join(f"_sp_out{at}" for at, _output in outputs),
        width=len(outputs),
        heartbeat=HEARTBEAT_SECONDS,
        lines=syntax.LINES,
        enter=_statements(enter, 8),
        leave=_statements(leave, 16),
        failed=_statements(failed, 12),
        clear=_statements([f"{name} = None" for name in columns], 4),
    )
    bodies = {part: syntax.with_places(tree.body, part) for part, tree in trees.items()}
    return ast.unparse(_Filling(bodies).visit(ast.parse(frame)))


def place_before(source: str, line: int) -> int:
    """The place in the scripts that a line of the written program stems from."""
    places = re.findall(r"^ *_sp_(?:place|here) = (\d+)$", "\n".join(source.split("\n")[:line]), re.MULTILINE)
    return int(places[-1]) if places else syntax.LINES
