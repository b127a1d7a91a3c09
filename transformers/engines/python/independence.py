"""Telling whether a row script's result depends on nothing but its row. In doubt, it does not."""

import ast
from collections.abc import Iterable

from ...scripts.interface import ROW_STATUSES, Program
from . import syntax

_BEYOND_THE_ROW = {
    *("lastRow", "rowNumber", "rowMeta", "step", "print", "eval", "exec", "globals", "locals", "vars"),
    *("getattr", "setattr", "delattr", "id", "hash", "getcontext", "setcontext", "localcontext", "DefaultContext"),
}
_STATELESS_MODULES = {"math", "re", "json", "datetime", "decimal", "itertools", "functools", "base64", "unicodedata"}
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def is_row_wise(program: Program) -> bool:
    tree = syntax.parse(program.scripts, "code")
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    if any(_reaches_beyond(node, parent) for node, parent in parents.items()):
        return False
    assigned = {*syntax.bound_names(tree), *(each.name for each in parents if isinstance(each, ast.ExceptHandler))}
    return not _read_unset([tree], {name for name in assigned if name} - program.renewed, set())


def _reaches_beyond(node: ast.AST, parent: ast.AST) -> bool:
    match node:
        case ast.Name(id="trans_Status"):
            return not (isinstance(parent, ast.Assign) and getattr(parent.value, "id", "") in ROW_STATUSES)
        case ast.Name(id="parameters"):
            return not (isinstance(parent, ast.Subscript) and isinstance(parent.ctx, ast.Load))
        case ast.Name(id=name) if name in ROW_STATUSES:
            return not isinstance(node.ctx, ast.Load)
        case ast.Name(id=name):
            return name in _BEYOND_THE_ROW or name.startswith("__")
        case ast.Attribute(attr=name):
            return name in _BEYOND_THE_ROW or name.startswith("_") or not isinstance(node.ctx, ast.Load)
        case ast.alias(name=name):
            return name in _BEYOND_THE_ROW or getattr(parent, "module", name) not in _STATELESS_MODULES
    return isinstance(node, ast.Global | ast.Nonlocal | ast.Delete | ast.ClassDef | ast.AsyncFunctionDef)


def _read_unset(nodes: Iterable[ast.AST], lasting: set[str], known: set[str]) -> bool:
    """Whether a `lasting` name may be read before this row has set it. `known` gains those that are sure to be set."""
    return any(_reads_unset(node, lasting, known) for node in nodes)


def _reads_unset(node: ast.AST, lasting: set[str], known: set[str]) -> bool:
    def apart(*nodes: ast.AST, given: Iterable[str] = ()) -> bool:
        return _read_unset(nodes, lasting, {*known, *given})

    match node:
        case ast.Name(ctx=ast.Load()):
            return node.id in lasting and node.id not in known
        case ast.Name():
            known.add(node.id)
        case ast.alias():
            known.add(node.asname or node.name)
        case ast.Assign():
            return _read_unset([node.value, *node.targets], lasting, known)
        case ast.AnnAssign():
            return bool(node.value and _read_unset([node.value, node.target], lasting, known))
        case ast.AugAssign(target=ast.Name(id=name)):
            return apart(ast.Name(name, ast.Load()), node.value)
        case ast.NamedExpr():
            return apart(node.value)
        case ast.If():
            then, otherwise = set(known), set(known)
            found = _read_unset([node.test, *node.body], lasting, then) or _read_unset(node.orelse, lasting, otherwise)
            known |= then & otherwise
            return found
        case ast.For():
            return apart(node.iter, node.target, *node.body) or apart(*node.orelse)
        case ast.While():
            return apart(node.test, *node.body) or apart(*node.orelse)
        case ast.Try() | ast.TryStar():
            ways: list[Iterable[ast.AST]] = [[*node.body, *node.orelse], *([handler] for handler in node.handlers)]
            ends = [set(known) for _way in ways]
            found = any(_read_unset(way, lasting, end) for way, end in zip(ways, ends, strict=True))
            found = found or apart(*node.finalbody)
            known |= set.intersection(*ends)
            return found
        case ast.ExceptHandler():
            return _read_unset(ast.iter_child_nodes(node), lasting - {node.name or ""}, known)
        case ast.With() | ast.match_case():
            return apart(*ast.iter_child_nodes(node))
        case ast.FunctionDef() | ast.Lambda():
            body = node.body if isinstance(node.body, list) else [node.body]
            found = apart(node.args, *getattr(node, "decorator_list", ()))
            known.add(getattr(node, "name", ""))
            return found or apart(*body, given=(each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)))
        case _ if isinstance(node, _Comprehension):
            loops = [part for loop in node.generators for part in (loop.iter, loop.target, *loop.ifs)]
            return apart(*loops, *([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]))
        case _:
            return _read_unset(ast.iter_child_nodes(node), lasting, known)
    return False
