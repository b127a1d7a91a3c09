"""Bar charts of runs, laid out in percentages for a template to draw as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pipelines.models import Run

_FEWEST_SLOTS, _LEAST_HEIGHT = 20, 1.5


@dataclass(frozen=True)
class Bar:
    run: Run
    value: float
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    top: int


def draw(values: Sequence[tuple[Run, float]]) -> Chart:
    top, slot = _round_up(max((value for _run, value in values), default=0)), 100 / max(len(values), _FEWEST_SLOTS)
    bars = []
    for at, (run, value) in enumerate(values):
        height = max(100 * value / top, _LEAST_HEIGHT)
        bars.append(Bar(run, value, *(round(each, 2) for each in (slot * at, 100 - height, slot * 0.75, height))))
    return Chart(bars, top)


def _round_up(value: float) -> int:
    """To 1, 2 or 5 times a power of ten."""
    power: int = 10 ** int(math.log10(max(value, 1)))
    return next(each * power for each in (1, 2, 5, 10) if each * power >= value)
