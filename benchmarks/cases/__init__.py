"""The table of cases: at least one for each entry of the catalogue, and the shapes of data."""

from transformers.catalogue import SOURCES, STEPS, TARGETS, VALUES

from . import batch_steps, ends, shapes, steps, values

CASES = [*ends.CASES, *steps.CASES, *batch_steps.CASES, *values.CASES, *shapes.CASES]


def unmeasured() -> list[str]:
    groups = (SOURCES, TARGETS, STEPS, VALUES)
    entries = {f"{each.group.removesuffix('s')}.{name}" for each in groups for name in each.names()}
    return sorted(entries - {case.entry for case in CASES})
