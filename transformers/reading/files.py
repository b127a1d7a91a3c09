"""Reading the several files that a wildcard names, and putting their tables together."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ..context import Context
from ..document import Settings
from ..messages import Message, _, joined
from ..problems import Invalid
from .layout import Layout, check_width

T = TypeVar("T")


def each_file(context: Context, settings: Settings, read: Callable[[Path], T]) -> list[T]:
    """What `read` makes of each file. Where there are several, a problem says which one it is in."""
    paths, results = context.find(settings), []
    for path in paths:
        try:
            results.append(read(path))
        except Invalid as error:
            if len(paths) == 1:
                raise
            name = _("%(file)s:", file=path.name)
            raise Invalid(*(replace(each, message=joined(name, each.message)) for each in error.problems)) from None
    return results


def united_names(layouts: Sequence[Layout]) -> tuple[list[str], list[list[int | None]]]:
    """The names of all columns, matched in any letter case, and the position of each in every file."""
    names: dict[str, str] = {}
    for layout in layouts:
        names |= {name.casefold(): name for name in layout.names if name.casefold() not in names}
    check_width(len(names))
    own = ({name.casefold(): position for position, name in enumerate(layout.names)} for layout in layouts)
    return list(names.values()), [[positions.get(name) for name in names] for positions in own]


def unnamed_in(layouts: Sequence[Layout], positions: list[list[int | None]]) -> frozenset[int]:
    """Those of the united columns that have no heading."""
    pairs = zip(layouts, positions, strict=True)
    return frozenset(to for layout, own in pairs for to, at in enumerate(own) if at in layout.unnamed)


def notes_by_file(files: Sequence[tuple[str, list[Message]]]) -> list[Message]:
    return [joined(_("%(file)s:", file=name), note) if files[1:] else note for name, notes in files for note in notes]
