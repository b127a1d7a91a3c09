"""Finding each value of a column in a list that the user typed."""

from collections.abc import Sequence
from decimal import Decimal

from .. import duck
from ..flow import Flow
from ..formulas.conversions import to_text
from ..formulas.expression import Expr
from ..messages import _, shortened
from ..problems import Invalid, Problem, SettingPath
from ..reading import spellings
from ..sql import literals
from ..types import Column, Type, as_text

VALUE_TYPES = ["string", "number", "boolean"]  # so that a pipeline file needs no quotes around 2024
_SHORT_LIST = 16


def text_of(value: object) -> str:
    """A setting of the `VALUE_TYPES` as it was typed."""
    if isinstance(value, Decimal):
        return f"{value:f}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def respelled(texts: Sequence[str], type: Type) -> list[str | None]:
    """Each text as a value of the type is spelled, so that 1.5 finds 1.50. None if it is no such value."""
    if type.kind in ("text", "json"):
        return list(texts)
    value = spellings.standard(type.kind).read("entry", type, spare_zeros=True)
    found: list[str | None] = duck.evaluate(
        f"list_transform([{literals(texts)}], lambda entry: {as_text(value, type)})"
    )
    return found


def place_in(flow: Flow, column: Column, texts: Sequence[str], settings: Sequence[SettingPath]) -> str:
    """An id for the value's place among the texts, from 1, or null. The empty text also stands for null."""
    spelled: dict[str, None] = {}
    problems = []
    for text, value, setting in zip(texts, respelled(texts, column.type), settings, strict=True):
        if text and value is None:
            message = _("“%(value)s” is not a valid %(type)s.", value=shortened(text), type=column.type.label)
            problems.append(Problem(message, setting))
        elif (value or "") in spelled:
            problems.append(Problem(_("“%(name)s” is listed twice.", name=shortened(text)), setting))
        else:
            spelled[value or ""] = None
    if problems:
        raise Invalid(*problems)

    wanted = f"coalesce({to_text(flow, Expr.of(column)).sql}, '')"
    if len(spelled) <= _SHORT_LIST or any("\0" in text for text in spelled):
        return flow.let(f"list_position([{literals(spelled)}], {wanted})")
    # An ENUM is DuckDB's one way to look a value up in a hash table without a join, which would lose the order.
    return flow.let(f"CAST(enum_code(TRY_CAST({wanted} AS ENUM({literals(spelled)}))) AS INTEGER) + 1")
