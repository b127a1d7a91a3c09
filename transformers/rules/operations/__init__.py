"""What a following rule can do. Another package adds an `Operation` as an entry point in `stockpot.rule_operations`."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ...messages import _, shortened, with_suggestion
from ...problems import invalid
from ...types import JSON, Type
from ..values import MISSING, is_number, to_json_text

GROUP = "stockpot.rule_operations"
_MODULES = ("text", "structure", "validations", "text_checks", "field_checks", "field_transforms", "whole_records")
_REQUIRED: Any = object()

Function = Callable[[Any], Any]


class Options(dict[str, Any]):
    """The keys of a rule. Its methods raise `Invalid` for a value of the wrong kind."""

    def checked(self, key: str, fits: Callable[[Any], object], default: Any = _REQUIRED) -> Any:
        value = self.get(key)
        if value is None and default is _REQUIRED:
            raise invalid(_("The rule needs “%(key)s”.", key=key))
        if value is not None and not fits(value):
            raise invalid(_("“%(key)s” cannot be %(value)s.", key=key, value=shortened(to_json_text([value])[1:-1])))
        return default if value is None else value

    def text(self, key: str, default: Any = _REQUIRED) -> Any:
        return self.checked(key, lambda value: type(value) is str, default)

    def texts(self, key: str, default: Any = _REQUIRED) -> Any:
        return self.checked(
            key, lambda value: type(value) is list and all(type(each) is str for each in value), default
        )

    def number(self, key: str, default: Any = _REQUIRED) -> Any:
        return self.checked(key, is_number, default)

    def choice(self, key: str, known: Any, default: Any = _REQUIRED) -> Any:
        return self.checked(key, lambda value: type(value) is str and value in known, default)

    def nested(self, key: str) -> "Options":
        return Options(self.checked(key, lambda value: type(value) is dict, {}))

    @property
    def inverted(self) -> bool:
        return self.get("output") is False


@dataclass(frozen=True)
class Operation:
    """`build` is called once for each rule, and returns the function that does the work.

    - one-to-one: from the source's value to the target's. MISSING fails, which deletes the source.
    - many-to-one: from the list of the inputs' values to the target's. MISSING writes nothing.
    - With `on_record`: from the record to the record, or to None to drop it.
    """

    build: Callable[[Options], Function]
    cardinality: Literal["one-to-one", "many-to-one"] = "one-to-one"
    # The result's type, or a function of the source's. From a json source, which may be a list, one-to-one gives json.
    gives: Type | Callable[[Type], Type] = JSON
    takes_missing: bool = False  # otherwise a missing or null source fails at once
    on_record: bool = False
    writes: Callable[[Options], Mapping[str, Type]] = lambda options: {}  # the paths that `on_record` may set


def unchanged(type: Type) -> Type:
    return type


def over_items(convert: Function) -> Function:
    """Of a list, keeps the items that convert. It fails if none does."""

    def apply(value: Any) -> Any:
        if type(value) is not list:
            return convert(value)
        return [made for item in value if item is not None and (made := convert(item)) is not MISSING] or MISSING

    return apply


def check(make: Callable[[Options], Callable[[Any], object]], *, whole: bool = False) -> Operation:
    """An operation that keeps the values that pass a test or, under `output: false`, those that do not."""

    def build(options: Options) -> Function:
        passes, inverted = make(options), options.inverted

        def kept(value: Any) -> Any:
            return value if (not passes(value)) == inverted else MISSING

        return kept if whole else over_items(kept)

    return Operation(build, gives=unchanged)


def find(name: str) -> Operation:
    """Built-in names win over a package's."""
    known: list[str] = []
    for module in _MODULES:
        operations: dict[str, Operation] = importlib.import_module(f"{__name__}.{module}").OPERATIONS
        if name in operations:
            return operations[name]
        known += operations
    from importlib.metadata import entry_points

    points = entry_points(group=GROUP)
    if name not in points.names:
        unknown = _("There is no operation “%(name)s”.", name=shortened(name))
        raise invalid(with_suggestion(unknown, name, [*known, *points.names]))
    try:
        added = points[name].load()
    except Exception as error:
        raise invalid(_("The operation “%(name)s” cannot be loaded: %(cause)s", name=name, cause=str(error))) from None
    if not isinstance(added, Operation):
        raise invalid(_("The entry point “%(name)s” is not an Operation.", name=name))
    return added
