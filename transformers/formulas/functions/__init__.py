"""The functions that formulas can call, each with its help and an example that the tests run."""

from ...messages import _, with_suggestion
from ...problems import invalid
from . import choices, dates, json, numbers, patterns, text
from .call import Function

GROUPS = [
    (_("Text"), text.FUNCTIONS),
    (_("Patterns"), patterns.FUNCTIONS),
    (_("Numbers"), numbers.FUNCTIONS),
    (_("Dates and times"), dates.FUNCTIONS),
    (_("Choices"), choices.FUNCTIONS),
    (_("JSON"), json.FUNCTIONS),
]
INTERVALS = dates.INTERVALS
AGGREGATES = {"sum", "avg", "mean", "min", "max", "count", "count_star", "median", "first", "last", "string_agg"}
_BY_NAME = {name: function for _label, group in GROUPS for function in group for name in function.names}


def lookup(name: str) -> Function | None:
    return _BY_NAME.get(name.lower())


def find(name: str) -> Function:
    if function := lookup(name):
        return function
    if name in AGGREGATES:
        message = _(
            "%(name)s() sums up many rows, and this formula sees one. Use a step that groups rows, "
            "or least() and greatest() within a row.",
            name=name.removesuffix("_star"),
        )
        raise invalid(message)
    raise invalid(with_suggestion(_("There is no function “%(name)s”.", name=name), name, _BY_NAME))
