"""Joining the columns of several files whose names are exact, so that `id` and `ID` may stand side by side."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .. import limits
from ..messages import Message, _, shortened
from ..problems import Invalid, invalid
from ..types import unique_names


@dataclass
class Joined:
    names: list[str]
    positions: list[dict[int, int]]  # for each file, from a joined column to the file's own
    notes: list[Message]


def join_by_name(files: Iterable[Sequence[str]]) -> Joined:
    """A name joins the same name of an earlier file or, failing that, one that differs only in letter case."""
    given: list[str] = []
    alike: dict[str, list[int]] = {}
    positions = []
    for own in files:
        found: dict[int, int] = {}
        for position, name in enumerate(own):
            candidates = alike.setdefault(name.casefold(), [])
            free = [at for at in candidates if at not in found]
            fitting = [at for at in free if given[at] == name] or [at for at in free if given[at] not in own]
            if not fitting:
                candidates.append(len(given))
                given.append(name)
            if len(given) > limits.COLUMNS:
                raise too_many_columns()
            found[(fitting or candidates[-1:])[0]] = position
        positions.append(found)
    names = unique_names([name.replace("\0", "") for name in given])
    notes = [
        _("“%(given)s” is read as the column “%(name)s”.", given=shortened(old), name=shortened(new))
        for old, new in zip(given, names, strict=True)
        if old != new
    ]
    return Joined(names, positions, notes)


def too_many_columns() -> Invalid:
    return invalid(_("The data has more than %(limit)s columns.", limit=limits.COLUMNS))
