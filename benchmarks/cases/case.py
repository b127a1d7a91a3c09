"""What a line of the benchmark is made from: a job for Stockpot, and the same job by hand."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Settings = dict[str, Any]


@dataclass(frozen=True)
class Case:
    name: str  # `step.sort` or `step.script.python`: the group, the catalogue's name, and perhaps a variant
    steps: Sequence[Settings] = ()
    # The job by hand: a query over the view `given` and the `others`, after any Python in `work`, which has `db`.
    query: str = "FROM given"
    work: str = ""
    # For runs whose ends DuckDB cannot handle, a whole program. `baselines.py` lists the names that it may use.
    program: str = ""
    preview_query: str = ""  # in place of `work` and `query`, where a preview does less than a run
    rejects_query: str = ""  # the rows to set aside

    data: str = "orders"
    source: str = "parquet"  # the form in which the data is given
    reads: Callable[[Path, int], Settings] | None = None  # the source's settings, from that file and its rows
    others: Sequence[str] = ()  # data for further tables
    target: str = "parquet"
    keyed: bool = False  # the target table in a database has a primary key
    rows: int = 5_000_000  # at the large size
    by_chance: bool = False  # the values are random, so only the names and the number of rows are compared
    memory_limit: str = ""  # a server has one limit for all runs, so such a case runs on the command line alone

    @property
    def entry(self) -> str:
        return ".".join(self.name.split(".")[:2])

    def reading(self) -> "Case":
        """The job of only turning the source into Parquet."""
        program = self.program if self.name.startswith("source") else ""
        return Case(f"{self.data}.{self.source}", program=program, data=self.data, source=self.source)

    def tables(self, source: Settings, others: Mapping[str, Path], target: Settings) -> list[Settings]:
        """The last is the one that is measured."""
        own = {"name": "result", "source": source, "steps": list(self.steps), "target": target}
        if self.rejects_query:
            own["rejects"] = {"type": "ndjson", "path": "rejects.ndjson"}
        more = [{"name": name, "source": {"type": "parquet", "path": str(file)}} for name, file in others.items()]
        return [*more, own]
