"""A column's profile after 20 steps on a columnar copy, against grouping that column exactly in one query."""

from pathlib import Path

from transformers.context import Context
from transformers.editing.preview import previewing
from transformers.editing.profile import profile
from transformers.environment import Folder
from transformers.planning.plan import Plan, TablePlan
from transformers.types import Column

from . import orders
from .harness import compare

_MORE = [{"type": "calculated_column", "column": "gross", "formula": "net"}]
_MORE += [{"type": "calculated_column", "column": "gross", "formula": f"gross + {n}"} for n in range(14)]


def measure(folder: Path, scale: float) -> None:
    orders.write(folder / "orders.csv", int(5_000_000 * scale))
    environment = Folder(folder)
    environment.copies = folder / "copies"
    table = {"name": "orders", "source": {"type": "csv", "path": "orders.csv"}, "steps": orders.STEPS[:5] + _MORE}
    with Context(environment, "validate") as context:
        plan = Plan(context, {"format": 1, "tables": [table]}).table(0)
        for name in ("id", "day", "email", "region", "price", "buyer", "host", "gross"):
            _measure_column(plan, plan.flow.column(name))


def _measure_column(plan: TablePlan, column: Column) -> None:
    def ours() -> None:
        with previewing(plan, whole=True) as preview:
            profile(preview, -1, column)

    def grouped() -> None:
        with previewing(plan, whole=True) as preview:
            query = preview.query(-1)
            select = (
                f"SELECT {column.id}, count(*) FROM {query.passed_rows([column.id])} GROUP BY 1 ORDER BY 2 LIMIT 10"
            )
            preview.connection.execute(query.statement(select)).fetchall()

    compare(f"profile of {column.name}", ours, grouped)
