"""JavaScript, run by V8 in a process of its own."""

from __future__ import annotations

from ...messages import _
from ...scripts import snippets
from ...scripts.interface import Engine, Scripts, Usage, lazily

KEYWORDS = (
    "async await break case catch class const continue default delete do else extends false finally for function if in "
    "instanceof let new null of return switch this throw true try typeof undefined var void while yield"
)


def _survey(scripts: Scripts) -> Usage:
    from .processes import start_one

    start_one()  # which takes a while, and is needed next
    from .syntax import survey

    return survey(scripts)


ENTRY = Engine(
    label=_("JavaScript"),
    help=_("Integers past 2⁵³ are BigInts, and dates and times are ISO 8601 text."),
    survey=_survey,
    check=lazily(f"{__name__}.session", "check"),
    open=lazily(f"{__name__}.session", "opened"),
    is_row_wise=lazily(f"{__name__}.independence", "is_row_wise"),
    keywords=KEYWORDS.split(),
    comment_pattern=r"//.*|/\*[^]*?(?:\*/|$)",
    text_pattern=r"`(?:[^`\\]|\\[^])*`?|" + Engine.text_pattern,
    snippets=snippets.titled(
        fill_down="if (city === null && lastRow) city = lastRow.city;",
        running_total="total = amount + (lastRow ? lastRow.total : 0);",
        skip="if (amount === null) trans_Status = SKIP_TRANSFORMATION;",
        abort="if (rowNumber > 100) trans_Status = ABORT_TRANSFORMATION;",
        fail='if (amount < 0) throw new Error("The amount is negative");',
        split='for (const part of tags.split(",")) step.putRow({ tag: part.trim() });\n'
        "trans_Status = SKIP_TRANSFORMATION;",
        generate="for (let i = 1; i <= 10; i++) step.putRow({ n: i });\ntrans_Status = SKIP_TRANSFORMATION;",
        look_up='var names = names ?? new Map(step.table("customers").map((each) => [each.id, each.name]));\n'
        "name = names.get(customer_id);",
        log='step.log("Row", rowNumber, row);',
    ),
)
