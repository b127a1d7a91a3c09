"""From a pipeline file to the one plan that validation, preview and run all use."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from .. import copies, duck, schema
from ..batches import Work
from ..catalogue import SOURCES, STEPS, TARGETS, Catalogue
from ..causes import cause_of
from ..context import Context
from ..document import Document, Settings
from ..environment import Environment
from ..flow import Flow, Mark, OtherTable
from ..messages import _, with_suggestion
from ..problems import Cancelled, Invalid, Part, Place, Problem, invalid
from ..rows import Rows
from ..running.rejects import REJECT_COLUMNS
from ..types import Column
from ..writing.writer import Writer
from . import expectations, parameters, schema_check
from .stage import SOURCE

_MOST_TABLES_WAITING = 50  # each takes room on Python's stack
_ONE_EMPTY_ROW = "SELECT 1"


@dataclass
class TablePlan:
    index: int
    document: Document
    flow: Flow = field(init=False)
    source: Rows = field(default_factory=lambda: Rows(_ONE_EMPTY_ROW, [], count=1))
    marks: list[Mark] = field(default_factory=list)  # after the source, then after each step
    sound: int = 0  # how many marks come before the first problem
    reads: dict[int, TablePlan] = field(default_factory=dict)
    target: Writer | None = None
    rejects: Writer | None = None

    @property
    def name(self) -> str:
        return str(self.document["name"])

    @property
    def steps(self) -> list[Settings]:
        return list(self.document.get("steps", []))

    @property
    def relation(self) -> str:
        """What the SQL of other tables calls its result."""
        return f"table_{self.index}"

    @property
    def works(self) -> list[Work]:
        """Those of its batch steps."""
        return [stage.work for stage in self.flow.stages if stage.work]

    @property
    def has_effects(self) -> bool:
        return any(work.effects for work in self.works)

    def place(self, part: Part | int | None = None) -> Place:
        """The place of the table, of a part, or of the step with that number."""
        if not isinstance(part, int) or part == SOURCE:
            return Place(self.index, self.name, "source" if isinstance(part, int) else part)
        return Place(self.index, self.name, "step", part, step_name(self.steps[part]))


def step_name(step: Settings) -> str:
    return str(step.get("name") or step.get("type", ""))


def validate(document: Any, environment: Environment, overrides: Mapping[str, str] | None = None) -> list[Problem]:
    """Every problem of the pipeline. Nothing is written or sent."""
    with Context(environment, "validate") as context:
        try:
            return Plan(context, document, overrides).whole().problems
        except Invalid as error:
            return error.problems


class Plan:
    """Tables are planned as they are asked for. Only a document that is no pipeline at all raises `Invalid`."""

    def __init__(self, context: Context, document: Any, overrides: Mapping[str, str] | None = None) -> None:
        self.context = context
        self.problems = _frame_problems(document)
        if not all(isinstance(problem, schema_check.UnknownKey) for problem in self.problems):
            raise Invalid(*self.problems)
        context.pipeline_name = str(document.get("name", ""))
        context.parameters = parameters.resolve(document.get("parameters", {}), overrides or {})
        self._documents: list[Document] = document["tables"]
        self._planning: list[int] = []
        self._files_read: set[str] = set()
        self.tables: dict[int, TablePlan] = {}  # each after the tables that it reads

    def whole(self) -> Plan:
        if not self._documents:
            self.problems.append(Problem(_("The pipeline has no table yet.")))
        destinations: set[str] = set()
        for index in range(len(self._documents)):
            table = self.table(index)
            for place, writer in ((table.place("target"), table.target), (table.place("rejects"), table.rejects)):
                if writer and writer.destination in destinations:
                    message = _("Another target or rejects file of this pipeline is written to the same place.")
                    self.problems.append(Problem(message, place=place))
                destinations.update([writer.destination] if writer else [])
        for table in self.tables.values():
            if table.rejects and table.rejects.destination in self._files_read:
                message = _("The rejects would replace a file that this pipeline reads. Give them another path.")
                self.problems.append(Problem(message, place=table.place("rejects")))
        self.problems.sort(key=lambda problem: -1 if problem.place.table is None else problem.place.table)
        return self

    def table(self, index: int, *, targets: bool = True) -> TablePlan:
        if index not in self.tables:
            table = TablePlan(index, self._documents[index])
            table.flow = Flow(self.context, lambda name: self._other(table, name))
            self._planning.append(index)
            with self._problems_at(table.place()):
                if self._index_of(table.name) != index:
                    raise invalid(_("Another table has the same name."), "name")
            self._plan_source(table)
            for number, settings in enumerate(table.steps):
                self._plan_step(table, number, settings)
            self._check_expectations(table)
            if targets:
                self._plan_targets(table)
            self.tables[self._planning.pop()] = table
        return self.tables[index]

    def works_of_step(self, index: int, number: int, entering: list[Column]) -> list[Work]:
        """Build one step alone, for rows with these columns. Their table's source is not read."""
        table = TablePlan(index, self._documents[index])
        table.flow = Flow(self.context, lambda name: self._other(table, name))
        columns = [replace(each, id=f"c{at}") for at, each in enumerate(entering)]
        table.flow.start(Rows(_ONE_EMPTY_ROW, columns), "stop")
        self._build(table.flow, number, table.steps[number])
        return table.works

    @contextmanager
    def _problems_at(self, place: Place) -> Iterator[None]:
        try:
            yield
        except Invalid as error:
            self.problems += [replace(problem, place=place) for problem in error.problems]
        except duck.Interrupted:
            raise Cancelled from None
        except (duck.Error, OSError) as error:
            message = _("The data cannot be read: %(cause)s", cause=cause_of(error))
            self.problems.append(Problem(message, place=place))

    def _checked(self, catalogue: Catalogue[Any], settings: Settings) -> Settings:
        """The settings with their defaults and parameters filled in."""
        rules = catalogue.schema(settings.get("type", ""))
        if problems := schema_check.check(settings, rules):
            raise Invalid(*problems)
        return parameters.substitute(schema_check.with_defaults(settings, rules), rules, self.context.parameters)

    def _plan_source(self, table: TablePlan) -> None:
        on_error = "stop"
        with self._problems_at(table.place("source")):
            if "source" in table.document:
                settings = self._checked(SOURCES, table.document["source"])
                on_error = settings["on_error"]
                self._files_read.update(map(str, self.context.find(settings) if "path" in settings else ()))
                rows = copies.read(self.context, SOURCES[settings["type"]], settings)
                table.source = _from_table(table.flow.table(rows.table, "table")) if rows.table else rows
            table.sound = 1
        table.flow.uncertain |= not table.sound or table.source.uncertain
        table.marks.append(table.flow.start(table.source, on_error))

    def _plan_step(self, table: TablePlan, number: int, given: Settings) -> None:
        flow, before, built = table.flow, table.flow.columns, False
        flow.begin(number, "stop")
        with self._problems_at(table.place(number)):
            if given.get("enabled") is not False:
                self._build(flow, number, given)
            built = True
        if not built:
            flow.columns = before
            _salvage(flow, given)
        elif table.sound == len(table.marks):
            table.sound += 1
        table.marks.append(flow.end())

    def _build(self, flow: Flow, number: int, given: Settings) -> None:
        """A setting that does not exist hides no problem of the others."""
        known = STEPS.schema(given.get("type", ""))["properties"]
        rules = {"properties": dict.fromkeys(known, True), "additionalProperties": False}
        problems = schema_check.check(given, rules) if given.keys() - known else []
        try:
            settings = self._checked(STEPS, {name: value for name, value in given.items() if name in known})
            flow.begin(number, settings["on_error"])
            flow.step_name = step_name(given)
            STEPS[settings["type"]].build(flow, settings)
            flow.check_width()
        except Invalid as error:
            problems += error.problems
        if problems:
            raise Invalid(*problems)

    def _check_expectations(self, table: TablePlan) -> None:
        def users(name: str) -> list[str]:
            steps = sorted(table.flow.users.get(name.casefold(), ()))
            return [f"{number + 1} ({step_name(table.steps[number])})" for number in steps]

        if table.sound and not table.source.uncertain and (expects := table.document.get("source", {}).get("expects")):
            problems = expectations.unmet(expects, table.source.columns, users)
            self.problems += [replace(problem, place=table.place("source")) for problem in problems]

    def _plan_targets(self, table: TablePlan) -> None:
        given = table.document
        if "target" in given:
            with self._problems_at(table.place("target")):
                if not table.flow.columns and not table.flow.uncertain:
                    raise invalid(_("The table has no columns to write."))
                table.target = self._writer(given["target"], table.flow.columns)
        may_reject = any(each.action == "reject" for stage in table.flow.stages for each in stage.outcomes)
        if "rejects" in given or (may_reject and (table.target or "target" not in given)):
            with self._problems_at(table.place("rejects")):
                table.rejects = self._writer(given.get("rejects") or self._default_rejects(table), REJECT_COLUMNS)

    def _default_rejects(self, table: TablePlan) -> Settings:
        own = _beside_target(table.document, "")
        shared = sum(_beside_target(each, "") == own for each in self._documents) > 1  # as for out.csv and out.json
        return _beside_target(table.document, f".{table.index + 1}") if shared else own

    def _writer(self, given: Settings, columns: list[Column]) -> Writer:
        settings = self._checked(TARGETS, given)
        return TARGETS[settings["type"]].writer(self.context, settings, columns)

    def _index_of(self, name: str) -> int:
        names = [str(each["name"]) for each in self._documents]
        folded = [each.casefold() for each in names]
        if name.casefold() not in folded:
            raise invalid(with_suggestion(_("There is no table “%(name)s”.", name=name), name, names))
        return folded.index(name.casefold())

    def _other(self, reader: TablePlan, name: str) -> OtherTable:
        index = self._index_of(name)
        if index in self._planning:
            circle = [*self._planning[self._planning.index(index) :], index]
            names = " → ".join(self._documents[each]["name"] for each in circle)
            raise invalid(_("These tables read each other in a circle: %(names)s.", names=names))
        if index not in self.tables and len(self._planning) >= _MOST_TABLES_WAITING:
            raise invalid(
                _("Too many tables wait for later ones. Move “%(name)s” above those that read it.", name=name)
            )
        other = self.table(index)
        if other.sound < len(other.marks):
            raise invalid(_("The table “%(name)s” has a problem of its own.", name=other.name))
        reader.reads[index] = other
        reader.flow.uncertain |= other.flow.uncertain
        return OtherTable(other.relation, [replace(each, id=f"t{at}") for at, each in enumerate(other.flow.columns)])


