"""Which columns rules produce, and their types."""

from collections.abc import Mapping

from ..types import BLANK, JSON, Type
from .engine import Engine
from .extraction import Extraction
from .paths import Path
from .program import Follower

_GIVEN = None  # stands for a selector, as the writer of what the row came with


class _Fields:
    """The types that each top-level field can have, by the selector that wrote it last."""

    def __init__(self, given: Mapping[str, Type]) -> None:
        self.written: dict[str, dict[str | None, set[Type]]] = {name: {_GIVEN: {type}} for name, type in given.items()}

    def read(self, path: Path) -> set[Type]:
        found = set().union(*self.written.get(path.text, {}).values())
        return (found | {JSON} if path.nested and path.root in self.written else found) or {BLANK}

    def add(self, name: str, selector: str, types: set[Type]) -> None:
        self.written.setdefault(name, {}).setdefault(selector, set()).update(types)

    def write(self, path: Path, selector: str, types: set[Type]) -> None:
        if path.nested:
            self.add(path.root, selector, {JSON})
        if not path.nested or path.text in self.written:
            self.add(path.text, selector, types)

    def follow(self, follower: Follower, selector: str, sees_all: bool) -> None:
        operation, target = follower.operation, follower.target
        found = set().union(*map(self.read, follower.sources))
        gives = operation.gives
        if follower.name == "extraction":
            self.write(target, selector, set(map(Extraction(follower.options).gives, found)))
        elif follower.name == "geolocation":
            self.write(target, selector, found)
        elif operation.on_record:
            for name, type in operation.writes(follower.options).items():
                self.add(name, selector, {type})
        elif operation.cardinality == "many-to-one":
            self.write(target, selector, {gives if isinstance(gives, Type) else gives(_common(found))})
        else:
            made = {JSON if each == JSON else gives if isinstance(gives, Type) else gives(each) for each in found}
            if target.text == follower.sources[0].text and target.text in self.written:
                writers = self.written[target.text]
                writers[selector] = made
                if sees_all:
                    writers.pop(_GIVEN, None)
            else:
                self.write(target, selector, made)


def _common(types: set[Type]) -> Type:
    known = {each for each in types if not each.blank}
    return JSON if len(known) > 1 else next(iter(known), BLANK)


def column_types(engine: Engine, given: Mapping[str, Type]) -> dict[str, Type]:
    fields = _Fields({} if engine.extracts else given)
    if engine.extracts:
        source = _Fields(given)
        for selector in engine.selectors:
            for rule in selector.extractors:
                found = source.read(rule.extraction.source)
                fields.write(rule.target, selector.query.text, set(map(rule.extraction.gives, found)))
    # With several selectors, a row can pass by a follower and keep the value that it came with.
    sees_all = len(engine.selectors) == 1 and "selection" in engine.phases
    for selector in engine.selectors if engine.processes else ():
        for follower in selector.followers:
            fields.follow(follower, selector.query.text, sees_all)
    hidden = engine.program.hidden if engine.restricts else {}
    types = {name: _common(set().union(*writers.values())) for name, writers in fields.written.items()}
    # If all are hidden no row is left, but a target still needs columns.
    return {name: type for name, type in types.items() if name not in hidden} or types
