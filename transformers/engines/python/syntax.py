"""Reading a script's syntax tree: what it mentions, and its statements as the loop over the rows needs them.

Scripts are only parsed and compiled here, never run. Monty gives no traceback for an error that is caught, so each
statement first notes its place: the script's position in `PARTS` times `LINES`, plus its line.
"""

import ast
import builtins
import warnings
from collections.abc import Iterator
from typing import TypeGuard

from ...messages import _
from ...scripts.interface import PARTS, TABLE_NAME_NEEDED, Part, Scripts, Usage, mistake

OURS = "_sp_"  # what the names of the surrounding code begin with
LINES = 1_000_000
DEPTH = 100
_Function = ast.FunctionDef | ast.AsyncFunctionDef
_EXCEPTIONS = {
    name for name, each in vars(builtins).items() if isinstance(each, type) and issubclass(each, BaseException)
}


def parse(scripts: Scripts, part: Part) -> ast.Module:
    too_deep = _("The script is nested more than %(limit)s levels deep.", limit=DEPTH)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(scripts[part])
            level: list[ast.AST] = [tree]
            for _depth in range(DEPTH):
                level = [child for node in level for child in ast.iter_child_nodes(node)]
            if level:
                raise mistake(scripts, part, max(getattr(node, "lineno", 1) for node in level), too_deep)
            compile(tree, part, "exec", dont_inherit=True)  # finds what parses and is still wrong, such as `return`
    except (SyntaxError, ValueError) as error:
        reason = f"SyntaxError: {getattr(error, 'msg', error)}"
        raise mistake(scripts, part, getattr(error, "lineno", None) or 1, reason) from None
    except (RecursionError, MemoryError):
        raise mistake(scripts, part, 1, too_deep) from None
    return tree


def _string(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _is_call_of(call: ast.AST | None, function: ast.AST) -> TypeGuard[ast.Call]:
    return isinstance(call, ast.Call) and call.func is function


def _is_only_tested(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> bool:
    parent = parents[node]
    if isinstance(parent, ast.BoolOp):
        return (isinstance(parent.op, ast.And) and node is not parent.values[-1]) or _is_only_tested(parent, parents)
    if isinstance(parent, ast.Compare):
        return all(isinstance(operator, ast.Is | ast.IsNot) for operator in parent.ops)
    return getattr(parent, "test", None) is node or isinstance(getattr(parent, "op", None), ast.Not)


def _method_call(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> tuple[str | None, ast.AST | None]:
    """The attribute that is taken of `node` and, if that is called, the first argument."""
    parent = parents[node]
    if not isinstance(parent, ast.Attribute):
        return None, None
    call = parents[parent]
    return parent.attr, call.args[0] if _is_call_of(call, parent) and call.args else None


def survey(scripts: Scripts) -> Usage:
    usage = Usage()
    for part in PARTS:
        tree = parse(scripts, part)
        parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
        for node, parent in parents.items():
            if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
                raise mistake(scripts, part, node.lineno, _("Import names one by one, not with *."))
            if not isinstance(node, ast.Name):
                continue
            if node.id.startswith(OURS):
                raise mistake(scripts, part, node.lineno, _("Names that begin with %(start)s are taken.", start=OURS))
            if not _is_call_of(parent, node):  # so a column named `sum` or `zip` does not hide the function
                usage.variables.add(node.id)
            method, argument = _method_call(node, parents)
            keys: list[str | None] = []
            if node.id in ("row", "lastRow") and not _is_only_tested(node, parents):
                index = parent.slice if isinstance(parent, ast.Subscript) and parent.value is node else None
                is_changed = node.id == "lastRow" and not isinstance(getattr(parent, "ctx", ast.Load()), ast.Load)
                keys = [None if is_changed else _string(argument if method == "get" else index)]
            elif node.id == "step" and method == "table":
                if (name := _string(argument)) is None:
                    raise mistake(scripts, part, node.lineno, TABLE_NAME_NEEDED)
                usage.tables[name] = part
            elif node.id == "step" and method in ("putRow", None):
                usage.adds_rows = True
                keys = [_string(key) for key in argument.keys] if isinstance(argument, ast.Dict) else [None]
            usage.keys.update(key for key in keys if key is not None)
            usage.everything |= None in keys or node.id in ("eval", "exec", "locals")
    return usage


def bound_names(tree: ast.AST) -> Iterator[str]:
    """The names that the script's own level may assign."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, _Function | ast.ClassDef):
            yield node.name
            continue
        elif isinstance(node, ast.MatchAs | ast.MatchStar) and node.name:
            yield node.name
        yield from bound_names(node)


def _assignment(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value, lineno=0)


def _blocks(statement: ast.stmt) -> Iterator[tuple[ast.AST, str]]:
    for owner in (statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
        yield from ((owner, name) for name in ("body", "orelse", "finalbody") if getattr(owner, name, None))


def keep_result(body: list[ast.stmt]) -> None:
    """Assign the last expression, or the last in each branch of the last statement, to the result."""
    if not body or isinstance(last := body[-1], _Function | ast.ClassDef):
        return
    if isinstance(last, ast.Expr):
        body[-1] = ast.copy_location(_assignment(f"{OURS}result", last.value), last)
    elif isinstance(last, ast.Assign) and isinstance(last.targets[0], ast.Name):  # as in JavaScript
        last.targets.append(ast.Name(f"{OURS}result", ast.Store()))
    for owner, name in _blocks(last):
        if name != "finalbody":
            keep_result(getattr(owner, name))


def guard_exceptions(tree: ast.AST) -> None:
    """Send the calls that may make an exception through `runtime.exception`."""
    raised = {node.exc for node in ast.walk(tree) if isinstance(node, ast.Raise)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and (node in raised or getattr(node.func, "id", "") in _EXCEPTIONS):
            node.func, node.args = ast.Name(f"{OURS}exception", ast.Load()), [node.func, *node.args]


def with_places(body: list[ast.stmt], part: Part, marker: str = f"{OURS}place") -> list[ast.stmt]:
    """The statements, each after one that notes its place. A function notes it in a variable of its own."""
    is_outermost = marker == f"{OURS}place"
    result: list[ast.stmt] = []
    for statement in body:
        result.append(_assignment(marker, ast.Constant(PARTS.index(part) * LINES + statement.lineno)))
        if isinstance(statement, _Function | ast.ClassDef):
            _guard_functions(statement, part)
        else:
            for owner, name in _blocks(statement):
                setattr(owner, name, with_places(getattr(owner, name), part, marker))
        # These lines will stand in a function that declares their names global, which allows neither of these two.
        if is_outermost and isinstance(statement, ast.AnnAssign):
            result += [ast.Assign([statement.target], statement.value, lineno=0)] if statement.value else []
        elif not (is_outermost and isinstance(statement, ast.Global)):
            result.append(statement)
    return result


def _guard_functions(definition: ast.stmt, part: Part) -> None:
    if isinstance(definition, ast.ClassDef):
        for member in definition.body:
            _guard_functions(member, part)
    elif isinstance(definition, _Function):
        source = f"try: pass\nexcept {OURS}Exception as {OURS}error: {OURS}note({OURS}error, {OURS}here); raise"
        guard = ast.parse(source).body[0]
        assert isinstance(guard, ast.Try)
        guard.body = with_places(definition.body, part, f"{OURS}here")
        definition.body = [guard]
