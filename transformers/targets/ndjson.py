from .. import duck, schema
from ..catalogue import Target
from ..messages import _, gettext_noop
from ..types import as_json_object
from ..writing.writer import FileWriter, copy_statement


class NdjsonWriter(FileWriter):
    def copy(self, rows: str) -> str:
        # DuckDB's own JSON format would pass the numbers inside JSON values through a float.
        options = f"FORMAT csv, HEADER false, QUOTE '', ESCAPE '', COMPRESSION '{self.compression}'"
        options += f", {duck.batch_options(len(self.columns))}"
        return copy_statement(f"SELECT {as_json_object(self.columns)} FROM {rows}", self.staged, options)


ENTRY = Target(
    label=_("NDJSON file"),
    help=_("One JSON object on each line."),
    suffix=".ndjson",
    settings=schema.record(schema.file_settings(gettext_noop("It is replaced when the run succeeds.")), ["path"]),
    writer=NdjsonWriter,
)