def check_shape(document: Any) -> None:
    """Raises `Invalid` unless this has the shape of a pipeline file, whatever the settings of its parts."""
    if problems := _frame_problems(document):
        raise Invalid(*problems)


def _frame_problems(document: Any) -> list[Problem]:
    if not isinstance(document, dict):
        raise invalid(_("This is not a pipeline file, which is a mapping with “format” and “tables”."))
    problems = []
    for problem in schema_check.check(document, schema.FRAME):
        if problem.setting[:1] == ("tables",) and len(problem.setting) > 2:
            index = int(problem.setting[1])
            name = str(document["tables"][index].get("name", index + 1))
            problem = replace(problem, setting=problem.setting[2:], place=Place(index, name))
        problems.append(problem)
    return problems


def _from_table(other: OtherTable) -> Rows:
    columns = [replace(each, id=f"c{at}") for at, each in enumerate(other.columns)]
    items = ", ".join(f"{old.id} AS {new.id}" for old, new in zip(other.columns, columns, strict=True))
    return Rows(f"SELECT {items or 1} FROM {other.relation}", columns)


def _salvage(flow: Flow, settings: Settings) -> None:
    was_uncertain, flow.uncertain = flow.uncertain, True
    # The settings are faulty in an unknown way, so the attempt may fail in any of these.
    with suppress(Invalid, LookupError, TypeError, AttributeError):
        if salvage := STEPS[settings["type"]].salvage:
            salvage(flow, settings)
            flow.uncertain = was_uncertain
    flow.columns = [column for column in flow.columns if isinstance(column.name, str)]


def _beside_target(table: Document, mark: str) -> Settings:
    target, ending = table.get("target", {}), f"{mark}.rejects.ndjson"
    if not isinstance(path := target.get("path"), str):
        return {"type": "ndjson", "path": "".join(c if c.isalnum() else "_" for c in table["name"][:50]) + ending}
    beside = {"connection": target["connection"]} if "connection" in target else {}
    path = path.removesuffix(".gz")
    return {"type": "ndjson", "path": path.removesuffix(PurePosixPath(path).suffix) + ending, **beside}
