"""Find the text marked for translation in Python, templates and JavaScript."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract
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


def marked_text(root: Path) -> dict[str, Catalog]:
    """The project's messages by domain: `django` for the server and `djangojs` for the browser."""
    server, browser = Catalog(), Catalog()
    for catalogue, read, folder, pattern in (
        (server, _in_template, "templates", "*.*"),
        *((server, _in_python, package, "*.py") for package in PACKAGES),
        (browser, _in_javascript, "static/js", "*.js"),
    ):
        for path in sorted((root / folder).rglob(pattern)):
            if "migrations" in path.parts:
                continue
            for text, context in read(path):
                if text:
                    catalogue.add(text, context=context, locations=[(path.relative_to(root).as_posix(), 0)])
    return {"django": server, "djangojs": browser}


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


def _in_javascript(path: Path) -> Iterator[Found]:
    with path.open("rb") as file:
        options = {"parse_template_string": True, "jsx": False}
        for _line, text, _comments, context in extract("javascript", file, options=options):
            yield (text if isinstance(text, str) else (text[0], text[1])), context


def _from_call(name: str, arguments: list[object]) -> Iterator[Found]:
    roles = MARKERS.get(name, ())
    given = {role: value for role, value in zip(roles, arguments, strict=False) if isinstance(value, str)}
    if roles and len(given) == len(roles):
        yield ((given["one"], given["many"]) if "many" in given else given["one"]), given.get("context")
