"""Reading and writing the pipeline file. Fractions are `Decimal` throughout, so they keep their digits."""

import json
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from . import limits
from .messages import _
from .problems import invalid

Document = dict[str, Any]
Settings = dict[str, Any]
FORMAT = 1


def load(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            return parse(file.read(limits.DOCUMENT_BYTES + 1))
    except OSError as error:
        raise invalid(_("“%(path)s” cannot be read: %(cause)s.", path=str(path), cause=str(error.strerror))) from None


def parse(data: bytes) -> Any:
    """What a JSON or YAML file holds. Whether that is a pipeline is for validation to say."""
    if len(data) > limits.DOCUMENT_BYTES:
        raise invalid(_("A pipeline file can have at most %(limit)s bytes.", limit=limits.DOCUMENT_BYTES))
    try:
        try:
            value = json.loads(data, parse_float=decimal_of, parse_constant=str, object_pairs_hook=without_repeats)
        except ValueError:
            from .yaml_format import parse_yaml  # imported late, as it slows every start

            value = parse_yaml(data)
    except RecursionError:
        raise _too_deep() from None
    _check_size(value)
    return value


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise invalid(_("The key “%(key)s” is given twice.", key=key))
        mapping[key] = value
    return mapping


def _too_deep() -> Exception:
    return invalid(_("A pipeline file can be nested at most %(limit)s levels deep.", limit=limits.DOCUMENT_DEPTH))


def _check_size(document: Any) -> None:
    waiting, seen = [(document, 1)], 1
    while waiting:
        value, depth = waiting.pop()
        if isinstance(value, str) and not value.isascii() and any("\ud800" <= each <= "\udfff" for each in value):
            raise invalid(_("The file holds an escape for half a Unicode character."))
        children = [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else []
        seen += len(children)
        if depth > limits.DOCUMENT_DEPTH:
            raise _too_deep()
        if seen > limits.DOCUMENT_VALUES:
            raise invalid(_("A pipeline file can hold at most %(limit)s values.", limit=limits.DOCUMENT_VALUES))
        waiting.extend((child, depth + 1) for child in children)


@cache
def _encoder() -> Any:
    import msgspec

    return msgspec.json.Encoder(decimal_format="number")


def to_json(value: Any) -> str:
    return str(_encoder().encode(value), "utf-8")


def from_json(text: str) -> Any:
    return json.loads(text, parse_float=decimal_of)


def decimal_of(text: str) -> Decimal:
    """Raises `ValueError`, as JSON's other faults do, for an exponent that is too long."""
    try:
        return Decimal(text)
    except ArithmeticError:
        raise ValueError("a number is out of range") from None
