"""Find the text marked for translation in Python and templates. Scripts get theirs from the templates."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog
from django.utils.translation.template import templatize

PACKAGES = ("stockpot", "editor", "pipelines", "transformers")
# What each leading argument of a marking function is.
MARKERS = {
    **dict.fromkeys(("_", "gettext", "gettext_lazy", "gettext_noop"), ("one",)),
    **dict.fromkeys(("ngettext", "ngettext_lazy"), ("one", "many")),
    **dict.fromkeys(("pgettext", "pgettext_lazy"), ("context", "one")),
    **dict.fromkeys(("npgettext", "npgettext_lazy"), ("context", "one", "many")),
}
_STRING = r"""u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_TEMPLATE_CALL = re.compile(rf"\b(_|n?p?gettext)\(({_STRING}(?:, *{_STRING})*)")

Found = tuple[str | tuple[str, str], str | None]  # the text or its two forms, and its context


def marked_text(root: Path) -> Catalog:
    catalogue = Catalog()
    for read, folder, pattern in (
        (_in_template, "templates", "*.*"),
        (_in_example, "examples", "pipeline.yaml"),
        *((_in_python, package, "*.py") for package in PACKAGES),
    ):
        for path in sorted((root / folder).rglob(pattern)):
            for text, context in read(path):
                if text:
                    catalogue.add(text, context=context, locations=[(path.relative_to(root).as_posix(), 0)])
    return catalogue


def _in_python(path: Path) -> Iterator[Found]:
    nodes = list(ast.walk(ast.parse(path.read_bytes(), path)))
    aliases = {node.asname: node.name for node in nodes if isinstance(node, ast.alias) and node.asname}
    calls = (node for node in nodes if isinstance(node, ast.Call))
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        name = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
        yield from _from_call(aliases.get(name, name), [getattr(argument, "value", None) for argument in call.args])


def _in_template(path: Path) -> Iterator[Found]:
    for name, arguments in _TEMPLATE_CALL.findall(templatize(path.read_text("utf-8"), origin=str(path))):
        yield from _from_call(name, ast.literal_eval(f"[{arguments}]"))


def _in_example(path: Path) -> Iterator[Found]:
    """Its opening comment and its name, which the home page shows."""
    for text in re.findall(r"(?m)(?:\A# |^name: )(.+)", path.read_text("utf-8")):
        yield text, None


def _from_call(name: str, arguments: list[object]) -> Iterator[Found]:
    roles = MARKERS.get(name, ())
    given = {role: value for role, value in zip(roles, arguments, strict=False) if isinstance(value, str)}
    if roles and len(given) == len(roles):
        yield ((given["one"], given["many"]) if "many" in given else given["one"]), given.get("context")
