"""The four phases. Each rule is applied to all its rows in turn, so the cost of choosing a rule is paid once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from .. import regex_limits
from ..messages import Message, _, shortened
from ..problems import Cancelled, RunFailed
from . import patterns
from .lines import at_line
from .program import Extractor, Follower, Program, Selector
from .records import Names, Records, Rows, united
from .settings import PHASE_LABELS
from .values import MISSING, Record
from .xlucene.comparisons import Scope

PHASES = tuple(PHASE_LABELS)
Matches = dict[str, Rows]  # by selector


@dataclass
class Work:
    """A batch on its way through the phases."""

    source: Records
    matches: Matches
    alive: Rows
    # By row, with None for one that was dropped. Absent as long as the records are those of the source.
    records: list[Record | None] | None = None
    errors: dict[int, Message] = field(default_factory=dict)
    cancelled: Callable[[], bool] = bool
    # Targets among `Engine.plain_copies` that the caller has for every row. Records only get a stand-in for them.
    copied: Collection[str] = ()
    # Told of each phase's end, and of each rule that was applied.
    watch: Callable[[str, Extractor | Follower | None, Work], None] = lambda phase, rule, work: None

    def selectors_by_row(self) -> list[list[str]]:
        found: list[list[str]] = [[] for _row in range(self.source.count)]
        for selector, rows in self.matches.items():
            for row in rows:
                found[row].append(selector)
        return found

    def loaded(self) -> list[Record | None]:
        if self.records is None:
            self.records = [None] * self.source.count
            for row, record in zip(self.alive, self.source.whole(self.alive), strict=True):
                self.records[row] = record
        return self.records


@contextmanager
def timed(cancelled: Callable[[], bool], line: int | None = None) -> Iterator[None]:
    """A slow pattern fails the whole step, since it would cost its time limit again for each row."""
    if cancelled():
        raise Cancelled
    token = patterns.CANCELLED.set(cancelled)
    try:
        yield
    except TimeoutError:
        message = regex_limits.too_slow()
        raise RunFailed(at_line(line, message) if line else message) from None
    finally:
        patterns.CANCELLED.reset(token)


class Engine:
    def __init__(self, program: Program, mode: str = "transform", phases: Collection[str] = PHASES) -> None:
        self.program = program
        self.selectors = list(program.selectors.values())
        self.phases = [
            each for each in PHASES if each in phases and (mode != "match" or each in ("selection", "output"))
        ]
        self.extracts = "extraction" in self.phases and program.extracts
        self.processes = "post_process" in self.phases and any(each.followers for each in self.selectors)
        self.restricts = "output" in self.phases and bool(program.hidden or program.dependent)
        self.changes = self.extracts or self.processes or self.restricts

    @classmethod
    def load(
        cls,
        text: str,
        mode: str = "transform",
        type_config: Mapping[str, str] | None = None,
        variables: Mapping[str, Any] | None = None,
    ) -> Engine:
        return cls(Program(text, Scope(type_config or {}, variables or {})), mode)

    @property
    def names(self) -> Names:
        """The fields that it reads."""
        if self.changes and not self.extracts:
            return None
        selecting = [each.query.names for each in self.selectors if "selection" in self.phases]
        extracting = [rule.extraction.names for each in self.selectors for rule in each.extractors if self.extracts]
        return united([*selecting, *extracting])

    def plain_copies(self) -> dict[str, str]:
        """The sources of those targets that are copied for every record, and that no other rule reads or writes."""
        everything = self.program.selectors.get("*")
        followers = [rule for each in self.selectors for rule in each.followers]
        if not (everything and self.extracts and "selection" in self.phases) or any(
            each.is_opaque for each in followers
        ):
            return {}
        paths = [rule.target for each in self.selectors for rule in each.extractors]
        paths += [path for rule in followers for path in (*rule.sources, rule.target)]
        uses = Counter(path.root for path in paths)
        return {
            rule.target.text: rule.extraction.source.text
            for rule in everything.extractors
            if uses[rule.target.text] == 1 and not (rule.extraction.convert or rule.extraction.expression)
        }

    def sole_writers(self) -> dict[str, str]:
        """For the top-level fields that only the rules of one selector can write, that selector."""
        if not self.extracts or any(rule.is_opaque for each in self.selectors for rule in each.followers):
            return {}
        writers: dict[str, set[str]] = {}
        for each in self.selectors:
            for target in [rule.target for rule in each.extractors] + [rule.target for rule in each.followers]:
                writers.setdefault(target.root, set()).add(each.query.text)
        return {name: min(selectors) for name, selectors in writers.items() if len(selectors) == 1}

    def apply(self, records: Sequence[Record]) -> list[Record]:
        """The records that come out. Raises `RunFailed` if a rule fails on one."""
        work = self.run(self.start(Records(records)))
        if work.errors:
            raise RunFailed(work.errors[min(work.errors)])
        return [record for record in work.loaded() if record is not None]

    def start(self, source: Records, matched: Sequence[Any] | None = None) -> Work:
        """`matched` has each row's selectors, from an earlier selection. Without it, all count as matched."""
        rows = range(source.count)
        matches: Matches = dict.fromkeys(self.program.selectors, rows)
        if matched is not None:
            lists = [each if type(each) is list else [] for each in matched]
            matches = {text: [row for row in rows if text in lists[row]] for text in matches}
        return Work(source, matches, rows)

    def run(self, work: Work, *, thorough: bool = False) -> Work:
        """Unless `thorough`, nothing is extracted for rows that the output phase is sure to drop."""
        for phase in self.phases:
            if phase == "selection":
                self._select(work, thorough)
            elif phase == "extraction" and self.extracts:
                self._extract(work)
            elif phase == "post_process" and self.processes:
                self._process(work)
            elif phase == "output" and self.restricts:
                self._restrict(work)
            work.watch(phase, None, work)
        return work

    def _select(self, work: Work, thorough: bool) -> None:
        for selector in self.selectors:
            with timed(work.cancelled, selector.line):
                work.matches[selector.query.text] = selector.query.pick(work.source, work.alive)
        deciding = [work.matches[each.query.text] for each in self.selectors if thorough or not self._only_adds(each)]
        if any(len(rows) == work.source.count for rows in deciding):
            return
        alive = set().union(*deciding)
        work.alive = sorted(alive)
        for selector in filter(self._only_adds, self.selectors):
            rows = work.matches[selector.query.text]
            work.matches[selector.query.text] = (
                work.alive if len(rows) == work.source.count else [row for row in rows if row in alive]
            )

    def _only_adds(self, selector: Selector) -> bool:
        """Whether a record that matches no other selector is sure to be dropped."""
        targets = [each.target for each in selector.extractors]
        dependent = all(target.text in self.program.dependent and not target.nested for target in targets)
        return self.extracts and self.restricts and dependent and not selector.followers

    def _extract(self, work: Work) -> None:
        records: list[Any] = [None] * work.source.count
        new_record = dict.fromkeys(work.copied, True).copy
        for row in work.alive:
            records[row] = new_record()
        work.records = records
        for selector in self.selectors:
            if rows := work.matches[selector.query.text]:
                for extractor in (each for each in selector.extractors if each.target.text not in work.copied):
                    with timed(work.cancelled, extractor.line):
                        _write(records, extractor, rows, _extracted(work, extractor, rows))
                    work.watch("extraction", extractor, work)
        self._drop_empty(work)

    def _process(self, work: Work) -> None:
        records = work.loaded()
        for selector in self.selectors:
            if rows := work.matches[selector.query.text]:
                for follower in selector.followers:
                    with timed(work.cancelled, follower.line):
                        _follow(follower, records, rows, work)
                    work.watch("post_process", follower, work)
        work.alive = [row for row in work.alive if records[row] is not None]

    def _restrict(self, work: Work) -> None:
        records: list[Any] = work.loaded()
        hidden = [path for path, _line in self.program.hidden.values()]
        nested, names = [path for path in hidden if path.nested], {path.text for path in hidden}
        all_dependent = self.program.dependent.issuperset
        alive = []
        for row in work.alive:
            record = records[row]
            if nested or not names.isdisjoint(record):
                for path in nested:
                    path.delete(record)
                for name in names:
                    if name in record:
                        del record[name]
            if all_dependent(record):
                records[row] = None
            else:
                alive.append(row)
        work.alive = alive

    def _drop_empty(self, work: Work) -> None:
        records = work.loaded()
        for row in [row for row in work.alive if not records[row] or row in work.errors]:
            records[row] = None
        work.alive = [row for row in work.alive if records[row]]


