"""One table as the editor shows it: its cards, and the selected one's problems."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import getitem
from typing import Any

from django.http import Http404
from django.urls import reverse
from django.utils.translation import gettext as _

from pipelines.editing import drafts, steps
from pipelines.environment import planning
from pipelines.models import Pipeline
from transformers import messages
from transformers.catalogue import SOURCES, STEPS, TARGETS, Catalogue
from transformers.document import Document, Settings
from transformers.planning import schema_check
from transformers.planning.plan import Plan
from transformers.problems import Problem
from transformers.types import Column

from .schema_forms import repeated_key
from .templatetags.stockpot import say


def part_url(pipeline: Pipeline, index: int, part: str | int = "source") -> str:
    """`part` is "source", "target", or a step's number from 1. Before the first step stands the source."""
    return reverse("part", args=[pipeline.pk, index, part or "source"])


@dataclass
class Card:
    part: str
    mark: int  # the point whose rows it shows
    url: str
    catalogue: Catalogue[Any]
    settings: Settings
    problems: list[Problem]

    @property
    def is_step(self) -> bool:
        return self.catalogue is STEPS

    @property
    def enabled(self) -> bool:
        return self.settings.get("enabled") is not False

    @property
    def entry(self) -> Any:
        return self.catalogue[self.settings["type"]] if self.settings.get("type") in self.catalogue else None

    @property
    def kind(self) -> str:
        return say(self.entry.label) if self.entry else str(self.settings.get("type") or _("None"))

    @property
    def title(self) -> str:
        if self.is_step:
            return str(self.settings.get("name") or self.kind)
        return _("Source") if self.part == "source" else _("Target")

    @property
    def is_unfinished(self) -> bool:
        """Nothing is wrong yet, except that something is missing."""
        return bool(self.problems) and all(
            each.setting and each.setting[0] not in self.settings for each in self.problems
        )

    @property
    def summary(self) -> str:
        if self.problems:
            return _("Not finished yet") if self.is_unfinished else say(self.problems[0].message)
        if not self.is_step:
            return (
                " · ".join(str(self.settings[key]) for key in ("connection", "path", "table") if key in self.settings)
                or self.kind
            )
        if not self.enabled:
            return _("Disabled")
        return str(self.entry.summary(schema_check.with_defaults(self.settings, self.entry.settings)))[:200]


def _in_terms_of_form(problem: Problem, settings: Settings) -> Problem:
    key = repeated_key(settings.get(str(problem.setting[0]))) if problem.setting else None
    if key is None:
        return problem
    return replace(problem, message=messages._("“%(key)s” is listed twice. Change or remove one entry.", key=key))


class Workspace:
    def __init__(self, pipeline: Pipeline, document: Document, plan: Plan, index: int, part: str) -> None:
        self.pipeline, self.document, self.plan, self.index = pipeline, document, plan, index
        self.table = plan.table(index, targets=part == "target")
        count = len(self.table.steps)
        self.cards = [
            self._card("source", 0, SOURCES, self.table.document.get("source", {})),
            *(self._card(str(at), at, STEPS, step) for at, step in enumerate(self.table.steps, 1)),
            self._card("target", count, TARGETS, self.table.document.get("target", {})),
        ]
        # After an undo or Back, the step in the address may be gone.
        self.card = next((card for card in self.cards if card.part == part), self.cards[-2])

    def _card(self, part: str, mark: int, catalogue: Catalogue[Any], settings: Settings) -> Card:
        def belongs(problem: Problem) -> bool:
            place = problem.place
            if catalogue is STEPS:
                return place.step == mark - 1
            return place.part in (("target", "rejects") if part == "target" else ("source", None))

        own = [each for each in self.plan.problems if each.place.table == self.index and belongs(each)]
        problems = [_in_terms_of_form(each, settings) for each in own]
        return Card(part, mark, part_url(self.pipeline, self.index, part), catalogue, settings, problems)

    @property
    def shown_mark(self) -> int:
        """The selected card's rows if they can be computed, else the last that can; -1 if the source cannot be read."""
        return min(self.card.mark, self.table.sound - 1)

    @property
    def entering(self) -> Sequence[Column]:
        """The columns that the selected card is given."""
        return self.table.marks[self.card.mark - self.card.is_step].columns

    @property
    def blocked(self) -> str:
        return steps.blocked_by(self.table.sound) if self.table.sound < len(self.table.marks) else ""

    @cached_property
    def feedback(self) -> list[dict[str, Any]]:
        """The selected card's problems, for the script that puts each beside its field."""
        found = []
        for problem in self.card.problems:
            text: Any = reduce(getitem, problem.setting, self.card.settings) if problem.span else ""  # type: ignore[arg-type]
            missing = bool(problem.setting) and problem.setting[0] not in self.card.settings
            found.append(
                {"path": problem.setting, "message": say(problem.message), "missing": missing}
                | ({"span": problem.span, "text": text} if problem.span else {})
            )
        return found


@contextmanager
def opened(pipeline: Pipeline, index: int, part: str, *, whole: bool = False) -> Iterator[Workspace]:
    document = drafts.document_of(pipeline)
    if index >= len(document["tables"]):
        raise Http404
    with planning(pipeline, document, "run" if whole else "glimpse") as plan:
        yield Workspace(pipeline, document, plan, index, part)
