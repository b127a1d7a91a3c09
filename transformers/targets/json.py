from .. import schema
from ..catalogue import Target
from ..messages import _, gettext_noop
from ..types import as_json_object
from ..writing.writer import TextWriter, copy_statement


class JsonWriter(TextWriter):
    def copy_with(self, rows: str, options: str) -> str:
        # With a prefix and a suffix, DuckDB writes the line end only between rows.
        options += (
            ", HEADER false, QUOTE '', ESCAPE '', PREFIX '[\n', SUFFIX '\n]\n', NEW_LINE ',\n', "
            f"COMPRESSION '{self.compression}'"
        )
        return copy_statement(f"SELECT {as_json_object(self.columns)} FROM {rows}", self.staged, options)


ENTRY = Target(
    label=_("JSON file"),
    help=_("One list with an object for each row."),
    suffix=".json",
    settings=schema.record(schema.file_settings(gettext_noop("It is replaced when the run succeeds.")), ["path"]),
    writer=JsonWriter,
)
