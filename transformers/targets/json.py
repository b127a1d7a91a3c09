from .. import duck, schema
from ..catalogue import Target
from ..messages import _, gettext_noop
from ..types import as_json_object
from ..writing.writer import FileWriter, copy_statement


class JsonWriter(FileWriter):
    def copy(self, rows: str) -> str:
        # With a prefix and a suffix, DuckDB writes the line end only between rows.
        options = (
            "FORMAT csv, HEADER false, QUOTE '', ESCAPE '', PREFIX '[\n', SUFFIX '\n]\n', NEW_LINE ',\n', "
            f"COMPRESSION '{self.compression}', {duck.batch_options(len(self.columns))}"
        )
        return copy_statement(f"SELECT {as_json_object(self.columns)} FROM {rows}", self.staged, options)


ENTRY = Target(
    label=_("JSON file"),
    help=_("One list with an object for each row."),
    suffix=".json",
    settings=schema.record(schema.file_settings(gettext_noop("It is replaced when the run succeeds.")), ["path"]),
    writer=JsonWriter,
)
