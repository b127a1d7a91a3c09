"""Hypothesis strategies for values of the ten types, as Python holds them. JSON is its compact text."""

import datetime
import json
from decimal import Decimal

from hypothesis import strategies as st

from transformers.types import DIGITS, LARGEST_SCALE

_AWKWARD_TEXTS = [
    "",
    " ",
    " a ",
    "007",
    "12E3",
    "NA",
    "null",
    "\\N",
    "=1+1",
    "'",
    '"',
    "a,b",
    "a\r\nb",
    "\t",
    "é😀\u2028",
]


def texts(without=""):
    """`without` holds the characters that the place under test cannot store, such as NUL in PostgreSQL."""
    awkward = [text for text in _AWKWARD_TEXTS if not set(text) & set(without)]
    return st.sampled_from(awkward) | st.text(st.characters(codec="utf-8", exclude_characters=without), max_size=12)


def decimals(scale, digits=DIGITS):
    """Each with exactly `scale` places."""
    largest = 10**digits - 1
    units = st.integers(-largest, largest) | st.sampled_from([-largest, 0, 1, largest])
    return units.map(lambda number: Decimal(f"{number}E-{scale}"))


def json_texts(without=""):
    """Any JSON value but a bare null, with numbers that a float would change."""
    strings = texts(without).map(lambda text: json.dumps(text, ensure_ascii=False))
    numbers = st.integers().map(str) | st.sampled_from(["1.10", "0.1234567890123456789012", "1E3", "-0.0", "1e400"])

    def containers(inner):
        arrays = st.lists(inner, max_size=3).map(lambda items: f"[{','.join(items)}]")
        members = st.dictionaries(strings, inner, max_size=3).map(lambda pairs: map(":".join, pairs.items()))
        return arrays | members.map(lambda items: f"{{{','.join(items)}}}")

    scalars = strings | numbers | st.sampled_from(["true", "false", "null"])
    return st.recursive(scalars, containers, max_leaves=6).filter(lambda text: text != "null")


SCALES = st.sampled_from([0, 2, 9, 18, LARGEST_SCALE])
BY_KIND = {
    "text": texts(),
    "integer": st.integers(-(2**63), 2**63 - 1) | st.sampled_from([-(2**63), 2**53 + 1, 2**63 - 1]),
    "decimal": decimals(2),
    "float": st.floats(allow_nan=False, allow_infinity=False),
    "boolean": st.booleans(),
    "date": st.dates(),
    "time": st.times().map(lambda time: time.replace(fold=0)),
    "datetime": st.datetimes().map(lambda moment: moment.replace(fold=0)),
    "instant": st.datetimes().map(lambda moment: moment.replace(fold=0, tzinfo=datetime.UTC)),
    "json": json_texts(),
}


def records(max_size=8, **strategies):
    """Rows with one column for each type, named after it, and nulls. Keywords replace a type's strategy."""
    columns = {kind: st.none() | values for kind, values in (BY_KIND | strategies).items()}
    return st.lists(st.fixed_dictionaries(columns), min_size=1, max_size=max_size)


def spelled(value):
    """The value as text, the way Stockpot reads and writes it."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.datetime | datetime.time):
        text = value.replace(tzinfo=None).isoformat()
        return (text.rstrip("0") if value.microsecond else text) + "Z" * bool(value.tzinfo)
    return f"{value:f}" if isinstance(value, Decimal) else str(value)
