"""The selected mapping: its sources, chain and targets, each part with its form, problems and sample values."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from pipelines.environment import WebEnvironment
from transformers import types
from transformers.catalogue import VALUES
from transformers.context import Context
from transformers.cookbooks import model, samples
from transformers.cookbooks.samples import Sampled, Samples
from transformers.document import Settings, to_json
from transformers.problems import Problem, RunFailed, SettingPath
from transformers.schema import Schema

from ..manual.topics import topic
from ..schema_forms import Field
from ..templatetags.stockpot import say
from ..workspace import Workspace
from . import forms
from .board import under
from .draft import USUAL_MODE, Cookbook, Link, position_in

_ROWS_TRIED, _ROWS_SHOWN, _FAILING_SHOWN = 200, 3, 2


@dataclass
class Piece:
    """A transformer, the mapping key or a target column."""

    id: str
    title: str
    help: str = ""
    topic: str = ""  # in the manual
    fields: list[Field] = field(default_factory=list)
    problems: list[dict[str, Any]] = field(default_factory=list)
    samples: dict[str, Any] | None = None
    is_first: bool = True
    is_last: bool = True

    @property
    def advanced(self) -> list[Field]:
        return [each for each in self.fields if each.advanced]


class Inspector:
    def __init__(self, workspace: Workspace, link: Link | None, column: int | None) -> None:
        self.workspace, self.link, self.position = workspace, link, column
        self.cookbook = Cookbook(workspace.card.settings)
        self.failure = ""
        self._samples = self._sampled(link) if link else Samples()
        self._rows = _rows_to_show(self._samples)

    def _sampled(self, link: Link) -> Samples:
        workspace = self.workspace
        place = (workspace.index, workspace.card.mark - 1, link.recipe, link.position)
        try:
            with Context(WebEnvironment(workspace.pipeline), "glimpse") as context:
                return samples.of_mapping(context, workspace.document, *place, rows=_ROWS_TRIED)
        except RunFailed as failure:
            self.failure = say(failure.message)
            return Samples()

    def _problems(self) -> list[Problem]:
        """The mapping's, placed within it. Its samples find those that a faulty step hides."""
        if not self.link:
            return []
        own = under(self.workspace.card.problems, *self.link.path)
        return [Problem(each.message, each.setting[4:], span=each.span) for each in own] or self._samples.problems

    def general(self) -> list[str]:
        """The problems that belong to no form."""
        return [
            say(each.message)
            for each in self._problems()
            if each.setting[:1] != ("key",)
            and not (each.setting[:1] in [("atomic",), ("transformers",)] and each.setting[1:])
        ]

    def _piece(self, piece: Piece, schema: Schema, settings: Settings, problems: list[Problem], depth: int) -> Piece:
        piece.fields = forms.fields(piece.id, schema, settings, self.workspace)
        piece.problems = [_beside(piece, settings, each, each.setting[depth:]) for each in problems]
        return piece

    def _transformer(self, link: Link, key: str, position: int) -> Piece:
        settings, peers = link.settings[key][position], link.peers(key, position)
        type, problems = settings["type"], under(self._problems(), key, position)
        piece = Piece(f"{key}-{position}", type, is_first=position == peers[0], is_last=position == peers[-1])
        piece.topic = topic(VALUES, type)
        if type in VALUES:
            piece.title, piece.help = say(VALUES[type].label), say(VALUES[type].help)
        if pair := self._samples.links.get((key, position)):
            piece.samples = self._table([_("Before"), _("After")], pair)
        return self._piece(piece, VALUES.schema(type) if type in VALUES else {"properties": {}}, settings, problems, 2)

    def _table(self, titles: Sequence[str], points: Sequence[Sampled]) -> dict[str, Any]:
        """A row shows its error where it first fails, and nothing after that."""
        kinds = [", ".join(dict.fromkeys(say(each.label) for each in point.types)) for point in points]
        rows = [
            [{"values": point.rows[at], "error": say(point.errors[at])} for point in points]
            for at in self._rows
            if len(points) == 1 or not points[0].errors[at]
        ]
        return {"heads": list(zip(titles, kinds, strict=True)), "rows": rows}

    def sources(self) -> list[dict[str, Any]]:
        """After the listed sources come the other names that atomic transformers are or can be bound to."""
        if not (link := self.link):
            return []
        atomic, names = [each["source"] for each in link.settings.get("atomic", [])], link.sources
        for name in link.key_column + link.fetched + atomic:
            names += [name] * (position_in(names, name) is None)
        found = []
        for at, name in enumerate(names):
            bound = [n for n, each in enumerate(atomic) if each.casefold() == name.casefold()]
            listed = at < len(link.sources)
            found.append(
                {
                    "id": f"sources-{at}" if listed else "",
                    "title": name,
                    "column": types.lookup(self.workspace.entering, name),
                    "role": "" if listed else _("key") if name in link.key_column else _("looked up"),
                    "atomic": [self._transformer(link, "atomic", n) for n in bound if position_in(names, name) == at],
                    "is_first": at == 0,
                    "is_last": at == len(link.sources) - 1,
                }
            )
        return found

    def chain(self) -> list[Piece]:
        count = len(self.link.settings.get("transformers", [])) if self.link else 0
        return [self._transformer(self.link, "transformers", at) for at in range(count) if self.link]

    def key(self) -> Piece | None:
        if not self.link or "key" not in self.link.settings:
            return None
        piece = Piece("key", _(model.KEY["title"]), _(model.KEY["description"]), "cookbooks#keys")
        return self._piece(piece, model.KEY, self.link.settings["key"], under(self._problems(), "key"), 1)

    def targets(self) -> list[Piece]:
        names = self.link.targets if self.link else []
        return [
            Piece(f"targets-{at}", name, is_first=at == 0, is_last=at == len(names) - 1)
            for at, name in enumerate(names)
        ]

    def modes(self) -> list[tuple[str, str, bool]]:
        """None while they would all do the same."""
        link = self.link
        if not link or (len(link.targets) == 1 and link.mode == USUAL_MODE):
            return []
        return [(mode, _(label), mode == link.mode) for mode, label in model.MODES.items()]

    def result(self) -> dict[str, Any] | None:
        return self._table([_("Result")], [self._samples.targets]) if self._samples.targets else None

    def column(self) -> Piece | None:
        if (at := self.position) is None:
            return None
        settings, last = self.cookbook.columns[at], len(self.cookbook.columns) - 1
        piece = Piece(
            "column", settings["name"], topic="cookbooks#target-columns", is_first=at == 0, is_last=at == last
        )
        self._piece(piece, model.COLUMN, settings, under(self.workspace.card.problems, "columns", at), 2)
        for each in piece.fields:
            each.rules = each.rules | {"x-advanced": each.advanced or each.key == "scale"}
        return piece


def _beside(piece: Piece, settings: Settings, problem: Problem, path: SettingPath) -> dict[str, Any]:
    """What the script needs to show a problem at its field."""
    own = forms.field_at(piece.id, piece.fields, path)
    found: dict[str, Any] = {"message": say(problem.message), "field": own.id if own else ""}
    if own and problem.span and isinstance(text := settings.get(own.key), str):
        found |= {"span": problem.span, "text": text}
    return found


def _rows_to_show(found: Samples) -> list[int]:
    """The first rows that differ from each other, and the first that fail."""
    points = [point for pair in found.links.values() for point in pair] + ([found.targets] if found.targets else [])
    firsts: dict[str, int] = {}
    for at in range(len(points[0].rows) if points else 0):
        firsts.setdefault(to_json([point.rows[at] for point in points]), at)
    failing = [at for at in firsts.values() if any(point.errors[at] for point in points)]
    return sorted({*list(firsts.values())[:_ROWS_SHOWN], *failing[:_FAILING_SHOWN]})
