"""A case at one size, with its files."""

from dataclasses import dataclass
from pathlib import Path

from .cases.case import Case, Settings
from .databases import SERVERS, Server
from .supplies import SUFFIXES, Supplies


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
    def server(self) -> Server | None:
        names = SERVERS.keys() & {self.case.source, self.case.target}
        return self.supplies.server(*names) if names else None

    @property
    def loaded_server(self) -> Server | None:
        return self.server if self.case.target in SERVERS else None

    def document(self) -> Settings:
        tables = self.case.tables(self._source(), self.others, self._target())
        return {"format": 1, "name": self.case.name, "parameters": {"api": self.supplies.api}, "tables": tables}

    def empty_target(self) -> None:
        if server := self.loaded_server:
            server.create("result", keyed=self.case.keyed)
            server.settle()

    def _source(self) -> Settings:
        if self.case.reads:
            return self.case.reads(self.source, self.rows)
        if self.server and not self.loaded_server:
            return {"type": "database", "connection": self.server.kind, "table": self.source.stem}
        if self.case.source == "sqlite":
            return {"type": "database", "path": str(self.source), "table": "orders"}
        return {"type": self.case.source, "path": str(self.source)}

    def _target(self) -> Settings:
        if server := self.loaded_server:
            return {"type": "database", "connection": server.kind, "table": "result", "mode": "append"}
        if self.case.target == "sqlite":
            return {"type": "database", "path": self.target_name, "table": "result"}
        return {"type": self.case.target, "path": self.target_name}
