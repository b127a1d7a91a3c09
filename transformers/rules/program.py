"""A rule file, put in its run order and ready to run."""

from dataclasses import dataclass, field
from typing import Any

from ..messages import _, shortened, with_suggestion
from ..problems import invalid
from . import lines, operations
from .extraction import Extraction
from .lines import Problems, Rule
from .operations import Function, Operation, Options
from .paths import Path
from .values import as_list
from .xlucene.comparisons import Scope
from .xlucene.query import Query

LONGEST_CHAIN = 100
MOST_FOLLOWERS = 10_000  # counted once for each rule that is followed


@dataclass(frozen=True)
class Extractor:
    line: int
    extraction: Extraction
    target: Path


@dataclass(frozen=True)
class Follower:
    line: int
    name: str
    operation: Operation
    options: Options
    function: Function
    sources: list[Path]
    target: Path

    @property
    def is_opaque(self) -> bool:
        """Whether it may touch other fields than its sources and its target."""
        simple = self.name == "extraction" and "exp" not in self.options and self.options.get("mutate") is not False
        return self.operation.on_record and not simple

    @property
    def replaces_field(self) -> bool:
        """Whether it turns one top-level field into its new value."""
        on_value = self.operation.cardinality == "one-to-one" and not self.operation.on_record
        return on_value and not self.target.nested and self.sources[0].text == self.target.text


@dataclass
class Selector:
    line: int
    query: Query
    extractors: list[Extractor] = field(default_factory=list)
    followers: list[Follower] = field(default_factory=list)


@dataclass(frozen=True)
class _Placed:
    """What a follower of a rule works on."""

    selector: str
    target: str | None


class Program:
    """Raises `Invalid` with a problem for each line at fault."""

    def __init__(self, text: str, scope: Scope) -> None:
        self.selectors: dict[str, Selector] = {}
        self.hidden: dict[str, tuple[Path, int]] = {}  # targets with `output: false`, and their lines
        self.dependent: set[str] = set()  # targets with `other_match_required`
        self._scope, self._problems = scope, Problems()
        self._placed: dict[Rule, list[_Placed]] = {}
        self._followers = 0
        rules = [rule for rule in lines.read(text, self._problems) if rule.follow is None or rule.operation]
        self._unreadable = bool(self._problems)
        self._labelled: dict[str, list[Rule]] = {}
        self._first: dict[str, Rule] = {}
        for rule in rules:
            for label in dict.fromkeys(rule.labels):
                self._labelled.setdefault(label, []).append(rule)
            if rule.follow is None:
                self._first.setdefault(rule.selector, rule)
        followed = {rule.follow for rule in rules}
        # The second round reaches the rules of a cycle, all of which are followed.
        for rule in [*(rule for rule in rules if followed.isdisjoint(rule.labels)), *rules]:
            self._place(rule, ())
        self._problems.raise_any()
        if not self.selectors:
            raise invalid(_("Write at least one rule or selector."))

    @property
    def extracts(self) -> bool:
        return any(selector.extractors for selector in self.selectors.values())

    def _place(self, rule: Rule, waiting: tuple[Rule, ...]) -> None:
        if rule in self._placed:
            return
        placed: list[_Placed] = []
        with self._problems.of(rule):
            if rule.follow is None:
                if self._first[rule.selector] is not rule:
                    self._place(self._first[rule.selector], ())
                placed = self._primary(rule)
            elif followed := self._followed(rule, rule.follow, (*waiting, rule)):
                placed = self._follower(rule, followed)
        self._placed[rule] = placed
        for target in (each.target for each in placed if each.target):
            if rule.options.inverted and "validation" not in rule.options:
                self.hidden.setdefault(target, (Path(target), rule.line))
            if "other_match_required" in rule.options:
                self.dependent.add(target)

    def _followed(self, rule: Rule, label: str, waiting: tuple[Rule, ...]) -> list[_Placed]:
        operations.find(rule.operation or "")
        # A line that cannot be read may hold the tag.
        if label not in self._labelled and not self._unreadable:
            unknown = _("No rule has the tag “%(tag)s”.", tag=shortened(label))
            raise invalid(with_suggestion(unknown, label, self._labelled))
        if len(waiting) > LONGEST_CHAIN:
            raise invalid(_("A chain can have at most %(limit)s rules.", limit=LONGEST_CHAIN))
        rules = self._labelled.get(label, [])
        if any(other in waiting for other in rules):
            raise invalid(_("The tag “%(tag)s” leads back to this rule.", tag=shortened(label)))
        for other in rules:
            self._place(other, waiting)
        return [each for other, placed in self._placed.items() if label in other.labels for each in placed]

    def _primary(self, rule: Rule) -> list[_Placed]:
        options = rule.options
        if self._first[rule.selector] is rule:
            self.selectors[rule.selector] = Selector(rule.line, Query(rule.selector, self._scope))
        target = options.text("target", None)
        if "source" in options or "exp" in options:
            extractor = Extractor(rule.line, Extraction(options), Path.target(options.text("target")))
            if rule.selector in self.selectors:
                self.selectors[rule.selector].extractors.append(extractor)
        elif target:
            Path.target(target)
        return [_Placed(rule.selector, target)] if rule.selector in self.selectors else []

    def _follower(self, rule: Rule, followed: list[_Placed]) -> list[_Placed]:
        operation = operations.find(rule.operation or "")
        if operation.cardinality == "many-to-one":
            inputs = list(dict.fromkeys(each.target for each in followed if each.target))
            if self._unreadable or not all(self._placed[each] for each in self._labelled[rule.follow or ""]):
                return []  # an input is at fault, which has its own message
            inputs = rule.options.texts("fields", inputs)
            settled = {"fields": inputs, "target": rule.options.text("target")}
            return [self._add(rule, operation, followed[0].selector, inputs, settled)]
        placed = []
        for position, each in enumerate(followed):
            source, target = rule.options.get("source") or each.target, rule.options.get("target") or each.target
            if type(target) is list:
                target = next(iter(as_list(target)[position:]), None)
            if not (source and target):
                raise invalid(_("The rule needs “%(key)s”.", key="target" if source else "source"))
            placed.append(self._add(rule, operation, each.selector, [source], {"source": source, "target": target}))
        return placed

    def _add(self, rule: Rule, operation: Operation, selector: str, sources: list[str], settled: Any) -> _Placed:
        self._followers += 1
        if self._followers > MOST_FOLLOWERS:
            raise invalid(_("The rules can apply at most %(limit)s operations.", limit=MOST_FOLLOWERS))
        options = Options(rule.options | settled)
        paths, target = [Path(each) for each in sources], Path.target(settled["target"])
        follower = Follower(
            rule.line, rule.operation or "", operation, options, operation.build(options), paths, target
        )
        self.selectors[selector].followers.append(follower)
        return _Placed(selector, target.text)
