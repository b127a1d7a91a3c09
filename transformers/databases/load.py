"""One transaction for all targets in a database, so that they commit together and never wait for each other."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..messages import _
from .address import Address, connect
from .database import POSITION, Database, Refused, at_row
from .destination import Destination
from .shapes import Table
from .staged import Staged

_GIVEN = "stockpot_given"


@dataclass
class _Job:
    destination: Destination
    rows: Staged


class Load:
    def __init__(self, address: Address, cancelled: Callable[[], bool]) -> None:
        self._address, self._cancelled = address, cancelled
        self._waiting: dict[Table, _Job] = {}
        self._database: Database | None = None

    def add(self, destination: Destination, rows: Staged) -> None:
        self._waiting[destination.table] = _Job(destination, rows)

    def fill(self, table: Table) -> None:
        """Load a table without committing. Its rows, and those of all others added, must have been staged."""
        is_first = self._database is None
        self._database = database = self._database or connect(self._address, writing=True)
        with database.working(self._cancelled):
            if is_first:
                self._begin(database)
            self._fill(database, table)
            if not self._waiting:
                database.prepare_commit()

    def transaction(self) -> tuple[str, str]:
        """The server and its id for what has been filled."""
        assert self._database
        with self._database.working(self._cancelled):
            return self._database.transaction()

    def commit(self) -> None:
        if self._database:
            with self._database.working(bool):
                self._database.commit()
            self.close()

    def close(self) -> None:
        database, self._database = self._database, None
        self._waiting.clear()
        if database:
            database.close()

    def _begin(self, database: Database) -> None:
        destinations = [job.destination for job in self._waiting.values()]
        database.begin({each.table: each.definition for each in destinations if each.definition})
        replaced = {each.table: each for each in destinations if each.mode == "replace" and not each.definition}
        for destination in replaced.values():
            for follower in destination.layout.followers:
                if follower not in replaced and database.run(f"SELECT 1 FROM {database.qualified(follower)} LIMIT 1"):
                    message = _(
                        "Replacing the rows of “%(name)s” would delete or change rows of “%(other)s”. "
                        "Use upsert, or replace that table too.",
                        name=destination.table.label,
                        other=follower.label,
                    )
                    raise Refused(message)

        def empty(table: Table) -> None:
            """DELETE, since TRUNCATE commits in MySQL and locks readers out in PostgreSQL. Children go first."""
            if replaced.pop(table, None):
                for child in [each.table for each in replaced.values() if table in each.layout.parents]:
                    empty(child)
                database.empty(database.qualified(table))

        for table in list(replaced):
            empty(table)

    def _fill(self, database: Database, table: Table) -> None:
        if not (job := self._waiting.pop(table, None)):
            return
        for parent in job.destination.layout.parents:
            try:
                self._fill(database, parent)
            except database.errors as error:
                raise _in_parent(parent, Refused(database.explain(error))) from None
            except Refused as error:
                raise _in_parent(parent, error) from None
        job.rows.probe(database)
        if job.destination.mode == "upsert" and not job.destination.definition:
            _upsert(database, job)
        else:
            database.insert(database.qualified(table), job.rows)


def _in_parent(parent: Table, error: Refused) -> Refused:
    return Refused(_("“%(name)s” has to be loaded first: %(message)s", name=parent.label, message=error.message))


def _upsert(database: Database, job: _Job) -> None:
    table, keys = database.qualified(job.destination.table), job.destination.keys
    slots = [each.slot for each in job.destination.fits]
    database.make_temporary(_GIVEN, table, slots, keys)
    database.insert(_GIVEN, replace(job.rows, numbered=True))
    # The database decides which keys are equal: its collation may ignore letter case.
    for first, last, *values in database.run(
        f"SELECT min({POSITION}), max({POSITION}), {database.listed(keys)} FROM {_GIVEN} "
        f"GROUP BY {database.listed(keys)} HAVING count(*) > 1 ORDER BY 2 LIMIT 1"
    ):
        raise Refused(at_row(last, _("Row %(row)s has the same key.", row=first), dict(zip(keys, values, strict=True))))
    # For the same reason, a text key is updated too.
    updated = [slot.name for slot in slots if slot.name not in keys or slot.kind == "text"]
    database.merge(table, _GIVEN, job.rows.names, keys, updated)
    database.run(f"{database.drop_temporary} {_GIVEN}")
