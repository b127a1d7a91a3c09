"""A connection to MySQL or MariaDB through PyMySQL: logging in, errors and names."""

from __future__ import annotations

import re
import ssl
from contextlib import closing, suppress
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import pymysql
from pymysql.constants import CR, ER
from pymysql.converters import encoders

from ..messages import Message, _
from . import database, mysql_types
from .database import Database, Refused
from .shapes import Table

_SESSION = (
    f"SET time_zone = '+00:00', lock_wait_timeout = {database.LOCK_SECONDS}, net_write_timeout = 600, "
    f"innodb_lock_wait_timeout = {database.LOCK_SECONDS}, sql_safe_updates = 0, sql_select_limit = {2**64 - 1}, "
    f"group_concat_max_len = {2**30}"
)
_STRICT = "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'"
_OPTIONS = ["unix_socket", "ssl_ca", "ssl_cert", "ssl_key", "ssl_verify_cert", "ssl_verify_identity", "ssl_disabled"]
_DENIED = (ER.ACCESS_DENIED_ERROR, ER.DBACCESS_DENIED_ERROR, ER.HOST_NOT_PRIVILEGED, 1698)
ASKED_FOR_FILE = _("The database server asked for a local file, and was refused.")  # with a RuntimeError
UNFINISHED = "_stockpot_unfinished_"  # how the name of a new table starts while it is loaded
_ENCODERS: dict[Any, Any] = encoders
_LONGEST_NAME = 64


