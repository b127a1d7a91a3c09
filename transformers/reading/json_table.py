"""JSON records as typed rows. A key gets the narrowest type that holds every one of its values exactly."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import IntFlag, auto
from pathlib import Path
from typing import Any

from .. import json_sql
from ..context import Context
from ..document import Settings
from ..rows import Fault, Rows
from ..sql import literal
from ..types import BLANK, BOOLEAN, DIGITS, FLOAT, INTEGER, JSON, LARGEST_SCALE, TEXT, Column, Type, as_text, decimal
from . import pinning, spellings
from .by_name import Joined, join_by_name
from .files import each_file, notes_by_file
from .json_cells import FAULTS
from .json_files import Records, Survey
from .typed_text import pins_of


class _Seen(IntFlag):
    TEXT = auto()
    BOOLEAN = auto()
    NESTED = auto()
    INTEGER = auto()
    DECIMAL = auto()
    EXPONENT = auto()


_NUMBERS = _Seen.INTEGER | _Seen.DECIMAL | _Seen.EXPONENT
_ONE_KIND = {_Seen.TEXT: TEXT, _Seen.BOOLEAN: BOOLEAN, _Seen.INTEGER: INTEGER}
# The kinds of value in a column, and the most digits after and before a point. Only numbers sort between "-" and ":".
_MEASURES = f"""
    bit_or(CASE WHEN cell < '-' THEN {_Seen.TEXT:d} WHEN cell IN ('true', 'false') THEN {_Seen.BOOLEAN:d}
        WHEN cell > ':' THEN {_Seen.NESTED:d} WHEN contains(cell, 'e') OR contains(cell, 'E') THEN {_Seen.EXPONENT:d}
        WHEN contains(cell, '.') OR TRY_CAST(cell AS BIGINT) IS NULL THEN {_Seen.DECIMAL:d} ELSE {_Seen.INTEGER:d} END),
    max(CASE WHEN cell BETWEEN '-' AND ':' THEN strlen(split_part(cell, '.', 2)) END),
    max(CASE WHEN cell BETWEEN '-' AND ':' THEN strlen(ltrim(split_part(cell, '.', 1), '-')) END)"""


@dataclass
class _Key:
    name: str
    type: Type
    seen: int
    pin: Settings | None = None  # where the values must still be converted

    def pin_to(self, pin: Settings) -> None:
        if pin["type"] == "json":
            self.type = JSON
        elif not pinning.is_met(pin, self.type):
            mixed = self.seen & _Seen.TEXT and self.seen & (_Seen.DECIMAL | _Seen.EXPONENT)
            self.pin = pinning.for_numbers(pin) if mixed else pin
            if self.type == FLOAT or (self.type.kind == "decimal" and not Type(pin["type"]).is_number):
                self.type = JSON  # which keeps each number's own spelling

    def output(self, id: str) -> str:
        if self.pin is None:
            return id
        if self.type != JSON:
            text = as_text(id, self.type)
            return pinning.number_text(text, self.pin) if self.type.kind == "decimal" else text
        is_number = f"regexp_matches({id}, '^[-0-9]')"
        return f"CASE WHEN {is_number} THEN {pinning.number_text(id, self.pin)} ELSE {json_sql.scalar_text(id)} END"


def read_files(context: Context, settings: Settings, records: Callable[[Path], Records]) -> Rows:
    surveys: dict[Path, Survey] = {}
    paths = context.find(settings)

    def each(work: Callable[[Survey], bool]) -> list[bool]:
        return each_file(context, settings, lambda path: work(surveys[path]))

    each_file(context, settings, lambda path: surveys.setdefault(path, Survey(context, records(path))))
    return _table(context, settings, [surveys[path] for path in paths], each)


def read_records(context: Context, settings: Settings, records: Records) -> Rows:
    survey = Survey(context, records)
    return _table(context, settings, [survey], lambda work: [work(survey)])


def _table(
    context: Context,
    settings: Settings,
    surveys: Sequence[Survey],
    each: Callable[[Callable[[Survey], bool]], list[bool]],
) -> Rows:
    def settle(survey: Survey) -> bool:
        own = {position: keys[at].type for at, position in positions[survey].items()}
        return survey.settle({key: own[position] for key, position in survey.cells.keys.items()})

    # Without a single record no key can be missing, so the pins say what the columns are.
    pinned = list(settings.get("columns", {}))
    promised = [] if any(survey.cells.count for survey in surveys) else pinned
    pins = pins_of(pinned, settings)
    while True:
        columns = join_by_name([*(list(survey.cells.keys) for survey in surveys), promised])
        positions = dict(zip(surveys, columns.positions, strict=False))
        keys = _judged(context, surveys, columns)
        for key in keys:
            if pin := pins.get(key.name.casefold()):
                key.pin_to(pin)
        if all(each(settle)):
            break
    pins_of(columns.names, settings)  # only now is a pinned column known to be missing

    faulty = any(survey.cells.faulty for survey in surveys)
    selects = [_typed(survey, positions[survey], keys, faulty, len(surveys) > 1) for survey in surveys]
    items = [f"{key.output(f'k{at}')} AS k{at}" for at, key in enumerate(keys)] + ["x0", "x1", "x2"] * faulty
    first = surveys[0].records
    shown = (Column(first.unit, TEXT, "x1"), Column("text", TEXT, "x2"))
    rows = Rows(
        f"SELECT {', '.join(items) or '1 AS x0'} FROM ({' UNION ALL '.join(selects)})",
        [Column(key.name, TEXT if key.pin else key.type, f"k{at}") for at, key in enumerate(keys)],
        files=[str(survey.in_place.file) for survey in surveys if survey.in_place],
        faults=[Fault(f"x0 = '{name}'", reason, shown) for name, reason in FAULTS.items() if faulty],
        detected=first.detected,
        options=first.options,
        partial=any(survey.partial for survey in surveys),
    )
    rows.notes = notes_by_file([(each.records.origin, each.records.notes) for each in surveys]) + columns.notes
    return pinning.with_pins(context, rows, {at: key.pin for at, key in enumerate(keys) if key.pin})


def _judged(context: Context, surveys: Sequence[Survey], columns: Joined) -> list[_Key]:
    def over(positions: Collection[int], aggregates: str) -> list[Any]:
        """All columns' cells go into one, since the time to plan an aggregate for each grows with their square."""
        selects = [
            f"SELECT unnest({wanted}) AS position, unnest([{', '.join(f'r{own[at]}' for at in wanted)}]) AS cell "
            f"FROM {survey.cells.relation()}"
            for survey, own in zip(surveys, columns.positions, strict=False)
            if (wanted := [at for at in positions if at in own])
        ]
        query = f"SELECT position, {aggregates} FROM ({' UNION ALL '.join(selects)}) WHERE cell NOT NULL GROUP BY ALL"
        return context.database.execute(query).fetchall() if selects else []

    keys = [_Key(name, BLANK, 0) for name in columns.names]
    maybe_floats = []
    for at, seen, places, whole in over(range(len(keys)), _MEASURES):
        keys[at].seen, keys[at].type = seen, _ONE_KIND.get(seen, JSON)
        if seen in _ONE_KIND or seen & ~_NUMBERS:
            continue
        if seen & _Seen.EXPONENT or places > min(LARGEST_SCALE, DIGITS - whole):
            maybe_floats.append(at)
        else:
            keys[at].type = decimal(places)
    for at, exact in over(maybe_floats, f"count(*) = count({spellings.standard('float').read('cell', FLOAT)})"):
        keys[at].type = FLOAT if exact else JSON
    return keys


def _typed(survey: Survey, own: dict[int, int], keys: Sequence[_Key], faulty: bool, several: bool) -> str:
    """One file's SELECT of `k0`, `k1`… and, if any file has a faulty record, of its fault, place and text."""
    items = []
    for at, key in enumerate(keys):
        if at not in own:
            value = f"CAST(NULL AS {key.type.sql})"
        elif survey.in_place or key.type.kind == "json":
            value = f"r{own[at]}"
        elif key.type.kind == "text":
            value = f"json_extract_string(r{own[at]}, '$')"
        else:
            value = f"CAST(r{own[at]} AS {key.type.sql})"
        items.append(f"{value} AS k{at}")
    if faulty:
        fault, place, text = (f"(x0 ->> {at})" if survey.cells.faulty else "NULL::VARCHAR" for at in range(3))
        origin = f" || {literal(f' ({survey.records.origin})')}" * several
        items += [f"{fault} AS x0", f"{place}{origin} AS x1", f"{text} AS x2"]
    return f"SELECT {', '.join(items) or 1} FROM {(survey.in_place or survey.cells).relation()}"
