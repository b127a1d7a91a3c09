from pathlib import Path

from .. import schema
from ..catalogue import Source
from ..context import Context
from ..databases import address, reading
from ..document import Settings, to_json
from ..messages import _, gettext_noop
from ..problems import invalid
from ..rows import Rows


def read(context: Context, settings: Settings) -> Rows:
    if "table" in settings and "query" in settings:
        raise invalid(_("Name a table or write a query, not both."), "query")
    where = address.locate(context, settings)
    return context.remember((where, to_json(settings)), lambda: reading.read(context, where, settings))


def state(context: Context, settings: Settings) -> object:
    where = address.locate(context, settings)
    # In WAL mode, a commit changes only the second file.
    files = [where, Path(f"{where}-wal")] if isinstance(where, Path) else []
    changes = [(found.st_size, found.st_mtime_ns) for file in files if file.exists() and (found := file.stat()).st_size]
    return str(where), changes, repr(context.parameters) if "query" in settings else ""


ENTRY = Source(
    label=_("Database"),
    help=_("A table or a query in PostgreSQL, MySQL, MariaDB or SQLite."),
    suffixes=[".sqlite", ".sqlite3", ".db"],
    settings=schema.record(
        {
            **address.SETTINGS,
            "table": schema.field(
                "string", gettext_noop("Table"), gettext_noop("A table or view to read whole."), minLength=1
            ),
            "query": schema.field(
                "string",
                gettext_noop("Query"),
                gettext_noop("A SELECT in the database's own SQL, in place of a table. $name is a parameter's value."),
                minLength=1,
                maxLength=1_000_000,
                x_widget="code",
            ),
            "watermark": schema.field(
                "string",
                gettext_noop("Watermark column"),
                gettext_noop("A rising id or timestamp. Each run then reads only rows beyond the last successful one."),
                minLength=1,
            ),
            "text_columns": schema.columns(
                gettext_noop("Read as text"),
                gettext_noop("Columns to take as the database spells them, such as dates that may be “infinity”."),
                minItems=0,
                x_advanced=True,
            ),
        }
    ),
    read=read,
    live_state=state,
)
