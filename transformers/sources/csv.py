from .. import schema
from ..catalogue import Source
from ..context import Context
from ..document import Settings
from ..messages import _, gettext_noop
from ..reading import layout, text_files, typed_text
from ..reading.delimited import read_grid
from ..reading.files import each_file
from ..reading.grid import combined
from ..rows import Rows


def read(context: Context, settings: Settings) -> Rows:
    return combined(context, each_file(context, settings, lambda path: read_grid(context, path, settings)), settings)


ENTRY = Source(
    label=_("CSV file"),
    help=_("Text with separated cells. The encoding, separator, header and types are detected."),
    suffixes=[".csv", ".tsv", ".tab", ".txt"],
    settings=schema.record(
        {
            **schema.file_settings(gettext_noop("With * in the name, all matching files are read as one table.")),
            "encoding": text_files.ENCODING,
            "delimiter": schema.delimiter(gettext_noop("It is detected if left out.")),
            "quote": schema.choice(
                gettext_noop("Quotes"),
                gettext_noop("What encloses a cell that holds the separator."),
                {'"': gettext_noop("Double quotes"), "'": gettext_noop("Single quotes"), "": gettext_noop("None")},
            ),
            "escape": schema.choice(
                gettext_noop("Quotes inside a cell"),
                gettext_noop("How a quote is written within quotes."),
                {"": gettext_noop("Doubled"), "\\": gettext_noop("After a backslash")},
                x_advanced=True,
            ),
            **layout.SETTINGS,
            **typed_text.SETTINGS,
        },
        required=["path"],
    ),
    read=read,
)
