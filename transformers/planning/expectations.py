"""A source's `expects`: the columns that a pipeline was built for, so that a changed file is noticed."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from .. import types
from ..messages import _, joined
from ..problems import Problem
from ..types import LABELS, Column


def unmet(
    expects: Mapping[str, str], columns: Sequence[Column], users: Callable[[str], list[str]]
) -> Iterator[Problem]:
    """`users` names the steps that refer to a column."""
    for name, kind in expects.items():
        column = types.lookup(columns, name)
        if column is None:
            message = _("The column “%(name)s” is missing.", name=name)
        elif column.type.kind != kind and not column.type.blank:
            message = _(
                "The column “%(name)s” was %(old)s and is now %(new)s.",
                name=name,
                old=LABELS[kind],
                new=column.type.label,
            )
        else:
            continue
        steps = ", ".join(users(name))
        affected = _("Steps that use it: %(steps)s.", steps=steps) if steps else _("No step uses it by name.")
        yield Problem(joined(message, affected), ("expects",))
