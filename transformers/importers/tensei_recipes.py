"""Tensei's recipes for one set of target rows, as the steps of one table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from ..document import Settings
from ..messages import Message, _
from . import tensei_chains, tensei_tables
from .tensei_chains import Note
from .tensei_dfasdl import Element, Table
from .tensei_tables import cookbook, mapping, one_to_one

ROW_NUMBER = "row number"  # no element's id has a space


@dataclass
class Mapping:
    sources: list[Element]
    targets: list[Element]
    given: Settings


@dataclass
class Recipe:
    id: str
    paired: bool
    mappings: list[Mapping]

    @property
    def targets(self) -> set[Element]:
        return {target for each in self.mappings for target in each.targets}


def noting(note: Note, recipe: Recipe, targets: Sequence[Element]) -> Note:
    def placed(message: Message) -> None:
        names = ", ".join(target.id for target in targets)
        note(_("Recipe “%(recipe)s”, %(names)s: %(message)s", recipe=recipe.id, names=names, message=message))

    return placed


@dataclass
class Filling:
    """The rows of `driver` become the target's. Other tables' values are fetched by steps before the cookbook."""

    driver: Table | None
    names: dict[Element, str]  # of the target columns
    other_table: Callable[[Table, bool], str]  # its name; told whether its rows must be numbered
    note: Note
    by_position: dict[str, Settings] = field(default_factory=dict)  # mappings, by the column that they fetch
    by_key: dict[str, Settings] = field(default_factory=dict)

    def steps(self, recipes: Sequence[Recipe]) -> list[Settings]:
        converted = [self._recipe(recipe) for recipe in recipes]
        columns = [tensei_tables.target_column(element, name, self.note) for element, name in self.names.items()]
        known = [element.name for element in self.driver.columns] if self.driver else []
        steps: list[Settings] = [{"type": "row_number", "column": ROW_NUMBER}] if self.by_position else []
        for title, fetches in (("Pair rows by position", self.by_position), ("Look up keys", self.by_key)):
            if fetches:
                mappings = [mapping(known, known), *fetches.values()]
                known = [*known, *fetches]
                steps.append(cookbook(title, [{"name": name} for name in known], one_to_one(mappings)))
        return [*steps, cookbook(", ".join(recipe.id for recipe in recipes)[:200], columns, converted)]

    def _recipe(self, recipe: Recipe) -> Settings:
        mappings = [converted for each in recipe.mappings for converted in self._mappings(recipe, each)]
        return {"name": recipe.id[:200], "mode": "one_to_one" if recipe.paired else "all_to_all", "mappings": mappings}

    def _mappings(self, recipe: Recipe, given: Mapping) -> list[Settings]:
        note = noting(self.note, recipe, given.targets)
        sources = list(zip(given.sources, self._columns(given, note), strict=True))
        if not sources and given.given.get("transformations"):
            note(_("As in Tensei, the transformers of a mapping without sources are not run."))
        if recipe.paired and sources and len(sources) != len(given.targets):
            surplus = [*given.sources[len(given.targets) :], *given.targets[len(sources) :]]
            note(_("These have no partner and are not mapped: %(names)s.", names=", ".join(e.id for e in surplus)))
        if not sources:
            return []
        if recipe.paired:
            parts = [([source], [target]) for source, target in zip(sources, given.targets, strict=False)]
        elif any(tensei_tables.ending(target, note) for target in given.targets):
            parts = [(sources, [target]) for target in given.targets]
        else:
            parts = [(sources, given.targets)]
        return [self._mapping(replace(given, targets=targets), own, note) for own, targets in parts]

    def _mapping(self, given: Mapping, sources: Sequence[tuple[Element, str]], note: Note) -> Settings:
        chain = tensei_chains.chain(given.given.get("transformations", []), note)
        chain += tensei_tables.ending(given.targets[0], note)
        atomic = []
        for element, name in dict.fromkeys(sources):
            own = _atomic(given, element, note)
            if element.kind == "datetime" and element.table.is_file:
                _read_offset(own, chain, given.targets[0])
            atomic += [{"source": name, **link} for link in own]
        names = [name for _element, name in sources]
        return mapping(names, [self.names[target] for target in given.targets], chain, atomic=atomic)

    def _columns(self, given: Mapping, note: Note) -> list[str]:
        """The column that holds each source. Those after the mapping's key are looked up by it."""
        key_id = (given.given.get("mappingKey") or {}).get("name")
        key: Element | None = None
        names = []
        for source in given.sources:
            match = next((each for each in source.table.columns if each.id == key_id), None)
            if key and match and source.table is not key.table:
                names.append(self._keyed(source, key, match, _atomic(given, key, note)))
            else:
                names.append(self._positional(source, note))
            key = key or (source if source.id == key_id else None)
        return names

    def _positional(self, source: Element, note: Note) -> str:
        if source.table is self.driver:
            return source.name
        message = _(
            "The rows of “%(name)s” are paired by position. A missing row fails, and spare ones are not read.",
            name=source.table.name,
        )
        self.note(message)
        name = f"{source.table.name}.{source.name}"
        key = {"table": self.other_table(source.table, True), "column": ROW_NUMBER, "matches": ROW_NUMBER}
        self.by_position[name] = mapping([], [name], key=key | {"columns": [source.name]})
        return name

    def _keyed(self, source: Element, key: Element, match: Element, chain: Sequence[Settings]) -> str:
        column = self._positional(key, self.note)
        lookup = {"table": self.other_table(source.table, False), "column": column, "matches": match.name}
        atomic = [{"source": column, **link} for link in chain]
        name = f"{source.table.name}.{source.name} by {column}"
        while True:
            fetch = mapping([], [name], key=lookup | {"columns": [source.name]}, atomic=atomic)
            if self.by_key.setdefault(name, fetch) == fetch:
                return name
            name += "'"  # the same key, after other transformers


def _atomic(given: Mapping, element: Element, note: Note) -> list[Settings]:
    wanted = {"dfasdlId": element.table.dfasdl, "elementId": element.id}
    bound = [each for each in given.given.get("atomicTransformations", []) if wanted.items() <= each["element"].items()]
    return tensei_chains.chain(bound, note)


def _read_offset(atomic: list[Settings], chain: list[Settings], target: Element) -> None:
    """A file's datetime is text with an offset. It is given a type just before the first link that needs one."""
    for links in (atomic, chain):
        for position, link in enumerate(links):
            if link["type"] == "timestamp":
                typing = {"type": "convert", "to": "instant"}
            elif link["type"] in ("date_part", "format_date") and link.get("to") != "datetime":
                typing = {"type": "time_offset", "mode": "drop"}
            elif link["type"] in ("time_offset", "date_part") and link.get("mode") != "drop":
                continue
            else:
                return
            if links is chain and not position:  # the mapping's other sources are left alone
                atomic.append(typing)
            else:
                links.insert(position, typing)
            return
    if target.kind in ("datetime", "formattime") and not target.table.is_file:
        chain.append({"type": "convert", "to": "instant"})
