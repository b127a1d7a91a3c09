from .. import schema
from ..catalogue import Source
from ..context import Context
from ..document import Settings
from ..messages import _, gettext_noop
from ..reading import json_files, pinning
from ..reading.json_document import document_records
from ..reading.json_table import read_files
from ..rows import Rows


def read(context: Context, settings: Settings) -> Rows:
    return read_files(context, settings, lambda path: document_records(context, path, settings))


ENTRY = Source(
    label=_("JSON file"),
    help=_("A list of records anywhere in a JSON document. Their keys become the columns."),
    suffixes=[".json", ".geojson"],
    settings=schema.record(
        {
            **schema.file_settings(gettext_noop("With * in the name, all matching files are read as one table.")),
            "records": schema.field(
                "string",
                gettext_noop("Records"),
                gettext_noop("A JSONPath such as $.items[*]. It is found if the file has one obvious list."),
                minLength=1,
                maxLength=1_000,
            ),
            "encoding": json_files.ENCODING,
            "columns": pinning.SETTING,
        },
        required=["path"],
    ),
    read=read,
)
