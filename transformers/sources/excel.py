from .. import schema
from ..catalogue import Source
from ..context import Context
from ..document import Settings
from ..messages import _, gettext_noop
from ..reading import layout, typed_text
from ..reading.files import each_file
from ..rows import Rows


def read(context: Context, settings: Settings) -> Rows:
    # These load Arrow and the workbook reader, which listing the sources does not need.
    from ..reading.cells import CellColumn
    from ..reading.sheet import Sheet, read_sheet
    from ..reading.typed_cells import combined

    def read_all() -> tuple[list[Sheet], dict[str, CellColumn]]:
        seen: dict[str, CellColumn] = {}
        return each_file(context, settings, lambda path: read_sheet(context, path, settings, seen)), seen

    sheets, seen = context.remember(repr(settings), read_all)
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
