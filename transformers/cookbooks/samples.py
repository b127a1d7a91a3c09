"""Real values before and after each transformer of one mapping, for the editor."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..context import Context
from ..document import Document
from ..editing.preview import previewing
from ..flow import Flow
from ..formulas.expression import Expr, made
from ..messages import Message
from ..planning import schema_check
from ..planning.plan import Plan
from ..problems import Invalid, Problem, SettingPath, within
from ..types import TEXT, Column, Type
from . import fitting, model
from .mapping import Mapping
from .values import Values, as_list, texts

_MOST_VALUES, _LONGEST_VALUE = 50, 200


@dataclass
class Sampled:
    """The values at one point of a mapping. `rows` and `errors` have an entry for each sample row."""

    types: Sequence[Type]
    rows: list[list[str | None]] = field(default_factory=list)
    errors: list[Message | None] = field(default_factory=list)  # why the row has failed by this point


@dataclass
class Samples:
    # Before and after each transformer, by its place: ("atomic", 0), ("transformers", 2). One to one, the pairs'
    # values stand side by side. Transformers from the first problem on are missing.
    links: dict[SettingPath, tuple[Sampled, Sampled]] = field(default_factory=dict)
    targets: Sampled | None = None  # as the target columns get them
    problems: list[Problem] = field(default_factory=list)  # placed within the mapping


def of_mapping(
    context: Context,
    document: Document,
    table: int,
    step: int,
    recipe: int,
    mapping: int,
    *,
    rows: int = 5,
    cancelled: Callable[[], bool] = bool,
) -> Samples:
    """All positions count from 0, and other mappings may be faulty. Raises `RunFailed` as a preview does."""
    tables = list(document["tables"])
    cookbook = tables[table]["steps"][step]
    steps = [*tables[table]["steps"][:step], cookbook | {"enabled": False}]
    tables[table] = tables[table] | {"steps": steps}
    plan = Plan(context, document | {"tables": tables}).table(table, targets=False)
    given = cookbook["recipes"][recipe]["mappings"][mapping]
    samples = Samples(problems=schema_check.check(given, model.MAPPING))
    if samples.problems or plan.sound < len(plan.marks):
        return samples

    flow, results = plan.flow, []
    seen: dict[SettingPath, tuple[list[Expr], list[Expr]]] = {}

    def observe(place: SettingPath, before: Values, after: Values) -> None:
        for known, values in zip(seen.setdefault(place, ([], [])), (before, after), strict=True):
            known.extend(values)

    flow.begin(step, "empty")
    try:
        mode = cookbook["recipes"][recipe].get("mode", model.RECIPE["properties"]["mode"]["default"])
        values = Mapping(flow, schema_check.with_defaults(given, model.MAPPING), mode, observe).results()
        usable = [each for each in cookbook.get("columns", []) if not schema_check.check(each, model.COLUMN)]
        columns = {column["name"].casefold(): column for column in usable}
        for position, (name, value) in enumerate(zip(given["targets"], values, strict=True)):
            column = columns.get(name.casefold(), {"name": name})
            with within("targets", position):
                results.append(fitting.completed(flow, fitting.converted(flow, value, column), column))
    except Invalid as error:
        samples.problems, results = error.problems, []

    points = [values for pair in seen.values() for values in pair] + [results]
    ids = [_shown(flow, values) for values in points]
    flow.columns = [Column(id, TEXT, id) for id in ids]
    plan.marks.append(flow.end())
    with previewing(plan, whole=False, cancelled=cancelled) as preview:
        query = preview.query(len(plan.marks) - 1)
        select = f"SELECT {', '.join(ids)} FROM {query.passed_rows(ids)} LIMIT {rows}"
        found = preview.connection.execute(query.statement(select)).fetchall()
    sampled = [_read(values, [row[at] for row in found]) for at, values in enumerate(points)]
    samples.links = {place: (sampled[2 * at], sampled[2 * at + 1]) for at, place in enumerate(seen)}
    samples.targets = sampled[-1] if results else None
    return samples


def _shown(flow: Flow, values: Values) -> str:
    """An id for JSON that holds the values as text, and the number of the first fault that applies."""
    whole = as_list(flow, texts(flow, values))
    whens = "".join(f"WHEN {fault.condition} THEN {at} " for at, fault in enumerate(made("", TEXT, values).faults))
    cut = f"list_transform({whole.sql}[:{_MOST_VALUES}], lambda part: left(part, {_LONGEST_VALUE}))"
    return flow.let(f"CAST(json_array({cut}, {f'CASE {whens}END' if whens else 'NULL'}) AS VARCHAR)")


def _read(values: Values, cells: Sequence[str]) -> Sampled:
    sampled, faults = Sampled([value.type for value in values]), made("", TEXT, values).faults
    for row, fault in map(json.loads, cells):
        sampled.rows.append(row)
        sampled.errors.append(None if fault is None else faults[fault].reason)
    return sampled
