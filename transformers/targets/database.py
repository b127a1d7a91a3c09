import hashlib
from collections.abc import Sequence

from .. import schema
from ..catalogue import Target
from ..context import Context
from ..databases import address
from ..databases.destination import match
from ..databases.load import Load
from ..databases.staged import Staged
from ..document import Settings
from ..messages import _, gettext_noop
from ..problems import invalid
from ..types import Column
from ..writing.receipts import Commit
from ..writing.writer import Writer


class DatabaseWriter(Writer):
    def __init__(self, context: Context, settings: Settings, columns: Sequence[Column]) -> None:
        if settings["mode"] == "upsert" and not settings.get("keys"):
            raise invalid(_("An upsert needs the columns that identify a row."), "keys")
        self.context, self._settings = context, settings
        where = address.locate(context, settings, writing=True)
        if context.purpose == "glimpse":  # a preview does not wait for a server that it shows nothing of
            self.destination = _digest(where, settings["table"])
            return
        with address.session(where, context.cancelled, setting="table", may_be_new=True) as database:
            self.target = match(database, settings, columns)
            place, user = database.identity()
        self.destination = _digest(place, self.target.table.schema, self.target.table.name.casefold())
        self.load = context.remember(("load", place, user), lambda: Load(where, context.cancelled))

    def copy(self, rows: str) -> str:
        staged = Staged(self.context.database, self.context.scratch_file(".parquet"), self.target.fits)
        self.load.add(self.target, staged)
        return staged.copy(rows)

    def finish(self, count: int) -> None:
        self.load.fill(self.target.table)

    def receipt(self) -> Commit:
        is_repeatable = self._settings["mode"] in ("replace", "upsert")
        return Commit(self._settings.get("connection", ""), *self.load.transaction(), is_repeatable)

    def publish(self) -> None:
        self.load.commit()

    def discard(self) -> None:
        self.load.close()


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


ENTRY = Target(
    label=_("Database table"),
    help=_("A table in PostgreSQL, MySQL, MariaDB or SQLite, loaded in one transaction."),
    settings=schema.record(
        {
            **address.SETTINGS,
            "table": schema.field(
                "string",
                gettext_noop("Table"),
                gettext_noop("It is made if it does not exist."),
                minLength=1,
                maxLength=300,
            ),
            "mode": schema.choice(
                gettext_noop("Mode"),
                gettext_noop("An existing table keeps its columns, indexes and grants."),
                {
                    "create": gettext_noop("Create a new table"),
                    "append": gettext_noop("Add the rows"),
                    "replace": gettext_noop("Replace all rows"),
                    "upsert": gettext_noop("Update or add rows by key"),
                },
                default="create",
            ),
            "keys": schema.columns(
                gettext_noop("Keys"),
                gettext_noop("The columns that identify a row: for an upsert, and as a new table's primary key."),
                minItems=0,
            ),
        },
        required=["table"],
    ),
    writer=DatabaseWriter,
)
