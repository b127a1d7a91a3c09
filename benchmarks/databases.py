"""The database servers that cases read and load, and their own clients, which are the baselines."""

import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit

from tests import servers

from .orders import COLUMNS

ORDER_COLUMNS = ", ".join(f"{name} {type}" for name, type in COLUMNS.items())


class Server:
    kind: str  # of the connection in Stockpot
    columns: str
    client: list[str]  # the command that a text of SQL follows

    def __init__(self, url: str) -> None:
        self.url = url

    def ask(self, sql: str) -> bytes:
        return subprocess.check_output([*self.client, sql])

    def create(self, table: str, *, keyed: bool = False) -> None:
        self.ask(f"DROP TABLE IF EXISTS {table}; CREATE TABLE {table} ({self.columns}{', PRIMARY KEY (id)' * keyed})")

    def loading(self, table: str, csv: Path) -> str:
        raise NotImplementedError

    def dumping(self, table: str) -> str:
        """Prints the table with a header."""
        raise NotImplementedError

    def settle(self) -> None:
        """Do now what the server would otherwise do during the next measurement."""

    def fingerprint(self, table: str) -> object:
        raise NotImplementedError


class Postgres(Server):
    kind, columns, start = "postgresql", ORDER_COLUMNS, staticmethod(servers.postgres)

    def __init__(self, url: str) -> None:
        super().__init__(url)
        settings = "SET client_min_messages = error; SET datestyle = ISO"
        self.client = [servers.program("psql"), url, "--quiet", "--command", settings, "--command"]

    def loading(self, table: str, csv: Path) -> str:
        return rf"\copy {table} FROM '{csv}' CSV HEADER"

    def dumping(self, table: str) -> str:
        return f"COPY {table} TO STDOUT CSV HEADER"

    def settle(self) -> None:
        self.ask("VACUUM ANALYZE")
        self.ask("CHECKPOINT")

    def fingerprint(self, table: str) -> object:
        return self.ask(f"SELECT count(*), sum(hashtext(CAST({table} AS text))) FROM {table}")


class Mariadb(Server):
    kind, columns, start = "mysql", ORDER_COLUMNS.replace("VARCHAR", "VARCHAR(80)"), staticmethod(servers.mariadb)

    def __init__(self, url: str) -> None:
        super().__init__(url)
        parts = urlsplit(url)
        login = [f"--port={parts.port}", f"--user={parts.username}", f"--password={unquote(parts.password or '')}"]
        options = ["--host=127.0.0.1", "--default-character-set=utf8mb4", "--local-infile", "--batch", "--quick"]
        self.client = [servers.program("mariadb"), "--no-defaults", *login, *options, parts.path[1:], "--execute"]

    def loading(self, table: str, csv: Path) -> str:
        fields = ", ".join(COLUMNS).replace("rebate", "@rebate")
        return f"""LOAD DATA LOCAL INFILE '{csv}' INTO TABLE {table} CHARACTER SET utf8mb4
            FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' IGNORE 1 LINES
            ({fields}) SET rebate = nullif(@rebate, '')"""

    def dumping(self, table: str) -> str:
        return f"SELECT * FROM {table}"

    def fingerprint(self, table: str) -> object:
        return self.ask(f"SELECT count(*), sum(crc32(concat_ws('|', {', '.join(COLUMNS)}))) FROM {table}")


SERVERS: dict[str, type[Postgres | Mariadb]] = {"postgres": Postgres, "mariadb": Mariadb}
