"""A cookbook step's settings as the editor changes them, valid or not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from pipelines.refusals import Refused
from transformers import limits
from transformers.cookbooks import model
from transformers.document import Settings
from transformers.planning import schema_check
from transformers.schema import Schema

USUAL_MODE = model.RECIPE["properties"]["mode"]["default"]
_TEXT = {"type": "string"}


def _list_of(*required: str, **properties: Any) -> Schema:
    return {"type": "array", "items": {"type": "object", "properties": properties, "required": list(required)}}


_NAMES = {"type": "array", "items": _TEXT}
_MAPPINGS = _list_of(
    sources=_NAMES,
    targets=_NAMES,
    atomic=_list_of("type", "source", type=_TEXT, source=_TEXT),
    transformers=_list_of("type", type=_TEXT),
    key={"type": "object", "properties": {"table": _TEXT, "column": _TEXT, "columns": _NAMES}},
)
_SHAPE = {
    "properties": {
        "columns": _list_of("name", name=_TEXT, type=_TEXT),
        "recipes": _list_of("mappings", mappings=_MAPPINGS, mode={"enum": list(model.MODES)}),
    }
}


def is_drawable(step: Settings) -> bool:
    """False only for a file that was written by hand, with text where a list belongs or the like."""
    return not schema_check.check(step, _SHAPE)


def position_in(names: Sequence[str], name: str) -> int | None:
    return next((at for at, each in enumerate(names) if each.casefold() == name.casefold()), None)


@dataclass
class Link:
    """A mapping with its place."""

    recipe: int
    position: int
    mode: str
    settings: Settings

    @property
    def id(self) -> str:
        return f"m{self.recipe}-{self.position}"

    @property
    def path(self) -> tuple[str | int, ...]:
        return ("recipes", self.recipe, "mappings", self.position)

    @property
    def sources(self) -> list[str]:
        return list(self.settings.get("sources", []))

    @property
    def targets(self) -> list[str]:
        return list(self.settings.get("targets", []))

    @property
    def key_column(self) -> list[str]:
        return [name] if (name := self.settings.get("key", {}).get("column")) else []

    @property
    def fetched(self) -> list[str]:
        return list(self.settings.get("key", {}).get("columns", []))

    @property
    def title(self) -> str:
        return f"{', '.join(self.sources + self.fetched)} → {', '.join(self.targets)}".strip()

    def add(self, key: str, entry: Any) -> int:
        entries = self.settings.setdefault(key, [])
        if len(entries) >= (most := model.MAPPING["properties"][key]["maxItems"]):
            raise Refused(_("There can be at most %(limit)s of these.") % {"limit": most})
        entries.append(entry)
        return len(entries) - 1

    def remove(self, key: str, position: int) -> None:
        """A source takes its atomic transformers with it."""
        removed = self.settings[key].pop(position)
        if key == "sources":
            self.forget(removed)
        self._tidy()

    def forget(self, source: str) -> None:
        if position_in(self.sources + self.key_column + self.fetched, source) is None:
            atomic = self.settings.get("atomic", [])
            atomic[:] = [each for each in atomic if each["source"].casefold() != source.casefold()]
            self._tidy()

    def _tidy(self) -> None:
        for key in ("sources", "atomic", "transformers"):
            if self.settings.get(key) == []:
                del self.settings[key]

    def peers(self, key: str, position: int) -> list[int]:
        """The entries among which one can move: an atomic transformer stays with its source."""
        entries = self.settings[key]
        if key != "atomic":
            return list(range(len(entries)))
        own = entries[position]["source"].casefold()
        return [at for at, each in enumerate(entries) if each["source"].casefold() == own]

    def move(self, key: str, position: int, by: int) -> int:
        entries, peers = self.settings[key], self.peers(key, position)
        to = peers[max(0, min(peers.index(position) + by, len(peers) - 1))]
        entries[position], entries[to] = entries[to], entries[position]
        return to


class Cookbook:
    """Changes the step in place."""

    def __init__(self, step: Settings) -> None:
        self.step = step

    @property
    def columns(self) -> list[Settings]:
        return self.step.get("columns", [])  # type: ignore[no-any-return]

    @property
    def names(self) -> list[str]:
        return [column["name"] for column in self.columns]

    def links(self) -> Iterator[Link]:
        for number, recipe in enumerate(self.step.get("recipes", [])):
            for position, mapping in enumerate(recipe["mappings"]):
                yield Link(number, position, recipe.get("mode", USUAL_MODE), mapping)

    def link_to(self, target: str) -> Link | None:
        return next((link for link in self.links() if position_in(link.targets, target) is not None), None)

    def unmapped(self) -> list[Settings]:
        filled = {name.casefold() for link in self.links() for name in link.targets}
        return [column for column in self.columns if column["name"].casefold() not in filled]

    def selection(self, id: str) -> tuple[Link | None, int | None]:
        """The mapping and the target column that `t3` or `m0-1` stands for."""
        if (at := next((at for at in range(len(self.columns)) if id == f"t{at}"), None)) is not None:
            return self.link_to(self.names[at]), at
        link = next((link for link in self.links() if link.id == id), None)
        return link, position_in(self.names, link.targets[0]) if link and link.targets else None

    def add_columns(self, columns: Sequence[Settings], *, update: bool = False) -> int:
        """Returns how many are new. The others stay as they are, unless told to `update` them."""
        known, before = {each["name"].casefold(): each for each in self.columns}, len(self.columns)
        for column in columns:
            if (key := column["name"].casefold()) not in known:
                known[key] = dict(column)
                self.step.setdefault("columns", []).append(known[key])
            elif update:
                for setting in ("type", "scale", "required", "max_length"):
                    known[key].pop(setting, None)
                known[key].update(column | {"name": known[key]["name"]})
        if len(self.columns) > limits.COLUMNS:
            raise Refused(_("A table can have at most %(limit)s columns.") % {"limit": limits.COLUMNS})
        return len(self.columns) - before

    def replace_column(self, position: int, column: Settings) -> None:
        """Its mapping follows a new name."""
        old, self.columns[position] = self.names[position], column
        if position_in(self.names, old) in (None, position):
            for link in self.links():
                if (at := position_in(link.targets, old)) is not None:
                    link.settings["targets"][at] = column["name"]

    def remove_column(self, position: int) -> None:
        name = self.columns.pop(position)["name"]
        if position_in(self.names, name) is None:
            self.disconnect(name)
        if not self.columns:
            del self.step["columns"]

    def add_link(self, mapping: Settings, mode: str = USUAL_MODE) -> Link:
        recipes = self.step.setdefault("recipes", [])
        number = next((at for at, each in enumerate(recipes) if each.get("mode", USUAL_MODE) == mode), len(recipes))
        if number == len(recipes):
            recipes.append({"mode": mode, "mappings": []})
        recipes[number]["mappings"].append(mapping)
        return Link(number, len(recipes[number]["mappings"]) - 1, mode, mapping)

    def remove_link(self, link: Link) -> None:
        recipes = self.step["recipes"]
        del recipes[link.recipe]["mappings"][link.position]
        if not recipes[link.recipe]["mappings"]:
            del recipes[link.recipe]
        if not recipes:
            del self.step["recipes"]

    def set_mode(self, link: Link, mode: str) -> Link:
        """The recipe's other mappings keep their mode, so this one may move to another recipe."""
        recipe = self.step["recipes"][link.recipe]
        if len(recipe["mappings"]) == 1 or mode == link.mode:
            recipe["mode"] = mode
            return link
        self.remove_link(link)
        return self.add_link(link.settings, mode)

    def connect(self, sources: Sequence[str], target: str) -> None:
        """Several sources are joined with a space, until the mapping has a chain of its own."""
        link = self.link_to(target) or self.add_link({"sources": [], "targets": [target]})
        if link.mode == "one_to_one" and len(link.sources) == len(link.targets):
            link = self._alone(link, target)
        before = len(link.sources)
        for source in sources:
            if position_in(link.sources, source) is None:
                link.add("sources", source)
        if before <= 1 < len(link.sources) and link.mode == USUAL_MODE and not link.settings.get("transformers"):
            link.add("transformers", {"type": "join", "separator": " "})

    def _alone(self, link: Link, target: str) -> Link:
        """One pair of a one-to-one mapping, as a mapping that can take more sources."""
        source = link.sources[position_in(link.targets, target) or 0]
        own: Settings = link.settings | {"sources": [source], "targets": [target]}
        own["atomic"] = [each for each in own.get("atomic", []) if each["source"].casefold() == source.casefold()]
        self.disconnect(target)
        return self.add_link({key: list(each) if type(each) is list else each for key, each in own.items() if each})

    def disconnect(self, target: str) -> None:
        if not (link := self.link_to(target)):
            return
        if len(link.targets) == 1:
            return self.remove_link(link)
        at = position_in(link.targets, target) or 0
        if link.mode == "one_to_one" and at < len(link.sources):
            link.remove("sources", at)
        link.remove("targets", at)
