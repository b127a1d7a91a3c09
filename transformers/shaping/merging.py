"""Bringing the values of several columns into one, without changing any."""

from collections.abc import Sequence
from functools import reduce

from ..formulas.conversions import wider
from ..types import Type

_GO_TOGETHER = ({"integer", "decimal"}, {"date", "datetime"})


def lossless_type(types: Sequence[Type]) -> Type | None:
    """Unlike in a formula, a float does not absorb exact numbers, nor an instant dates."""
    kinds = {type.kind for type in types if not type.blank}
    return reduce(wider, types) if len(kinds) <= 1 or kinds in _GO_TOGETHER else None
