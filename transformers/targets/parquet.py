from .. import duck, schema
from ..catalogue import Target
from ..messages import _, gettext_noop
from ..types import Column
from ..writing.writer import FileWriter, copy_statement, named


class ParquetWriter(FileWriter):
    def copy(self, rows: str) -> str:
        select = f"SELECT {named([_stored(column) for column in self.columns], self.columns)} FROM {rows}"
        codec = {"none": "uncompressed"}.get(self.settings["compression"], self.settings["compression"])
        return copy_statement(select, self.staged, f"{duck.parquet_options(len(self.columns))}, COMPRESSION '{codec}'")


def _stored(column: Column) -> str:
    if column.type.kind == "instant":
        return f"make_timestamptz(epoch_us({column.id}))"
    # The cast only checks the text, and gives the column Parquet's JSON type.
    return f"CAST({column.id} AS JSON)" if column.type.kind == "json" else column.id


ENTRY = Target(
    label=_("Parquet file"),
    help=_("A compact columnar file that keeps every column's type."),
    suffix=".parquet",
    settings=schema.record(
        {
            **schema.file_settings(gettext_noop("It is replaced when the run succeeds.")),
            "compression": schema.choice(
                gettext_noop("Compression"),
                gettext_noop("Nearly every program reads Snappy. Zstandard makes smaller files."),
                {
                    "snappy": gettext_noop("Snappy"),
                    "zstd": gettext_noop("Zstandard"),
                    "gzip": gettext_noop("gzip"),
                    "none": gettext_noop("None"),
                },
                default="snappy",
                x_advanced=True,
            ),
        },
        required=["path"],
    ),
    writer=ParquetWriter,
)
