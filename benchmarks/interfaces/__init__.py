"""The ways of doing a job that are timed: three of Stockpot's, and by hand."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Timing:
    seconds: float
    result: object  # equal for equal results
    megabytes: int = 0


class Failed(Exception):
    pass
