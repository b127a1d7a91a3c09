"""The record operations that ts-transforms takes from data-mate. They use top-level names."""

from collections.abc import Callable

from ...types import JSON
from ..jexl import Expression
from ..values import MISSING, Record
from ..xlucene.comparisons import Scope
from ..xlucene.query import Query
from . import Function, Operation, Options


def _set(options: Options) -> Function:
    field = {options.text("field"): options.get("value")}
    return lambda record: record | field


def _copy(*, keep: bool) -> Callable[[Options], Function]:
    def build(options: Options) -> Function:
        old, new = options.text("from"), options.text("to")

        def apply(record: Record) -> Record:
            if old in record:
                record[new] = record[old] if keep else record.pop(old)
            return record

        return apply

    return build


def _drop(options: Options) -> Function:
    names = options.texts("fields")
    return lambda record: {key: value for key, value in record.items() if key not in names}


def _compute(options: Options) -> Function:
    name, expression = options.text("field"), Expression(options.text("jexlExp"))
    return lambda record: record if (value := expression(record)) is MISSING else record | {name: value}


def _required(options: Options) -> Function:
    names = options.texts("fields")
    return lambda record: record if all(name in record for name in names) else None


def _filter(*, wanted: bool) -> Callable[[Options], Function]:
    def build(options: Options) -> Function:
        types = {name: str(kind) for name, kind in options.nested("type_config").items()}
        query = Query(options.text("query"), Scope(types, options.nested("variables")))
        return lambda record: record if query.matches(record) == wanted else None

    return build


def _writing(build: Callable[[Options], Function], key: str | None = None) -> Operation:
    return Operation(build, on_record=True, writes=lambda options: {options[key]: JSON} if key else {})


OPERATIONS = {
    "setField": _writing(_set, "field"),
    "copyField": _writing(_copy(keep=True), "to"),
    "renameField": _writing(_copy(keep=False), "to"),
    "dropFields": _writing(_drop),
    "transformRecord": _writing(_compute, "field"),
    "required": _writing(_required),
    "select": _writing(_filter(wanted=True)),
    "reject": _writing(_filter(wanted=False)),
}
