"""The ten types, how DuckDB holds each, and how each is spelled as text and as JSON."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .messages import Message, _, with_suggestion
from .problems import invalid
from .sql import is_id, literal

DIGITS = 38
QUICK_DIGITS = 18  # a decimal that DuckDB holds in 64 bits, and reads and spells much faster
LARGEST_SCALE = 37  # at 38, DuckDB spells a half ".5", which is not JSON

# Instants are UTC readings in a plain TIMESTAMP, so no time zone setting can touch them.
# JSON is held as its text, because DuckDB's JSON type re-spells numbers through a float.
_STORAGE = {
    "text": "VARCHAR",
    "integer": "BIGINT",
    "float": "DOUBLE",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "time": "TIME",
    "datetime": "TIMESTAMP",
    "instant": "TIMESTAMP",
    "json": "VARCHAR",
    # These two exist only inside a formula.
    "interval": "INTERVAL",
    "list": "VARCHAR[]",
}
LABELS = {
    "text": _("text"),
    "integer": _("integer"),
    "decimal": _("decimal"),
    "float": _("float"),
    "boolean": _("boolean"),
    "date": _("date"),
    "time": _("time"),
    "datetime": _("datetime"),
    "instant": _("instant"),
    "json": _("JSON"),
}
KINDS = list(LABELS)


@dataclass(frozen=True)
class Type:
    kind: str
    scale: int = 0  # a decimal's places
    rounded: bool = False  # a decimal that stems from a division: its trailing zeros say nothing
    blank: bool = False  # nothing but nulls, so it fits wherever any type is wanted

    @property
    def sql(self) -> str:
        return f"DECIMAL({DIGITS},{self.scale})" if self.kind == "decimal" else _STORAGE[self.kind]

    @property
    def label(self) -> Message:
        return LABELS.get(self.kind) or {"interval": _("interval"), "list": _("list")}[self.kind]

    @property
    def is_number(self) -> bool:
        return self.kind in ("integer", "decimal", "float")

    @property
    def is_moment(self) -> bool:
        return self.kind in ("date", "datetime", "instant")


TEXT, INTEGER, FLOAT, BOOLEAN = Type("text"), Type("integer"), Type("float"), Type("boolean")
DATE, TIME, DATETIME, INSTANT, JSON = Type("date"), Type("time"), Type("datetime"), Type("instant"), Type("json")
BLANK = Type("text", blank=True)


def decimal(scale: int, *, rounded: bool = False) -> Type:
    return Type("decimal", scale, rounded and scale > 0)


@dataclass(frozen=True)
class Column:
    name: str
    type: Type
    id: str  # what SQL calls it. Users' names reach SQL only in a target's last SELECT.


def lookup(columns: Sequence[Column], name: str) -> Column | None:
    folded = name.casefold()
    return next((column for column in columns if column.name.casefold() == folded), None)


def require(columns: Sequence[Column], name: str, *setting: str | int) -> Column:
    if column := lookup(columns, name):
        return column
    raise invalid(no_such_column(name, [each.name for each in columns]), *setting)


def no_such_column(name: str, known: Iterable[str]) -> Message:
    return with_suggestion(_("There is no column “%(name)s” here.", name=name), name, known)


def unique_names(wanted: Sequence[str]) -> list[str]:
    """Names that differ in more than letter case. A first use keeps its name, and an empty one is named by position."""
    reserved = {name.casefold() for name in wanted}
    taken: dict[str, int] = {}
    names = []
    for position, given in enumerate(wanted, 1):
        name = stem = given or f"column_{position}"
        while name.casefold() in taken or (name != given and name.casefold() in reserved):
            taken[stem.casefold()] = number = taken.get(stem.casefold(), 1) + 1
            name = f"{stem}_{number}"
        taken[name.casefold()] = 1
        names.append(name)
    return names


def as_text(sql: str, type: Type) -> str:
    """SQL for the one spelling that the grid, files and formulas share."""
    if type.kind in ("text", "json"):
        return sql
    text = f"CAST({sql} AS VARCHAR)"
    if type.kind == "decimal" and type.scale < QUICK_DIGITS and is_id(sql):
        quick = f"CAST(CAST({sql} AS DECIMAL({QUICK_DIGITS},{type.scale})) AS VARCHAR)"
        most = f"CAST({10 ** (QUICK_DIGITS - type.scale) - 1} AS {type.sql})"
        text = f"CASE WHEN {sql} BETWEEN -{most} AND {most} THEN {quick} ELSE {text} END"
    if type.rounded:
        return f"rtrim(rtrim({text}, '0'), '.')"
    if type.kind in ("datetime", "instant"):
        return f"(replace({text}, ' ', 'T') || '{'Z' if type.kind == 'instant' else ''}')"
    return f"CAST(to_json({sql}) AS VARCHAR)" if type.kind == "list" else text


def as_json(sql: str, type: Type) -> str:
    """SQL for a value's JSON text, or null."""
    text = as_text(sql, type)
    if type.kind == "text":
        return f"CAST(to_json({sql}) AS VARCHAR)"
    if type.kind == "float":  # JSON has no number for NaN and infinity, which a source may hold
        return f"""CASE WHEN isfinite({sql}) THEN {text} ELSE '"' || {text} || '"' END"""
    return f"""('"' || {text} || '"')""" if type.is_moment or type.kind in ("time", "interval") else text


def as_json_object(columns: Sequence[Column]) -> str:
    from json import dumps

    parts = [
        f"{literal((',' if position else '') + dumps(column.name, ensure_ascii=False) + ':')}, "
        f"coalesce({as_json(column.id, column.type)}, 'null'), "
        for position, column in enumerate(columns)
    ]
    return "concat('{', " + "".join(parts) + "'}')"
