"""A page of rows as HTML. It is joined here because a template takes ten times as long for each cell."""

from html import escape

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from transformers.editing.preview import Page

ROWS = 40
COLUMNS = 40


def body(page: Page, offset: int) -> SafeString:
    null = f'<i class="null">{escape(_("null"))}</i>'
    empty = f'<i class="blank">{escape(_("empty text"))}</i>'
    aligned = ["number" if column.type.is_number else "" for column in page.columns]
    lines = []
    for number, (row, changes) in enumerate(zip(page.rows, page.changed, strict=True), offset + 1):
        cells = []
        for text, changed, alignment in zip(row, changes, aligned, strict=True):
            classes = f"{alignment} {'changed' * changed}".strip()
            opening = f'<td class="{classes}"' if classes else "<td"
            if text and (len(text) > 36 or "\n" in text):
                opening += f' title="{escape(text)}"'
            shown = null if text is None else escape(text.replace("\r", "").replace("\n", "↵")) or empty
            cells.append(f"{opening}>{shown}</td>")
        lines.append(f'<tr><th scope="row">{number}</th>{"".join(cells)}<td></td></tr>')
    return SafeString("".join(lines))
