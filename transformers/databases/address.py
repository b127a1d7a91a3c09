"""From a source's or target's settings to an open database."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote

from .. import schema
from ..context import Context
from ..document import Settings
from ..environment import Environment, Folder
from ..messages import _, gettext_noop
from ..problems import Cancelled, invalid
from .database import Database, Refused
from .hosts import PublicOnly, guarded

Address = str | PublicOnly | Path  # a server's URL, which is secret, or a SQLite file
_SQLITE_URL = "sqlite:///"

SETTINGS = {
    "connection": schema.connection(gettext_noop("The database server or, for SQLite, a folder that holds the file.")),
    "path": schema.file_settings(gettext_noop("The database file, for SQLite only."))["path"],
}


def locate(context: Context, settings: Settings, *, writing: bool = False) -> Address:
    if "path" not in settings:
        if "connection" not in settings:
            raise invalid(_("Choose a connection, or a SQLite file."), "connection")
        address, environment = context.environment.connection(settings["connection"]), context.environment
        if "://" not in address:
            raise invalid(_("The connection is no database URL. If it is a folder, name the SQLite file."), "path")
        if not address.lower().startswith(_SQLITE_URL) or not isinstance(environment, Folder) or environment.confined:
            return guarded(address, environment.allowed_hosts())
        return _file_in_url(environment, address, writing=writing)
    if writing:
        return context.place(settings)
    files = context.find(settings)
    if len(files) > 1:
        raise invalid(_("“%(path)s” matches several files, and one database is needed.", path=settings["path"]), "path")
    return files[0]


def of_connection(environment: Environment, name: str) -> Address:
    return guarded(environment.connection(name), environment.allowed_hosts())


def _file_in_url(folder: Folder, url: str, *, writing: bool) -> Path:
    """`Folder.find` is not used, since its messages would quote the secret path."""
    file = (folder.root / unquote(url[len(_SQLITE_URL) :])).resolve()
    if not file.is_file() and (file.exists() or not writing):
        raise invalid(_("The connection does not lead to a SQLite file."), "connection")
    return file


def connect(address: Address, *, writing: bool = False, may_be_new: bool = False) -> Database:
    """Raises `Refused`. If it `may_be_new`, a missing SQLite file reads as an empty database."""
    if isinstance(address, Path):
        from .sqlite import Sqlite

        return Sqlite(address, writing=writing, may_be_new=may_be_new)
    if isinstance(address, PublicOnly):
        *first, last = address.resolved()
        for url in first:
            with suppress(Refused):
                return connect(url, writing=writing)
        return connect(last, writing=writing)
    scheme, _separator, rest = address.strip().partition("://")
    if scheme.lower() in ("postgresql", "postgres"):
        from .postgres import Postgres

        return Postgres(f"postgresql://{rest}", writing=writing)
    if scheme.lower() in ("mysql", "mariadb"):
        from .mysql import Mysql

        return Mysql(f"mysql://{rest}", writing=writing)
    if scheme.lower() == "sqlite":
        raise Refused(_("A SQLite URL cannot be used here. Name the file, inside a folder connection if need be."))
    raise Refused(_("The address must start with postgresql://, mysql:// or mariadb://."))


@contextmanager
def session(
    address: Address,
    cancelled: Callable[[], bool] = bool,
    *,
    seconds: int | None = None,
    setting: str = "",
    may_be_new: bool = False,
) -> Iterator[Database]:
    """A read-only connection. Its failures become `Invalid`, and lie with `setting` once it is open."""
    where = "path" if isinstance(address, Path) else "connection"
    deadline = time.monotonic() + (seconds or float("inf"))
    try:
        with (
            closing(connect(address, may_be_new=may_be_new)) as database,
            database.working(lambda: time.monotonic() > deadline or cancelled()),
        ):
            where = setting or where
            yield database
    except Refused as error:
        raise invalid(error.message, where) from None
    except Cancelled:
        if not seconds or time.monotonic() <= deadline:
            raise
        message = _("The database took more than %(seconds)s seconds. A run has no such limit.", seconds=seconds)
        raise invalid(message, where) from None
