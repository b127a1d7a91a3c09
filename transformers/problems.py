"""What is wrong with a pipeline or its run, and where."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal

from .messages import Message, _, shortened

Part = Literal["source", "step", "target", "rejects"]
SettingPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Place:
    """A pipeline, one of its tables, or a part of that table. `table` and `step` count from 0."""

    table: int | None = None
    table_name: str = ""
    part: Part | None = None
    step: int | None = None
    step_name: str = ""

    def describe(self, *more: Message) -> Message:
        parts = [] if self.table is None else [_("Table “%(name)s”", name=self.table_name)]
        if self.step is not None:
            parts.append(_("step %(number)s (%(name)s)", number=self.step + 1, name=self.step_name))
        elif self.part:
            parts.append({"source": _("source"), "target": _("target"), "rejects": _("rejects")}[self.part])
        return reduce(lambda a, b: _("%(first)s, %(second)s", first=a, second=b), [*(parts or [_("Pipeline")]), *more])


@dataclass(frozen=True)
class Problem:
    message: Message
    setting: SettingPath = ()
    place: Place = Place()
    span: tuple[int, int] | None = None  # the characters at fault within the setting's text
    options: tuple[str, ...] = ()  # what the setting could be, for a form to list

    def describe(self) -> Message:
        path = ".".join(str(key + 1) if isinstance(key, int) else key for key in self.setting)
        setting = [_("setting “%(name)s”", name=path)] if path else []
        return _("%(place)s: %(message)s", place=self.place.describe(*setting), message=self.message)


class Invalid(Exception):
    """The pipeline, or what it reads, cannot be run as it stands."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        return "\n".join(str(problem.describe()) for problem in self.problems)


def invalid(message: Message, *setting: str | int, span: tuple[int, int] | None = None) -> Invalid:
    return Invalid(Problem(message, setting, span=span))


@contextmanager
def within(*setting: str | int) -> Iterator[None]:
    """Place the problems raised inside under this setting."""
    try:
        yield
    except Invalid as error:
        raise Invalid(*(replace(each, setting=(*setting, *each.setting)) for each in error.problems)) from None


class RunFailed(Exception):
    """A valid pipeline could not be run to its end."""

    def __init__(self, message: Message) -> None:
        super().__init__(message)
        self.message = message

    def __str__(self) -> str:
        return str(self.message)


class Cancelled(RunFailed):
    def __init__(self, message: Message | None = None) -> None:
        super().__init__(message or _("The run was cancelled. No target was changed."))


@dataclass(frozen=True)
class RowError:
    """One row that a source or step could not handle. `row` counts from 1."""

    place: Place
    row: int
    reason: Message
    values: dict[str, str | None]

    def shown_values(self) -> str:
        return ", ".join(
            f"{name} = {'null' if value is None else shortened(value)}" for name, value in self.values.items()
        )

    def describe(self) -> Message:
        place = self.place.describe(_("row %(number)s", number=self.row))
        if not self.values:
            return _("%(place)s: %(message)s", place=place, message=self.reason)
        return _("%(place)s: %(message)s (%(values)s)", place=place, message=self.reason, values=self.shown_values())


class Placed(RunFailed):
    """A failure whose message already says where."""
