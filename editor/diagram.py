"""Laying out a pipeline's tables from left to right, each after those that feed it."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from transformers.catalogue import SOURCES, TARGETS, Catalogue
from transformers.document import Document
from transformers.messages import shortened
from transformers.planning.plan import Plan

from .templatetags.stockpot import say

_WIDTH, _HEIGHT, _GAP_X, _GAP_Y, _MARGIN = 236, 92, 64, 20, 4
_SIDE_BY_SIDE = 3


@dataclass
class Box:
    index: int
    name: str
    source: str
    target: str
    steps: int
    faulty: bool
    x: int
    y: int


@dataclass
class Diagram:
    boxes: list[Box]
    arrows: list[str]  # SVG paths
    width: int
    height: int


def draw(plan: Plan) -> Diagram:
    depths: dict[int, int] = {}
    stacked: Counter[int] = Counter()
    boxes: dict[int, Box] = {}
    linked = any(table.reads for table in plan.tables.values())
    for index, table in plan.tables.items():
        # Without any arrows, the tables stand side by side.
        depth = 1 + max((depths[other] for other in table.reads), default=-1) if linked else index % _SIDE_BY_SIDE
        depths[index] = depth
        boxes[index] = Box(
            index,
            shortened(table.name, 24),
            _end(table.document.get("source", {}), SOURCES),
            _end(table.document.get("target", {}), TARGETS),
            len(table.steps),
            any(problem.place.table == index for problem in plan.problems),
            _MARGIN + depth * (_WIDTH + _GAP_X),
            _MARGIN + stacked[depth] * (_HEIGHT + _GAP_Y),
        )
        stacked[depth] += 1
    arrows = [_arrow(boxes[other], boxes[index]) for index, table in plan.tables.items() for other in table.reads]
    width = max((box.x for box in boxes.values()), default=0) + _WIDTH + _MARGIN
    height = max((box.y for box in boxes.values()), default=0) + _HEIGHT + _MARGIN
    return Diagram(list(boxes.values()), arrows, width, height)


def _end(settings: Document, catalogue: Catalogue[Any]) -> str:
    label = say(catalogue[kind].label) if (kind := settings.get("type")) in catalogue else kind
    return shortened(str(settings.get("path") or settings.get("table") or label or ""), 28)


def _arrow(start: Box, end: Box) -> str:
    x1, y1, x2, y2 = start.x + _WIDTH, start.y + _HEIGHT // 2, end.x - 6, end.y + _HEIGHT // 2
    bend = x2 - _GAP_X // 2
    return f"M{x1} {y1} H{x2 - _GAP_X + 6} C{bend} {y1} {bend} {y2} {x2} {y2}"