class MysqlSession(Database):
    errors = (pymysql.Error,)
    quoted = re.compile(
        r"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|`[^`]*+`?|(?P<comment>(?:#|--(?!\S))[^\n]*|/\*.*?(?:\*/|\Z))"""
    )
    declarations = mysql_types.DECLARATIONS
    utc_suffix = ""
    drop_temporary = "DROP TEMPORARY TABLE"  # any other DROP commits

    def __init__(self, url: str, *, writing: bool) -> None:
        self._options = _options(url)
        self._unfinished: dict[Table, Table] = {}
        self.secrets = [self._options["password"].decode(), self._options["user"], self._options["host"]]
        self.connection = self._connect()
        self.is_mariadb = "MariaDB" in self.connection.get_server_info()
        try:
            self.run(_SESSION)
            self.run(_STRICT if writing else "SET SESSION TRANSACTION READ ONLY")
        except (pymysql.Error, Refused) as error:
            self.close()
            raise error if isinstance(error, Refused) else Refused(self.explain(error)) from None
        # The driver's limit on connecting ends before the handshake, so reading had one until now.
        self.connection._read_timeout = None

    def _connect(self) -> Any:
        try:
            # Without `local_infile`, the driver sends no file even if the server asks for one unprompted.
            # Without decoders, every value arrives as the server spells it.
            return pymysql.connect(
                **self._options, charset="utf8mb4", autocommit=True, local_infile=False, conv=_ENCODERS
            )
        except Exception as error:  # what is no MySQL server can make the handshake fail in any way
            raise Refused(_connect_failure(error)) from None

    def run(self, sql: str, *values: Any) -> list[tuple[Any, ...]]:
        with self.connection.cursor() as cursor:
            try:
                cursor.execute(sql, values or None)
            except RuntimeError:
                raise Refused(ASKED_FOR_FILE) from None
            return list(cursor.fetchall())

    def interrupt(self) -> None:
        with suppress(Refused, pymysql.Error), closing(self._connect()) as other:
            other.query(f"KILL QUERY {self.connection.thread_id():d}")

    def close(self) -> None:
        with suppress(pymysql.Error):
            self.connection.close()
        if self._unfinished:
            # On another connection, since this one may be broken or in the middle of a statement.
            with suppress(Refused, pymysql.Error), closing(self._connect()) as other:
                other.query(f"DROP TABLE IF EXISTS {', '.join(map(self.qualified, self._unfinished))}")

    def explain(self, error: Exception) -> Message:
        if isinstance(error, pymysql.InterfaceError) or error.args[0] in (CR.CR_SERVER_GONE_ERROR, CR.CR_SERVER_LOST):
            return database.LOST
        if error.args[0] == ER.LOCK_WAIT_TIMEOUT:
            return database.LOCKED
        # Accounts are written 'user'@'host', and a row's number counts within one of our statements.
        text = re.sub(r"'[^']*'@'[^']*'", "…", re.sub(r" at row \d+$", "", str(error.args[-1])))
        for table, unfinished in self._unfinished.items():
            text = text.replace(unfinished.name, table.name)
        return self.says(text)

    def quote(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def qualified(self, table: Table) -> str:
        return super().qualified(self._unfinished.get(table, table))

    def name_problem(self, name: str) -> Message | None:
        if len(name) > _LONGEST_NAME or name.endswith(" ") or max(name, default="") > "\uffff":
            return _("“%(name)s” is too long, ends in a space or has a character that MySQL refuses.", name=name)
        return super().name_problem(name)

    def _schema(self) -> str:
        return self.run("SELECT database()")[0][0] or ""

    def tables(self) -> list[Table]:
        """Those of the address's database or, if it names none, of all."""
        own = self._schema()
        where = "= database()" if own else "NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')"
        found = self.run(f"SELECT table_schema, table_name FROM information_schema.tables WHERE table_schema {where}")
        return [Table(schema, name, bool(own)) for schema, name in sorted(found) if not name.startswith(UNFINISHED)]

    def new_table(self, label: str) -> Table:
        if own := self._schema():
            if "." in label.removeprefix(f"{own}."):
                raise Refused(_("“%(name)s” is not in the connection's database.", name=label))
            return Table(own, label.removeprefix(f"{own}."))
        schema, _dot, name = label.partition(".")
        if not name:
            raise Refused(_("The connection names no database, so write the table as database.table."))
        return Table(schema, name, at_hand=False)

    def identity(self) -> tuple[str, str]:
        [(*place, user)] = self.run("SELECT @@hostname, @@port, @@datadir, @@server_id, current_user()")
        return str(place), user

    def _marks(self, table: Table) -> dict[str, str]:
        """The kinds that comments and MariaDB's JSON checks give to columns."""
        where = "table_name = %s AND {}_schema = %s"
        comments = f"SELECT column_name, column_comment FROM information_schema.columns WHERE {where.format('table')}"
        marks = {name: mysql_types.MARKS.get(text, "") for name, text in self.run(comments, table.name, table.schema)}
        if self.is_mariadb:
            checks = f"SELECT check_clause FROM information_schema.check_constraints WHERE {where.format('constraint')}"
            clauses = {clause for (clause,) in self.run(checks, table.name, table.schema)}
            marks |= {name: "json" for name in marks if f"json_valid({self.quote(name)})" in clauses}
        return marks


def _options(url: str) -> dict[str, Any]:
    try:
        parts = urlsplit(url)
        given = dict(parse_qsl(parts.query))
        seconds = int(given.pop("connect_timeout", database.CONNECT_SECONDS))
        port = parts.port
    except ValueError:
        raise Refused(database.MALFORMED) from None
    given.pop("charset", None)  # the connection's is always utf8mb4, which holds all others
    if parts.fragment or "@" in parts.path or seconds < 1:
        raise Refused(database.MALFORMED)
    if given.keys() - _OPTIONS:
        known = ", ".join(["connect_timeout", *_OPTIONS])
        raise Refused(_("The address has an unknown option. These are known: %(names)s.", names=known))
    return {
        **{name: {"true": True, "false": False}.get(value.lower(), value) for name, value in given.items()},
        **({"ssl_verify_cert": given.get("ssl_verify_cert", "true")} if "ssl_ca" in given else {}),
        "host": parts.hostname or "localhost",
        "port": port or 0,
        "user": unquote(parts.username or ""),
        "password": unquote(parts.password or "").encode(),
        "database": unquote(parts.path.lstrip("/")) or None,
        "connect_timeout": seconds,
        "read_timeout": seconds,
    }


def _connect_failure(error: Exception) -> Message:
    code, cause = error.args[0] if error.args else None, getattr(error, "original_exception", error)
    if isinstance(error, RuntimeError) and "LOAD_LOCAL" in str(error):
        return ASKED_FOR_FILE
    if code in _DENIED:
        return database.DENIED
    if code == ER.BAD_DB_ERROR:
        return database.NO_SUCH_DATABASE
    if "timed out" in str(error):
        return database.TIMED_OUT
    insecure = isinstance(cause, ssl.SSLError) or code == CR.CR_SSL_CONNECTION_ERROR
    return database.INSECURE if insecure else database.UNREACHABLE
