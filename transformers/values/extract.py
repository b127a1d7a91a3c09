from dataclasses import replace

from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks import model, regexes
from ..cookbooks.values import Several, Values, as_list, at, call, changed, is_counted, several, texts
from ..document import Settings
from ..flow import Flow
from ..formulas.expression import Expr, made
from ..messages import _, gettext_noop
from ..problems import within
from ..rows import Fault
from ..sql import literal
from ..types import TEXT


def apply(flow: Flow, values: Values, settings: Settings) -> Values:
    given = [text.shared(flow) for text in texts(flow, values)]
    results = _found(flow, given, settings)
    if settings["unmatched"] == "empty":
        return results
    checked = []
    for old, new in zip(given, results, strict=True):
        before, after = as_list(flow, [old]).sql, as_list(flow, [new]).sql
        more_nulls = f"len({after}) - list_count({after}) > len({before}) - list_count({before})"
        fault = Fault(more_nulls, _("The value does not match the pattern."), old.reads)
        checked.append(replace(new, faults=(*new.faults, fault)))
    return checked


def _found(flow: Flow, given: Values, settings: Settings) -> Values:
    with within("pattern"):
        pattern = regexes.Pattern(settings["pattern"])
    with within("groups"):
        groups = [pattern.group(each) for each in settings.get("groups") or range(1, len(pattern.groups) + 1)] or [0]
    separator, first = settings["separator"], settings["matches"] == "first"

    def work(text: str | None) -> list[str | None]:
        found: list[str | None] = [
            separator.join(match[group] or "" for group in groups)
            for match in (pattern.matches(text) if text is not None else ())
        ]
        return found[: 1 if first else None] or [None]

    def one(scope: Flow, text: Expr) -> Expr:
        if groups[1:] == [] and groups[0] <= 9:
            return call(scope, "regexp_extract", text, pattern.text, groups[0])
        return made(f"{every(scope, text).sql}[1]", TEXT, [text])

    def every(scope: Flow, text: Expr) -> Expr:
        lists = [scope.let(f"regexp_extract_all({text.sql}, {pattern.sql}, {group})") for group in groups]
        # The lists are zipped, since a name that is indexed inside a lambda would be copied for each match.
        parts = f", {literal(separator)}, ".join(f"found[{number}]" for number in range(1, len(lists) + 1))
        found = f"list_transform(list_zip({', '.join(lists)}), lambda found: concat({parts}))"
        return made(f"(CASE WHEN len({lists[0]}) > 0 THEN {found} ELSE [NULL] END)", TEXT, [text])

    if not pattern.in_sql:
        results = [regexes.in_python(flow, [text], work) for text in given]
        return [
            at(flow, [new], 1) if first and is_counted([old]) else new for old, new in zip(given, results, strict=True)
        ]
    if first:
        return [changed(flow, text, one) for text in given]
    lists = [changed(flow, text, every) for text in given]
    return [
        several(flow, made(f"flatten({new.sql})", TEXT, [new]) if isinstance(new, Several) else new) for new in lists
    ]


ENTRY = ValueTransformer(
    label=_("Extract"),
    help=_("Takes what a regular expression finds in each value."),
    settings=schema.record(
        {
            "pattern": regexes.PATTERN,
            "groups": model.listing(
                gettext_noop("Groups"),
                gettext_noop("Their numbers, with 0 for the whole match. By default all, or else the match."),
                {"type": "integer", "minimum": 0},
                100,
            ),
            "separator": schema.field(
                "string",
                gettext_noop("Separator"),
                gettext_noop("It stands between the groups of one match."),
                default="",
            ),
            "unmatched": schema.choice(
                gettext_noop("Without a match"),
                gettext_noop("Null stays null."),
                {"empty": gettext_noop("Give null"), "fail": gettext_noop("Fail the row")},
                default="empty",
            ),
            "matches": schema.choice(
                gettext_noop("Matches"),
                gettext_noop("Each match gives one value."),
                {"first": gettext_noop("The first"), "all": gettext_noop("All")},
                default="first",
            ),
        },
        required=["pattern"],
    ),
    apply=apply,
    examples=[
        ValueExample({"pattern": "@(.+)"}, ["ada@example.org", "none"], ["example.org", None]),
        ValueExample(
            {"pattern": r"(\w)=(\d)", "groups": [2, 1], "separator": ":", "matches": "all"}, ["a=1 b=2"], ["1:a", "2:b"]
        ),
    ],
)
