"""The functions that formulas can call, each with its help and an example that the tests run."""

from ...messages import _, shortened, with_suggestion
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
_LITERALS = ("list_value", "row", "struct_pack")  # what the parser makes of [1, 2], (1, 2) and {a: 1}
is_unit = dates.is_unit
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
    if name in _LITERALS:
        raise invalid(_("A formula gives one value. It cannot spell a list or a record."))
    if not name.replace("_", "a").isalnum():
        raise invalid(
            _("There is no operator “%(name)s”. Join text with ||, and conditions with AND, OR and NOT.", name=name)
        )
    raise invalid(with_suggestion(_("There is no function “%(name)s”.", name=shortened(name)), name, _BY_NAME))
