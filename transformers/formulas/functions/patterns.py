"""LIKE and regular expressions. They run on RE2, which takes linear time and so has no lookaround."""

import re
from dataclasses import replace

from ... import duck
from ...causes import cause_of
from ...messages import _
from ...problems import invalid
from ...sql import literal
from ...types import BOOLEAN, INTEGER, TEXT, Type
from ..conversions import LIST
from ..expression import Expr, constant, made, null_fails
from .call import Build, Call, Function, sql

_BAD_PATTERN = _("The pattern is not a valid regular expression.")


def check(pattern: str) -> None:
    """Raise unless RE2 takes the pattern."""
    if r"\C" in re.findall(r"\\.", pattern):  # it matches single bytes, and so could cut a character in two
        raise invalid(_("The regular expression is not valid: %(cause)s", cause=r"\C"))
    try:
        duck.evaluate(f"regexp_matches('', {literal(pattern)})")
    except duck.Error as error:
        if re.search(r"\(\?<?[=!]|\\[1-9]", pattern):
            raise invalid(_("A regular expression cannot look ahead, look behind or refer back to a group.")) from None
        raise invalid(_("The regular expression is not valid: %(cause)s", cause=cause_of(error))) from None


def _groups(pattern: str) -> int:
    return len(re.findall(r"\((?!\?)|\(\?P?<", re.sub(r"\\.|\[(?:\\.|[^\]])*\]", "", pattern)))


def _flags(call: Call, position: int) -> str:
    flags = call.fixed(position) if call.args[position:] else ""
    if set(flags) - set("cisg"):
        raise invalid(_("The options are i (ignore letter case) and s (a dot matches line breaks)."))
    return "".join(flag for flag in flags if flag != "g")


def _with_pattern(call: Call, template: str, returns: Type) -> Expr:
    pattern = call.args[1].constant
    if pattern is not None:
        check(pattern)
    return sql(template, returns, _BAD_PATTERN if pattern is None else None)(call)


def _test(name: str) -> Build:
    return lambda call: _with_pattern(call, f"{name}({{0}}, {{1}}, '{_flags(call, 2)}')", BOOLEAN)


def _extract(call: Call) -> Expr:
    group = call.fixed(2)
    if not 0 <= group <= (9 if call.args[1].constant is None else min(_groups(call.args[1].constant), 9)):
        raise invalid(_("The pattern has no group %(number)s.", number=group))
    call = replace(call, args=[each.shared(call.flow) for each in call.args])
    found = _with_pattern(call, f"regexp_extract({{0}}, {{1}}, {group})", TEXT).shared(call.flow)
    matched = f"TRY(regexp_matches({call.args[0].sql}, {call.args[1].sql}))"
    return made(f"CASE WHEN {found.sql} <> '' THEN {found.sql} WHEN {matched} THEN '' END", TEXT, [found])


def _replace(call: Call) -> Expr:
    text, pattern, new = call.args[:3]
    template = f"regexp_replace({{0}}, {{1}}, {{2}}, 'g{_flags(call, 3)}')"
    if new.constant is None:  # a value from the row is inserted as it is
        return _with_pattern(call, template.replace("{2}", r"replace({2}, '\', '\\')"), TEXT)
    groups = 9 if pattern.constant is None else _groups(pattern.constant)

    def spelled(match: re.Match[str]) -> str:
        if match[1] and int(match[1]) > groups and match[0][0] == "\\":
            raise invalid(_("The pattern has no group %(number)s.", number=match[1]))
        return (
            r"\\" if not match[1] else rf"\{match[1]}" if 0 < int(match[1]) <= groups or match[0] == r"\0" else match[0]
        )

    replacement = re.sub(r"[$\\](\d)|\\\\?", spelled, new.constant)
    return _with_pattern(replace(call, args=[text, pattern, constant(replacement)]), template, TEXT)


def _listing(template: str, returns: Type) -> Build:
    return lambda call: _with_pattern(call, template, returns)


def _similar(call: Call) -> Expr:
    def spelled(match: re.Match[str]) -> str:
        return {"%": ".*", "_": ".", ".": r"\.", "^": r"\^", "$": r"\$"}.get(match[0], match[0])

    pattern = constant(re.sub(r"\\.|\[[^\]]+\]|.", spelled, call.fixed(1)))
    return _with_pattern(replace(call, args=[call.args[0], pattern]), "regexp_full_match({0}, {1}, 's')", BOOLEAN)


def _like(call: Call) -> Expr:
    operator = {"~~": "LIKE", "!~~": "NOT LIKE", "~~*": "ILIKE", "!~~*": "NOT ILIKE"}.get(call.name)
    if operator:
        return sql(f"({{0}} {operator} {{1}})", BOOLEAN)(call)
    if len(escape := call.fixed(2)) != 1 or not escape.isascii():
        raise invalid(_("ESCAPE takes one plain character, such as '!'."))
    pattern = call.args[1].shared(call.flow)
    # A lone escape at the end throws even inside TRY.
    whole = f"(length({pattern.sql}) - length(rtrim({pattern.sql}, {literal(escape)}))) % 2 = 0"
    reason = _("A LIKE pattern cannot end with its escape character.")
    pattern = null_fails(call.flow, f"CASE WHEN {whole} THEN {pattern.sql} END", TEXT, [pattern], reason)
    return sql(f"{call.name}({{0}}, {{1}}, {{2}})", BOOLEAN)(replace(call, args=[call.args[0], pattern, call.args[2]]))


# fmt: off
FUNCTIONS = [
    Function("regexp_matches regexp regexp_like", "text, pattern: text, options: text?", _test("regexp_matches"),
             _("Whether the regular expression matches somewhere. The option 'i' ignores letter case."),
             (r"regexp_matches('A-17', '\d+')", "true")),
    Function("regexp_full_match", "text, pattern: text, options: text?", _test("regexp_full_match"),
             _("Whether the regular expression matches the whole text."),
             (r"regexp_full_match('A-17', '\d+')", "false")),
    Function("regexp_extract regexp_substr", "text, pattern: text, group: integer = 0", _extract,
             _("The first match, or one of its groups. Null if there is no match."),
             ("regexp_extract('a@b.org', '@(.+)', 1)", "b.org")),
    Function("regexp_replace", "text, pattern: text, new: text, options: text?", _replace,
             _("The text with every match replaced. $1 or \\1 stands for the first group."),
             (r"regexp_replace('a1b22', '(\d+)', '<$1>')", "a<1>b<22>")),
    Function("regexp_extract_all", "text, pattern: text", _listing("regexp_extract_all({0}, {1})", LIST),
             _("Every match, as a JSON list."), (r"regexp_extract_all('a1b22', '\d+')", '["1","22"]')),
    Function("regexp_count", "text, pattern: text", _listing("length(regexp_extract_all({0}, {1}))", INTEGER),
             _("The number of matches."), ("regexp_count('banana', 'an')", "2")),
    Function("similar_to", "text, pattern: text", _similar),
    Function("~~ !~~ ~~* !~~*", "text, pattern: text", _like),
    Function("like_escape not_like_escape ilike_escape not_ilike_escape", "text, pattern: text, escape: text", _like),
]
# fmt: on
