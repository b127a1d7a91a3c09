"""Operations on lists and JSON text, and those that extract or select a second time."""

from collections.abc import Iterator
from typing import Any

from ...messages import _
from ...problems import invalid
from ...types import TEXT
from ..extraction import Extraction
from ..paths import Path
from ..values import MISSING, Record, as_list, bounded, is_absent, loads, to_text
from ..xlucene.comparisons import Scope
from ..xlucene.query import Query
from . import Function, Operation, Options, over_items, unchanged


def parsed(value: Any) -> Any:
    if type(value) is not str:
        return MISSING if isinstance(value, dict | list) else value
    try:
        return loads(value)
    except ValueError:
        return MISSING


def _without_repeats(value: Any) -> Any:
    if type(value) is not list:
        return value
    first: dict[object, Any] = {}
    for position, item in enumerate(value):
        first.setdefault(position if isinstance(item, dict | list) else (item, type(item) is bool), item)
    return list(first.values())


def _flattened(values: list[Any]) -> Iterator[str]:
    for value in values:
        if type(value) is list:
            yield from _flattened(value)
        else:
            yield "" if is_absent(value) else to_text(value)


def _join(options: Options) -> Function:
    delimiter = options.text("delimiter", "")
    if len(options["fields"]) < 2:
        raise invalid(_("A join needs at least two inputs."))

    def join(values: list[Any]) -> Any:
        try:
            text = delimiter.join(values)
        except TypeError:
            text = delimiter.join(_flattened(values))
        return MISSING if text in ("", delimiter) else bounded(text)

    return join


def _listed(values: list[Any]) -> Any:
    items = [item for value in values if value is not MISSING for item in as_list(value)]
    return bounded(items) or MISSING


def _extract(options: Options) -> Function:
    extraction, target, mutate = Extraction(options), Path.target(options["target"]), options.get("mutate") is not False

    def extract(record: Record) -> Record | None:
        value = extraction.of(record)
        result = record if mutate else {}
        if value is not None:
            target.set(result, value if type(value) is str else bounded(value))
        return result

    return extract


def _select(options: Options) -> Function:
    query = Query(options.text("selector"), Scope())
    return lambda record: record if query.matches(record) else None


OPERATIONS = {
    "jsonparse": Operation(lambda options: over_items(parsed)),
    "dedup": Operation(lambda options: _without_repeats, gives=unchanged),
    "join": Operation(_join, "many-to-one", gives=TEXT),
    "array": Operation(lambda options: _listed, "many-to-one"),
    "extraction": Operation(_extract, on_record=True),
    "selector": Operation(_select, on_record=True),
}
