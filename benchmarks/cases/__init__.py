"""The table of cases: at least one for each entry of the catalogue, and the shapes of data."""

from transformers import catalogue

from . import batch_steps, ends, shapes, steps, values

CASES = [*ends.CASES, *steps.CASES, *batch_steps.CASES, *values.CASES, *shapes.CASES]


def unmeasured() -> list[str]:
    groups = {"source": catalogue.SOURCES, "target": catalogue.TARGETS, "step": catalogue.STEPS}
    entries = {f"{group}.{name}" for group, each in groups.items() for name in each.names()}
    entries |= {f"value.{name}" for name in catalogue.VALUES.names()}
    return sorted(entries - {case.entry for case in CASES})
