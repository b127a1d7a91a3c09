"""Reading the several files that a wildcard names."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ..context import Context
from ..document import Settings
from ..messages import _, joined
from ..problems import Invalid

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
