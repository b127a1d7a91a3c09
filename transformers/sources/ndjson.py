import re
from itertools import islice
from pathlib import Path

from .. import schema
from ..catalogue import Source
from ..context import Context
from ..document import Settings
from ..messages import _, gettext_noop
from ..problems import invalid
from ..reading import json_files, pinning
from ..reading.json_table import read_files
from ..rows import Rows

# Taken together, the first two lines of a document: a bracket alone, or a list of objects and nothing after it.
_DOCUMENT = re.compile(rb"\s*[\[{]\s*\0.*|\s*\[\s*\{[^\0]*", re.DOTALL)


def read(context: Context, settings: Settings) -> Rows:
    def records(path: Path) -> json_files.Records:
        found = json_files.line_records(context, path, json_files.encoding_of(path, settings))
        if _DOCUMENT.fullmatch(b"\0".join(text for _line, text in islice(found.read(), 2))):
            raise invalid(_("This is one JSON document, not a record on each line. Choose the type json."), "type")
        return found

    return read_files(context, settings, records)


ENTRY = Source(
    label=_("NDJSON file"),
    help=_("One JSON record on each line, also known as JSON Lines. The keys become the columns."),
    suffixes=[".ndjson", ".jsonl", ".ldjson"],
    settings=schema.record(
        {
            **schema.file_settings(gettext_noop("With * in the name, all matching files are read as one table.")),
            "encoding": json_files.ENCODING,
            "columns": pinning.SETTING,
        },
        required=["path"],
    ),
    read=read,
)
