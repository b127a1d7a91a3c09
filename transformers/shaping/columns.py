"""Declaring, adding and replacing columns, without ever losing one to a name clash."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from .. import schema
from ..document import Settings
from ..flow import Flow
from ..formulas.arithmetic import QUOTIENT_PLACES
from ..messages import _, gettext_noop
from ..problems import Invalid, Problem, SettingPath
from ..types import BLANK, LARGEST_SCALE, Column, Type, decimal, unique_names

KEEP = schema.field(
    "boolean", gettext_noop("Keep the original"), gettext_noop("Otherwise the new columns replace it."), default=False
)
SCALE = schema.field(
    "integer",
    gettext_noop("Decimal places"),
    gettext_noop("For a decimal. If left out, text may have up to 12, and trailing zeros are not written."),
    minimum=0,
    maximum=LARGEST_SCALE,
)


def chosen_type(kind: str, settings: Settings, old: Type = BLANK) -> Type:
    """The type of that kind, with the places of a `SCALE` setting."""
    if kind != "decimal":
        return Type(kind)
    if "scale" in settings:
        return decimal(settings["scale"])
    return replace(old, kind=kind) if old.kind in ("integer", "decimal") else decimal(QUOTIENT_PLACES, rounded=True)


def require_free(beside: Sequence[Column], names: Iterable[tuple[str, SettingPath]]) -> None:
    """New names, each with the setting that gives it, must differ from each other and from those columns'."""
    taken = {column.name.casefold() for column in beside}
    problems = []
    for name, setting in names:
        if name.casefold() in taken:
            problems.append(
                Problem(_("There is already a column “%(name)s”. Choose another name.", name=name), setting)
            )
        taken.add(name.casefold())
    if problems:
        raise Invalid(*problems)


def without(columns: Sequence[Column], unwanted: Iterable[Column]) -> list[Column]:
    """By name, since a column and its copy share an id."""
    names = {column.name for column in unwanted}
    return [column for column in columns if column.name not in names]


def expand(flow: Flow, old: Column, new: Sequence[Column], *, keep: bool = False) -> None:
    """Put the new columns in the old one's place, or after it if it is kept."""
    at = next((at for at, each in enumerate(flow.columns) if each.name == old.name), len(flow.columns))
    flow.columns = [*flow.columns[: at + keep], *new, *flow.columns[at + 1 :]]


def assume(flow: Flow, names: Iterable[str]) -> None:
    """For `salvage`: columns of these names exist from here on."""
    known = {column.name.casefold() for column in flow.columns}
    flow.columns = [
        *flow.columns,
        *(flow.new_column(name, BLANK) for name in unique_names(list(names)) if name.casefold() not in known),
    ]


def named_by_keys(flow: Flow, mapping: Iterable[str], setting: str) -> list[Column]:
    """The columns that a mapping's keys name. Each problem is placed at its key."""
    names = list(mapping)
    try:
        return flow.named_columns(names)
    except Invalid as error:
        placed = (replace(each, setting=(setting, names[int(each.setting[0])])) for each in error.problems)
        raise Invalid(*placed) from None
