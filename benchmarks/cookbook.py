"""The orders job as a cookbook, against the same job as formulas."""

import filecmp
from pathlib import Path
from typing import Any

from . import orders
from .harness import Work, compare, pipeline


def _mapping(sources: str, target: str, *chain: dict[str, Any], **more: Any) -> dict[str, Any]:
    return {"sources": sources.split(), "targets": [target], "transformers": list(chain), **more}


_MAPPINGS = [
    *(_mapping(name, name) for name in ("id", "postcode", "article", "state")),
    _mapping(
        "price units rebate",
        "net",
        {"type": "formula", "formula": "value1 * value2 * (1 - value3)"},
        {"type": "round", "places": 2},
        atomic=[{"source": "rebate", "type": "default", "value": 0}],
    ),
    _mapping(
        "family_name given_name",
        "buyer",
        {"type": "join", "separator": ", "},
        atomic=[{"source": "family_name", "type": "letter_case", "to": "upper"}],
    ),
    _mapping("email", "host", {"type": "letter_case", "to": "lower"}, {"type": "extract", "pattern": "@(.+)$"}),
    _mapping("day", "period", {"type": "format_date", "format": "yyyy-MM"}),
]
_TYPES = {"id": "integer", "net": "decimal"}
_COLUMNS = [{"name": name, "type": _TYPES.get(name, "text")} for each in _MAPPINGS for name in each["targets"]]
_STEPS = [
    {"type": "cookbook", "columns": _COLUMNS, "recipes": [{"mappings": _MAPPINGS}]},
    orders.STEPS[1],
    orders.STEPS[-1],
]


def measure(folder: Path, scale: float) -> None:
    source = orders.write(folder / "orders.csv", int(5_000_000 * scale))

    def job(name: str, steps: list[Any]) -> Work:
        (folder / name).mkdir()
        ends = {"source": {"type": "csv", "path": str(source)}, "target": {"type": "csv", "path": "out.csv"}}
        return pipeline(folder / name, [{"name": "orders", "steps": steps, **ends}])

    compare("orders as a cookbook, against formulas", job("cookbook", _STEPS), job("formulas", orders.STEPS))
    if not filecmp.cmp(folder / "cookbook/out.csv", folder / "formulas/out.csv", shallow=False):
        raise SystemExit("The cookbook's result differs from that of the formulas.")
