"""PostgreSQL, MySQL/MariaDB and SQLite. A driver is imported only when its database is opened."""

from .address import Address, session


def list_tables(address: Address) -> list[str]:
    """The tables and views behind a URL or in a SQLite file, as a `table` setting names them. Raises `Invalid`."""
    with session(address) as database:
        return [table.label for table in database.tables()]


def check_connection(address: Address) -> None:
    """Raises `Invalid` unless the URL's server lets us in. The message holds no part of the URL."""
    with session(address):
        pass
