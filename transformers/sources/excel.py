from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from .. import schema
from ..catalogue import Source
from ..context import Context
from ..document import Settings
from ..messages import _, gettext_noop
from ..reading import layout, typed_text
from ..reading.files import each_file
from ..rows import Rows

# Arrow and the workbook reader are loaded late, since listing the sources needs neither.
if TYPE_CHECKING:
    from ..reading.cells import CellColumn
    from ..reading.sheet import Sheet


def _read_file(context: Context, path: Path, settings: Settings, seen: dict[str, CellColumn]) -> Sheet:
    from concurrent.futures import ThreadPoolExecutor

    from ..reading import workbook

    with ThreadPoolExecutor(1) as pool:  # Arrow loads while the workbook is parsed
        loading = pool.submit(workbook.load, path, settings.get("sheet"))
        from ..reading.sheet import read_sheet

    return read_sheet(context, loading.result(), settings, seen)


def read(context: Context, settings: Settings) -> Rows:
    def read_all() -> tuple[list[Sheet], dict[str, CellColumn]]:
        seen: dict[str, CellColumn] = {}
        return each_file(context, settings, lambda path: _read_file(context, path, settings, seen)), seen

    sheets, seen = context.remember(repr(settings), read_all)
    from ..reading.typed_cells import combined

    rows, first = combined(context, sheets, seen, settings), sheets[0]
    rows.detected = {"sheet": first.name, "header_row": first.layout.header_row}
    rows.options = {"sheet": first.choices}
    if "sheet" not in settings and any(len(sheet.choices) > 1 for sheet in sheets):
        names = ", ".join(dict.fromkeys(sheet.name for sheet in sheets))
        rows.notes.insert(0, _("Of several sheets, “%(name)s” was read.", name=names))
    return rows


ENTRY = Source(
    label=_("Excel workbook"),
    help=_("A sheet from Excel or LibreOffice. Each cell keeps its type, and a formula gives its saved result."),
    suffixes=[".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"],
    settings=schema.record(
        {
            **schema.file_settings(gettext_noop("With * in the name, all matching files are read as one table.")),
            "sheet": schema.field(
                "string",
                gettext_noop("Sheet"),
                gettext_noop("By default the first that holds a table."),
                minLength=1,
                x_parameters=True,
            ),
            **layout.SETTINGS,
            **typed_text.SETTINGS,
        },
        required=["path"],
    ),
    read=read,
)
