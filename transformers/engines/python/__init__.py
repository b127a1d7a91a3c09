"""Python, run by the Monty interpreter in a process of its own."""

from __future__ import annotations

import keyword

from ...messages import _
from ...scripts import snippets
from ...scripts.interface import Engine, lazily

ENTRY = Engine(
    label=_("Python"),
    help=_("Decimals, dates and times have Python's own types. Part of the standard library can be imported."),
    survey=lazily(f"{__name__}.syntax", "survey"),
    check=lazily(f"{__name__}.session", "check"),
    open=lazily(f"{__name__}.session", "opened"),
    is_row_wise=lazily(f"{__name__}.independence", "is_row_wise"),
    keywords=keyword.kwlist,
    text_pattern='"""[^]*?(?:"""|$)|' + "'''[^]*?(?:'''|$)|" + Engine.text_pattern,
    snippets=snippets.titled(
        fill_down='if city is None and lastRow:\n    city = lastRow["city"]',
        running_total='total = amount + (lastRow["total"] if lastRow else 0)',
        skip="if amount is None:\n    trans_Status = SKIP_TRANSFORMATION",
        abort="if rowNumber > 100:\n    trans_Status = ABORT_TRANSFORMATION",
        fail='if amount < 0:\n    raise ValueError("The amount is negative")',
        split='for part in tags.split(","):\n    step.putRow({"tag": part.strip()})\n'
        "trans_Status = SKIP_TRANSFORMATION",
        generate='for i in range(1, 11):\n    step.putRow({"n": i})\ntrans_Status = SKIP_TRANSFORMATION',
        look_up='if rowNumber == 1:\n    names = {each["id"]: each["name"] for each in step.table("customers")}\n'
        "name = names.get(customer_id)",
        log='step.log("Row", rowNumber, row)',
    ),
)
