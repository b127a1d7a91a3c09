"""The target columns and the lines that lead to them, with their marks."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from transformers.cookbooks import fitting, model
from transformers.cookbooks.mapping import Mapping
from transformers.document import Settings
from transformers.flow import Flow
from transformers.formulas.expression import Expr
from transformers.planning import schema_check
from transformers.problems import Invalid, Problem
from transformers.rows import Rows
from transformers.types import LABELS

from ..templatetags.stockpot import say
from ..workspace import Workspace
from .draft import Cookbook, Link
from .proposals import Proposal


@dataclass
class Row:
    id: str
    column: Settings
    mark: str = ""  # wrong, doubtful or proposed
    note: str = ""
    mapped: bool = False

    @property
    def label(self) -> str:
        return say(LABELS.get(self.column.get("type", "")))


@dataclass
class Board:
    rows: list[Row]
    lines: list[dict[str, Any]] = field(default_factory=list)  # for the script that draws them
    faults: list[tuple[str, str, str]] = field(default_factory=list)  # what to select, its name, and the problem

    @property
    def mapped(self) -> int:
        return sum(row.mapped for row in self.rows)

    @property
    def doubtful(self) -> list[Row]:
        return [row for row in self.rows if row.mark == "doubtful"]


def under(problems: Sequence[Problem], *path: str | int) -> list[Problem]:
    return [each for each in problems if each.setting[: len(path)] == path]


def drawn(workspace: Workspace, chosen: Link | None, proposals: Sequence[Proposal]) -> Board:
    cookbook, problems = Cookbook(workspace.card.settings), workspace.card.problems
    board = Board([Row(f"t{at}", column, note=_unfilled(column)) for at, column in enumerate(cookbook.columns)])
    sources = {column.name.casefold(): at for at, column in enumerate(workspace.entering)}
    targets = {name.casefold(): at for at, name in reversed(list(enumerate(cookbook.names)))}

    def line(link: Link, id: str, mark: str) -> list[Row]:
        ends = [targets[name.casefold()] for name in link.targets if name.casefold() in targets]
        starts = [sources[name.casefold()] for name in link.sources + link.key_column if name.casefold() in sources]
        count = len(link.settings.get("atomic", [])) + len(link.settings.get("transformers", []))
        looks = {"title": link.title, "mark": mark, "badge": "!" if mark == "wrong" else str(count or "")}
        board.lines.append(looks | {"id": id, "sources": starts, "targets": ends, "selected": id == chosen_id})
        return [board.rows[at] for at in ends]

    chosen_id, flow = chosen.id if chosen else None, _scratch_flow(workspace)
    for link in cookbook.links():
        own = [say(each.message) for each in under(problems, *link.path)]
        columns = [
            cookbook.columns[targets[key]] if (key := name.casefold()) in targets else {} for name in link.targets
        ]
        doubts = {} if own else dict(_mismatches(flow, link, columns))
        board.faults += [(link.id, link.title, message) for message in own]
        for row in line(link, link.id, "wrong" if own else "doubtful" if doubts else ""):
            row.mapped, doubt = True, doubts.get(row.column["name"])
            row.mark = "wrong" if own else "doubtful" if doubt else ""
            row.note = own[0] if own else doubt or _origin(link, row.column["name"])
    for at, row in enumerate(board.rows):
        if not row.mapped and row.column.get("required") and "default" not in row.column:
            row.mark = "wrong"  # even while another fault keeps the step from being checked
        for problem in under(problems, "columns", at):
            is_unmapped = not problem.setting[2:] and not row.mapped
            row.mark, row.note = "wrong", row.note if is_unmapped else say(problem.message)
            board.faults.append((row.id, row.column["name"], row.note))
    for proposal in proposals:
        [row] = line(Link(0, 0, "", proposal.mapping), "suggestions", "proposed")
        row.mark, row.note = "proposed", _("Suggested: %(name)s") % {"name": proposal.suggestion.source.name}
    placed = [each for link in cookbook.links() for each in under(problems, *link.path)]
    general = [each for each in problems if each not in placed and each.setting[:1] != ("columns",)]
    board.faults += [("", "", say(each.describe())) for each in general]
    return board


def _unfilled(column: Settings) -> str:
    if "default" in column:
        return _("Default: %(value)s") % {"value": column["default"]}
    return _("Required, and not mapped") if column.get("required") else _("Not mapped")


def _origin(link: Link, target: str) -> str:
    names = link.sources + link.fetched
    if link.mode == "one_to_one":
        names = [name for name, to in zip(names, link.targets, strict=False) if to.casefold() == target.casefold()]
    return "← " + ", ".join(names) if names else _("No source")


def _scratch_flow(workspace: Workspace) -> Flow:
    """For finding types. Its SQL is never run."""
    flow = Flow(workspace.plan.context, workspace.table.flow.other_table)
    flow.start(Rows("SELECT 1", list(workspace.entering)), "stop")
    flow.begin(workspace.card.mark - 1, "stop")
    return flow


def _mismatches(flow: Flow, link: Link, columns: Sequence[Settings]) -> Iterator[tuple[str, str]]:
    """The targets whose type does not hold every value that their mapping could give."""
    if not any("type" in column for column in columns) or schema_check.check(link.settings, model.MAPPING):
        return
    with suppress(Invalid):  # which is marked as a problem
        values = Mapping(flow, schema_check.with_defaults(link.settings, model.MAPPING), link.mode).results()
        for value, column in zip(values, columns, strict=True):
            if not schema_check.check(column, model.COLUMN) and (doubt := _mismatch(flow, value, column)):
                yield column["name"], doubt


def _mismatch(flow: Flow, value: Expr, column: Settings) -> str:
    fitted = fitting.converted(flow, value, column)
    have, want = value.type, fitted.type
    if have.kind == want.kind or (have.kind, want.kind) == ("integer", "decimal"):
        return _("Too many decimal places: some values may fail") if want.scale < have.scale else ""
    if set(fitted.faults) <= set(value.faults):
        return ""
    return _("Gets %(have)s, needs %(want)s: some values may fail") % {"have": say(have.label), "want": say(want.label)}
