"""A case at one size, with its files."""

from dataclasses import dataclass
from pathlib import Path

from .cases.case import Case, Settings
from .supplies import ORDER_COLUMNS, SUFFIXES, Supplies

CONNECTION = "pantry"
_POSTGRES = {"type": "database", "connection": CONNECTION}
_KEYS = {"postgres": "", "postgres_keyed": ", PRIMARY KEY (id)"}


@dataclass
class Job:
    case: Case
    rows: int
    supplies: Supplies

    @property
    def source(self) -> Path:
        return self.supplies.file(self.case.data, self.rows, self.case.source)

    @property
    def others(self) -> dict[str, Path]:
        return {name: self.supplies.file(name, self.rows) for name in self.case.others}

    @property
    def target_name(self) -> str:
        return f"result.{SUFFIXES.get(self.case.target, self.case.target)}"

    @property
    def loads_postgres(self) -> bool:
        return self.case.target in _KEYS

    @property
    def database(self) -> str:
        return self.supplies.database if self.loads_postgres or self.case.source == "postgres" else ""

    def document(self) -> Settings:
        tables = self.case.tables(self._source(), self.others, self._target())
        return {"format": 1, "name": self.case.name, "parameters": {"api": self.supplies.api}, "tables": tables}

    def empty_target(self) -> None:
        if self.loads_postgres:
            columns = ORDER_COLUMNS + _KEYS[self.case.target]
            self.supplies.psql("DROP TABLE IF EXISTS result", f"CREATE TABLE result ({columns})", "CHECKPOINT")

    def _source(self) -> Settings:
        if self.case.reads:
            return self.case.reads(self.source, self.rows)
        if self.case.source == "postgres":
            return _POSTGRES | {"table": self.source.stem}
        if self.case.source == "sqlite":
            return {"type": "database", "path": str(self.source), "table": "orders"}
        return {"type": self.case.source, "path": str(self.source)}

    def _target(self) -> Settings:
        if self.loads_postgres:
            return _POSTGRES | {"table": "result", "mode": "append"}
        if self.case.target == "sqlite":
            return {"type": "database", "path": self.target_name, "table": "result"}
        return {"type": self.case.target, "path": self.target_name}
