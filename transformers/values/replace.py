import re
from collections.abc import Iterator
from itertools import islice

from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks import regexes
from ..cookbooks.values import Values, at, call, changed, is_counted
from ..document import Settings
from ..flow import Flow
from ..formulas import conversions
from ..formulas.expression import Expr, made
from ..messages import _, gettext_noop
from ..problems import within
from ..sql import literal
from ..types import TEXT

_START, _MIDDLE, _END = "\ufdd1", "\ufdd2", "\ufdd3"  # noncharacters, which Unicode reserves for a program's own use
Piece = str | int  # of a replacement: text, or a group's number


def apply(flow: Flow, values: Values, settings: Settings) -> Values:
    search, new, count = settings["search"], settings["with"], settings["count"]
    if not settings["regex"] and not count:
        return [changed(flow, value, lambda scope, one: call(scope, "replace", one, search, new)) for value in values]
    with within("search"):
        pattern = regexes.Pattern(search if settings["regex"] else re.sub(r"[!-/:-@\[-^`{-~]", r"\\\g<0>", search))
    with within("with"):
        pieces = list(_pieces(new, pattern)) if settings["regex"] else [new]
    if pattern.in_sql and all(isinstance(piece, str) or piece <= 9 for piece in pieces):
        return [
            changed(flow, value, lambda scope, one: _in_sql(scope, one, pattern, pieces, count)) for value in values
        ]
    with within("search"):
        pattern.require_python()

    def work(text: str | None) -> list[str | None]:
        if text is None:
            return [None]
        parts, start = [], 0
        for match in islice(pattern.matches(text), count or None):
            parts += [
                text[start : match.start()],
                *(each if isinstance(each, str) else match[each] or "" for each in pieces),
            ]
            start = match.end()
        return ["".join(parts) + text[start:]]

    results = [regexes.in_python(flow, [value], work) for value in values]
    return [at(flow, [result], 1) if is_counted([old]) else result for old, result in zip(values, results, strict=True)]


def _pieces(new: str, pattern: regexes.Pattern) -> Iterator[Piece]:
    for escaped, name, digits, plain in re.findall(r"\\(.)|\$\{(\w+)\}|\$([0-9]{1,2})|(.)", new, re.DOTALL):
        if len(digits) == 2 and int(digits) > len(pattern.groups):  # $12 is group 1 and a 2
            yield from (pattern.group(digits[0]), digits[1])
        else:
            yield pattern.group(name or digits) if name or digits else escaped or plain


def _in_sql(flow: Flow, value: Expr, pattern: regexes.Pattern, pieces: list[Piece], count: int) -> Expr:
    text = conversions.to_text(flow, value)
    new = "".join(piece.replace("\\", "\\\\") if isinstance(piece, str) else f"\\{piece}" for piece in pieces)
    if count < 2:
        return made(
            f"regexp_replace({text.sql}, {pattern.sql}, {literal(new)}, '{'' if count else 'g'}')", TEXT, [text]
        )
    # RE2 replaces one match or all. So each gets its old and its new text between marks, and one of them is kept.
    text = text.shared(flow)
    both = literal(f"{_START}\\0{_MIDDLE}{new}{_END}")
    parts = f"string_split(regexp_replace({text.sql}, {pattern.sql}, {both}, 'g'), '{_START}')"
    chosen = (
        f"CASE WHEN place <= {count + 1} THEN regexp_replace(part, '(?s)^.*{_MIDDLE}|{_END}', '', 'g') "
        f"ELSE regexp_replace(part, '(?s){_MIDDLE}.*{_END}', '') END"
    )
    result = made(
        f"list_aggregate(list_transform({parts}, lambda part, place: {chosen}), 'string_agg', '')", TEXT, [text]
    )
    reserved = f"regexp_matches({text.sql}, '[{_START}-{_END}]')"
    return result.failing(reserved, _("The text holds a character that Unicode reserves for internal use."))


ENTRY = ValueTransformer(
    label=_("Replace"),
    help=_("Replaces parts of each value's text."),
    settings=schema.record(
        {
            "search": schema.field(
                "string", gettext_noop("Search for"), gettext_noop("Letter case counts."), minLength=1, maxLength=5_000
            ),
            "with": schema.field(
                "string",
                gettext_noop("Replace with"),
                gettext_noop("After a regular expression, $1 or ${name} is a group, and \\$ a dollar sign."),
                maxLength=5_000,
                default="",
            ),
            "regex": schema.field(
                "boolean",
                gettext_noop("Regular expression"),
                gettext_noop("Otherwise the text is searched for as it is."),
                default=False,
            ),
            "count": schema.field(
                "integer",
                gettext_noop("At most"),
                gettext_noop("How many to replace in each value. 0 means all."),
                minimum=0,
                maximum=10**9,
                default=0,
            ),
        },
        required=["search"],
    ),
    apply=apply,
    examples=[
        ValueExample({"search": ".", "with": "-", "count": 2}, ["a.b.c.d"], ["a-b-c.d"]),
        ValueExample({"search": r"(\w+) (\w+)", "with": "$2, $1", "regex": True}, ["Ada Novak"], ["Novak, Ada"]),
    ],
)
