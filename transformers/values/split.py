from collections.abc import Iterator

from .. import schema
from ..catalogue import ValueExample, ValueTransformer
from ..cookbooks import regexes
from ..cookbooks.values import Several, Values, call, changed, is_counted, joined, several
from ..document import Settings
from ..flow import Flow
from ..formulas import conversions
from ..formulas.expression import Expr, made
from ..messages import _, gettext_noop
from ..problems import within
from ..sql import literal
from ..types import TEXT


def apply(flow: Flow, values: Values, settings: Settings) -> Values:
    parts: Expr = _parts(
        flow, values[0] if is_counted(values) and len(values) == 1 else joined(flow, values, skip_nulls=True), settings
    )
    if not settings["keep_empty_end"]:
        filled = f"list_transform({parts.sql}, lambda part, place: CASE WHEN part <> '' THEN place END)"
        last = f"CASE WHEN {parts.sql}[-1] = '' THEN coalesce(list_max({filled}), 0) ELSE len({parts.sql}) END"
        parts = several(flow, made(f"{parts.sql}[:{last}]", TEXT, [parts]))
    return [changed(flow, parts, lambda scope, part: call(scope, "trim", part)) if settings["trim"] else parts]


def _parts(flow: Flow, value: Expr, settings: Settings) -> Several:
    text = conversions.to_text(flow, value)
    if settings["regex"]:
        with within("separator"):
            pattern = regexes.Pattern(settings["separator"])
        # DuckDB's split forgets the text before each part, so it would find a word's edge everywhere.
        if not pattern.in_sql or "\\b" in pattern.text.lower():
            with within("separator"):
                pattern.require_python()
            return regexes.in_python(
                flow, [text], lambda given: [] if given is None else list(_between(pattern, given))
            )
    function = "regexp_split_to_array" if settings["regex"] else "string_split"
    return several(flow, made(f"coalesce({function}({text.sql}, {literal(settings['separator'])}), [])", TEXT, [text]))


def _between(pattern: regexes.Pattern, text: str) -> Iterator[str]:
    start = 0
    for match in pattern.matches(text):
        if match.end():
            yield text[start : match.start()]
            start = match.end()
    yield text[start:]


ENTRY = ValueTransformer(
    label=_("Split"),
    help=_("Cuts text into several values. If it is given several, they are joined first."),
    settings=schema.record(
        {
            "separator": schema.field(
                "string",
                gettext_noop("Separator"),
                gettext_noop("Where to cut."),
                minLength=1,
                maxLength=5_000,
                default=",",
            ),
            "regex": schema.field(
                "boolean",
                gettext_noop("Regular expression"),
                gettext_noop("Otherwise the separator is taken as it is."),
                default=False,
            ),
            "trim": schema.field(
                "boolean", gettext_noop("Trim"), gettext_noop("Takes white space off each part."), default=True
            ),
            "keep_empty_end": schema.field(
                "boolean",
                gettext_noop("Keep empty parts at the end"),
                gettext_noop("Those in the middle are always kept."),
                default=False,
                x_advanced=True,
            ),
        }
    ),
    apply=apply,
    examples=[
        ValueExample({}, ["a, b,,c,"], ["a", "b", "", "c"]),
        ValueExample({"separator": "[-/]", "regex": True}, ["1-2/3"], ["1", "2", "3"]),
    ],
)
