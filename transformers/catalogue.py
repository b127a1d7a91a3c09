"""The sources, steps, value transformers and targets that exist.

A module under `sources/`, `steps/`, `values/` or `targets/` adds one by defining `ENTRY`. Another package does so with
an entry point in the group of that name, such as `stockpot.steps`. Modules are imported only when used.
"""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from . import schema
from .document import Settings
from .messages import Message, _, shortened, with_suggestion
from .problems import invalid
from .schema import Schema

if TYPE_CHECKING:
    from .context import Context
    from .flow import Flow
    from .formulas.expression import Expr
    from .rows import Rows
    from .types import Column
    from .writing.writer import Writer


@dataclass(frozen=True)
class Example:
    """Help that is also a test. `given` and `gives` are CSV text; `others` holds further tables by name."""

    title: Message
    settings: Settings
    given: str
    gives: str
    others: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Entry:
    label: Message
    help: Message
    settings: Schema


@dataclass(frozen=True, kw_only=True)
class Source(Entry):
    read: Callable[[Context, Settings], Rows]
    suffixes: Sequence[str] = ()  # the file names that it is chosen for
    # For rows that can change at any moment, of which only a glimpse is kept: until this value changes, or briefly.
    live_state: Callable[[Context, Settings], object] | None = None


@dataclass(frozen=True, kw_only=True)
class Step(Entry):
    # A preview on the first rows shows true values for the first two; a blocking step's depend on all rows.
    kind: Literal["row-wise", "order-dependent", "blocking"]
    build: Callable[[Flow, Settings], None]
    summary: Callable[[Settings], str]  # one line for its card, from valid settings
    examples: Sequence[Example]
    # Leaves the columns that a failed `build` would have made, so that later steps can still be checked.
    salvage: Callable[[Flow, Settings], None] | None = None


@dataclass(frozen=True, kw_only=True)
class Target(Entry):
    writer: Callable[[Context, Settings, Sequence[Column]], Writer]
    suffix: str = ""  # of the files that it writes


@dataclass(frozen=True)
class ValueExample:
    """Help that is also a test: one row's values, and the results as a target would spell them."""

    settings: Settings
    given: Sequence[object]
    gives: Sequence[str | None]


@dataclass(frozen=True, kw_only=True)
class ValueTransformer(Entry):
    """A link in a cookbook's chain. It turns a list of one row's values into another; see `cookbooks/values.py`."""

    apply: Callable[[Flow, Sequence[Expr], Settings], Sequence[Expr]]
    examples: Sequence[ValueExample]


E = TypeVar("E", bound=Entry)


class Catalogue(Generic[E]):
    def __init__(self, group: str) -> None:
        self.group = group
        self._built_in = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent / group)])]

    def names(self) -> list[str]:
        return sorted({*self._built_in, *_entry_points(self.group)})

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and (name in self._built_in or name in _entry_points(self.group))

    def __getitem__(self, name: Any) -> E:
        if name not in self:
            unknown = _("There is no type “%(name)s”.", name=shortened(str(name)))
            message = with_suggestion(unknown if name else _("This is required."), str(name), self.names())
            raise invalid(message, "type")
        if name in self._built_in:
            entry: E = importlib.import_module(f"{__package__}.{self.group}.{name}").ENTRY
        else:
            entry = _entry_points(self.group)[name].load()
        return entry

    def items(self) -> list[tuple[str, E]]:
        return [(name, self[name]) for name in self.names()]

    def schema(self, name: str) -> Schema:
        """The entry's own settings with those that all of its group take."""
        own = self[name].settings
        return own | {"properties": {"type": {"const": name}} | own["properties"] | schema.COMMON.get(self.group, {})}


@cache
def _entry_points(group: str) -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=f"stockpot.{group}")}


SOURCES: Catalogue[Source] = Catalogue("sources")
STEPS: Catalogue[Step] = Catalogue("steps")
TARGETS: Catalogue[Target] = Catalogue("targets")
VALUES: Catalogue[ValueTransformer] = Catalogue("values")


def locale_folders() -> list[Path]:
    """The translations that other packages bring for their entries: the folder `locale` at the top of each."""
    from importlib.util import find_spec

    points = (point for each in (SOURCES, STEPS, VALUES, TARGETS) for point in _entry_points(each.group).values())
    specs = filter(None, map(find_spec, sorted({point.module.partition(".")[0] for point in points})))
    folders = (Path(package) / "locale" for spec in specs for package in spec.submodule_search_locations or ())
    return [folder for folder in folders if folder.is_dir()]


def published_schema() -> Schema:
    """The JSON Schema of the pipeline file, with every entry's settings."""

    def linked(rules: Any) -> Any:
        """A setting that holds a value transformer refers to their schemas."""
        if not isinstance(rules, dict):
            return rules
        return {key: linked(each) for key, each in rules.items()} | (
            {"$ref": "#/$defs/value"} if "x-catalogue" in rules else {}
        )

    def one_of(catalogue: Catalogue[Any], **more: Schema) -> Schema:
        def rules(name: str) -> Any:
            own = catalogue.schema(name)
            return linked(own | {"properties": own["properties"] | more})

        cases = [{"if": {"properties": {"type": {"const": name}}}, "then": rules(name)} for name in catalogue.names()]
        return {
            "type": "object",
            "required": ["type"],
            "properties": {"type": {"enum": catalogue.names()}},
            "allOf": cases,
        }

    parts = {"source": one_of(SOURCES), "step": one_of(STEPS), "target": one_of(TARGETS)}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Stockpot pipeline",
        **schema.pipeline(*({"$ref": f"#/$defs/{name}"} for name in parts)),
        "$defs": parts | {"value": one_of(VALUES, source={"type": "string"})},
    }
