"""Rows that may not be data: units below the header, and a total at the end.

Skipping them unasked could lose data, so they are read, and the setting that would skip them is offered.
"""

import re
from dataclasses import replace

from ..messages import Message, _, shortened
from ..rows import Choice, Reading, Rows
from .layout import Cells, Layout, is_value

_MOST_LABEL_ROWS = 20
_TOTAL = re.compile(
    r"(?:grand )?totals?|sum|summe|gesamt(?:summe|ergebnis)?|insgesamt|totale|totaal|suma|итого|合計|合计",
    re.IGNORECASE,
)


def advise(rows: Rows, layout: Layout) -> None:
    for count in range(min(_MOST_LABEL_ROWS, len(layout.leading) // 3), 0, -1):
        if positions := _labelled(layout, count):
            line = layout.leading[count][0]
            doubt = _(
                "The rows between the header and row %(line)s look like units or labels, but were read.", line=line
            )
            choice = Choice(_("Start the data at row %(line)s", line=line), {"first_row": line})
            _offer(rows, [layout.names[at] for at in positions], doubt, choice)
            break
    position, label = next(((at, cell.strip(" :")) for at, cell in enumerate(layout.last) if cell.strip()), (0, ""))
    if _TOTAL.fullmatch(label) and position < len(layout.names) and any(map(is_value, layout.last)):
        doubt = _("The last row, “%(label)s”, looks like a total, but was read.", label=shortened(label))
        choice = Choice(_("Skip the last row"), {"footer_rows": len(layout.footnotes) + 1})
        _offer(rows, [layout.names[position]], doubt, choice)


def _labelled(layout: Layout, count: int) -> list[int]:
    """The columns of numbers or dates over which the first `count` rows have words."""
    above, below = ([cells for _line, cells in part] for part in (layout.leading[:count], layout.leading[count:]))
    columns = list(enumerate(zip(*below, strict=False)))
    firsts = zip(above[0], columns, strict=False)
    if any(is_value(first) and _holds_values(cells) for first, (_at, cells) in firsts):
        return []  # the usual case, which one column shows
    numeric = [at for at, cells in columns if _holds_values(cells)]

    def words(cells: Cells) -> list[int]:
        used = [at for at in numeric if at < len(cells) and cells[at].strip()]
        return [] if any(is_value(cells[at]) for at in used) or (len(used) < 2 and cells[0].strip()) else used

    return words(above[-1]) if words(above[0]) else []


def _holds_values(cells: Cells) -> bool:
    return any(cells) and all(is_value(cell) for cell in cells if cell)


def _offer(rows: Rows, names: list[str], doubt: Message, choice: Choice) -> None:
    """The note says it once for a run, and each column's reading says it in the editor."""
    rows.notes.append(doubt)
    for name in names:
        rows.readings[name] = replace(rows.readings.get(name, Reading()), doubt=doubt, choices=(choice,), expected=True)
