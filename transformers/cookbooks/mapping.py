"""One mapping: from its sources through its key and chains to one value for each target."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..catalogue import VALUES
from ..document import Settings
from ..flow import Flow
from ..formulas.expression import Expr, made
from ..messages import _, with_suggestion
from ..planning import parameters, schema_check
from ..problems import Invalid, SettingPath, invalid, within
from ..types import TEXT
from . import keys
from .values import Values, as_list, at, is_counted, joined, texts

# Is told a transformer's place in the mapping, with the values before and after it.
Observer = Callable[[SettingPath, Values, Values], None]


def transform(flow: Flow, values: Values, given: Settings) -> list[Expr]:
    rules = VALUES.schema(given["type"])
    if problems := schema_check.check(given, rules):
        raise Invalid(*problems)
    settings = parameters.substitute(schema_check.with_defaults(given, rules), rules, flow.context.parameters)
    # Earlier faults go around the transformer. It could drop them, or multiply them in its branches.
    faults = made("", TEXT, values).faults
    results = VALUES[given["type"]].apply(
        flow, [type(each)(each.sql, each.type, (), each.reads) for each in values], settings
    )
    return [replace(each, faults=tuple(dict.fromkeys((*faults, *each.faults)))) for each in results]


@dataclass
class Mapping:
    flow: Flow
    settings: Settings
    mode: str
    observe: Observer = lambda place, before, after: None

    def results(self) -> list[Expr]:
        inputs, targets = self._inputs(), len(self.settings["targets"])
        if self.mode == "one_to_one":
            if len(inputs) != targets:
                message = _(
                    "Each source needs its own target, but there are %(sources)s and %(targets)s.",
                    sources=len(inputs),
                    targets=targets,
                )
                raise invalid(message, "targets")
            return [result for values in inputs for result in self._dealt(self._chain(values), 1)]
        results = self._chain([value for values in inputs for value in values])
        if self.mode == "deal":
            return self._dealt(results, targets)
        if len(results) > 1 or not is_counted(results):
            results = [joined(self.flow, results, skip_nulls=True)]
        return [at(self.flow, results, 1).shared(self.flow) if targets > 1 else at(self.flow, results, 1)] * targets

    def _inputs(self) -> list[Values]:
        """The values of each source and each fetched column, after their atomic transformers."""
        names, key = self.settings.get("sources", []), self.settings.get("key")
        bound = [*names, *([key["column"], *key["columns"]] if key else [])]
        for position, given in enumerate(self.settings.get("atomic", [])):
            if given["source"].casefold() not in map(str.casefold, bound):
                unknown = _("“%(name)s” is not a source of this mapping.", name=given["source"])
                raise invalid(with_suggestion(unknown, given["source"], bound), "atomic", position, "source")

        own: dict[str, Values] = {}

        def read(name: str, *setting: str | int) -> Values:
            if name.casefold() not in own:
                own[name.casefold()] = self._atomic(name, Expr.of(self.flow.column(name, *setting)))
            return own[name.casefold()]

        inputs = [read(name, "sources", position) for position, name in enumerate(names)]
        if key:
            wanted = read(key["column"], "key", "column")
            with within("key"):
                fetched = keys.fetch(self.flow, wanted, key)
            for name, value in zip(key["columns"], fetched, strict=True):
                # Of two columns with one name, atomic transformers are bound to this table's.
                inputs.append([value] if name.casefold() in own else self._atomic(name, value))
        return inputs

    def _atomic(self, name: str, value: Expr) -> Values:
        values = [value]
        for position, given in enumerate(self.settings.get("atomic", [])):
            if given["source"].casefold() == name.casefold():
                own = {key: setting for key, setting in given.items() if key != "source"}
                values = self._link(values, own, "atomic", position)
        return values

    def _chain(self, values: Values) -> Values:
        for position, given in enumerate(self.settings.get("transformers", [])):
            values = self._link(values, given, "transformers", position)
        return values

    def _link(self, values: Values, given: Settings, *place: str | int) -> list[Expr]:
        with within(*place):
            results = transform(self.flow, values, given)
        self.observe(place, values, results)
        return results

    def _dealt(self, values: Values, targets: int) -> list[Expr]:
        """Targets beyond the last value get null. A value beyond the last target is never dropped."""
        if is_counted(values) and len(values) > targets:
            message = _(
                "The chain gives %(values)s values where there is room for %(targets)s. Pick or join them.",
                values=len(values),
                targets=targets,
            )
            raise invalid(message, "transformers")
        dealt = [at(self.flow, values, position + 1) for position in range(targets)]
        if is_counted(values):
            return dealt
        reason = _("The chain gives more values than the %(targets)s that there is room for.", targets=targets)
        surplus = f"len({as_list(self.flow, texts(self.flow, values)).sql}) > {targets}"
        return [value.failing(surplus, reason) for value in dealt]
