"""Suggested mappings for a cookbook's open targets."""

from contextlib import suppress
from dataclasses import dataclass

from pipelines.editing import target_columns
from transformers.document import Settings
from transformers.editing.preview import previewing
from transformers.problems import RunFailed
from transformers.suggestions.pairs import Suggestion, suggest
from transformers.suggestions.samples import Sampled
from transformers.types import KINDS, Type

from ..workspace import Workspace
from .draft import Cookbook


@dataclass
class Proposal:
    suggestion: Suggestion
    mapping: Settings


def sampled_sources(workspace: Workspace) -> list[Sampled]:
    """Without values if the rows before the step cannot be computed. The step's own page says why."""
    mark, rows = workspace.card.mark - 1, []
    if mark < workspace.table.sound:
        with suppress(RunFailed), previewing(workspace.table, whole=False) as preview:
            rows = preview.page(mark, 0, target_columns.SAMPLE_ROWS).rows
    return [
        Sampled(column.name, column.type, list(dict.fromkeys(value for row in rows if (value := row[at]))))
        for at, column in enumerate(workspace.entering)
    ]


def proposals(workspace: Workspace) -> list[Proposal]:
    cookbook, known = Cookbook(workspace.card.settings), target_columns.samples(workspace.pipeline)
    columns = {column["name"]: column for column in cookbook.unmapped()}
    targets = [
        Sampled(name, Type(column["type"] if column.get("type") in KINDS else "text"), known.get(name.casefold(), ()))
        for name, column in columns.items()
    ]
    used = [name for link in cookbook.links() for name in link.sources]
    found = suggest(sampled_sources(workspace), targets, used)
    return [Proposal(each, _mapping(each, columns[each.target.name])) for each in found]


def _mapping(suggestion: Suggestion, column: Settings) -> Settings:
    source, kind, conversion = suggestion.source, suggestion.target.type.kind, suggestion.conversion
    mapping: Settings = {"sources": [source.name], "targets": [column["name"]]}
    if not conversion.needed:
        return mapping
    if source.type.kind in ("datetime", "instant") and kind in ("date", "time"):
        return mapping | {"transformers": [{"type": "date_part", "to": kind}]}
    convert = {"type": "convert", "to": kind} | ({"format": conversion.format} if conversion.format else {})
    return mapping | {"transformers": [convert | ({"scale": column["scale"]} if "scale" in column else {})]}