def _extracted(work: Work, extractor: Extractor, rows: Rows) -> Iterable[Any]:
    extraction = extractor.extraction

    def computed(row: int, record: Record) -> Any:
        try:
            return extraction.of(record)
        except (OverflowError, RecursionError) as error:
            work.errors[row] = at_line(extractor.line, _failure("exp", error))
            return None

    if extraction.expression:
        return map(computed, rows, work.source.whole(rows, extraction.names))
    return extraction.of_all(work.source.values(extraction.source, rows))


def _write(records: list[Record], extractor: Extractor, rows: Rows, values: Any) -> None:
    target, name = extractor.target, extractor.target.text
    if target.nested:
        for row, value in zip(rows, values, strict=True):
            if value is not None:
                target.set(records[row], value)
    else:
        for row, value in zip(rows, values, strict=True):
            if value is not None:
                records[row][name] = value


def _follow(follower: Follower, records: list[Record | None], rows: Rows, work: Work) -> None:
    apply, function, name = _on_record(follower), follower.function, follower.target.text
    in_place = follower.replaces_field  # the commonest case, which needs no path
    for row in rows:
        if (record := records[row]) is None:
            continue
        try:
            if in_place and (value := record.get(name)) is not None:
                if (made := function(value)) is not MISSING:
                    record[name] = made
                    continue
                del record[name]
            else:
                record = apply(record)
            records[row] = record or None
        except (TimeoutError, Cancelled):
            raise
        except Exception as error:  # a package's operation may raise anything
            records[row] = None
            work.errors[row] = at_line(follower.line, _failure(follower.name, error))


def _failure(name: str, error: Exception) -> Message:
    if isinstance(error, OverflowError | RecursionError | MemoryError):
        return _("A value is too large or too deeply nested for “%(name)s”.", name=name)
    return _("“%(name)s” failed: %(cause)s", name=name, cause=shortened(str(error) or type(error).__name__))


def _on_record(follower: Follower) -> Callable[[Record], Record | None]:
    function, sources, target = follower.function, follower.sources, follower.target
    if follower.operation.on_record:
        return function

    def combine(record: Record) -> Record:
        if (made := function([source.get(record) for source in sources])) is not MISSING:
            target.set(record, made)
        return record

    if follower.operation.cardinality == "many-to-one":
        return combine
    [source], takes_missing = sources, follower.operation.takes_missing

    read, write, in_place = source.get, target.set, target.text == source.text

    def convert(record: Record) -> Record:
        value = read(record)
        made = function(value) if takes_missing or (value is not None and value is not MISSING) else MISSING
        if made is MISSING:
            source.delete(record)
        elif made is not value or not in_place:
            write(record, made)
        return record

    return convert
