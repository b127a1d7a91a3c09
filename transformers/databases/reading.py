"""From a database's rows, fetched as text into a scratch file, to typed columns."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import Any

from .. import limits, types
from ..context import GLIMPSE_ROWS, Context
from ..document import Settings
from ..messages import _, with_suggestion
from ..problems import Invalid, Problem, invalid
from ..reading import spellings
from ..rows import Fault, Rows
from ..sql import read_parquet
from ..types import Column, Type
from .address import Address, session
from .database import Database
from .shapes import Field, Table, find_table
from .statement import Statement, parse
from .watermark import Increment

_GLIMPSE_SECONDS = 20


def read(context: Context, address: Address, settings: Settings) -> Rows:
    glimpsing = context.purpose == "glimpse"
    setting, seconds = "query" if "query" in settings else "table", _GLIMPSE_SECONDS if glimpsing else None
    increment = Increment(context, address, settings) if "watermark" in settings else None
    with session(address, context.cancelled, seconds=seconds, setting=setting) as database:
        tables = database.tables()
        if "query" in settings:
            statement, detected = parse(settings["query"], database.quoted, context.parameters), {}
        else:
            table = _chosen(tables, settings.get("table"))
            statement, detected = Statement((f"SELECT * FROM {database.qualified(table)}",)), {"table": table.label}
        fields = database.describe(statement)
        if not 0 < len(fields) <= limits.COLUMNS:
            raise invalid(_("A table must have between 1 and %(limit)s columns.", limit=limits.COLUMNS), setting)
        if increment:
            statement = increment.narrowed(database, statement, fields)
            database.describe(statement)  # a fetch is of the statement that was described last
        texts, count = None, 0
        if context.purpose != "validate":
            batches = database.fetch(statement, fields, GLIMPSE_ROWS + 1 if glimpsing else None)
            texts, count = _spooled(context, database, batches)
        elif any(field.is_open for field in fields):
            texts, _count = _spooled(context, database, database.witnesses(statement, fields))

    partial = glimpsing and count > GLIMPSE_ROWS
    rows = _typed(context, texts, fields, settings.get("text_columns", []))
    rows.notes += increment.notes() if increment else []
    if partial or context.purpose == "validate":
        rows.relation += f" LIMIT {GLIMPSE_ROWS * partial}"
    known = None if partial or context.purpose == "validate" else count
    options = {"table": [table.label for table in tables]}
    return replace(rows, options=options, detected=detected, partial=partial, count=known)


def _chosen(tables: Sequence[Table], label: str | None) -> Table:
    if table := tables[0] if label is None and len(tables) == 1 else find_table(tables, label or "", any_case=True):
        return table
    missing = _("The database has no table “%(name)s”.", name=label) if label else _("Name a table or write a query.")
    labels = tuple(table.label for table in tables)
    raise Invalid(Problem(with_suggestion(missing, label or "", labels), ("table",), options=labels))


def _spooled(context: Context, database: Database, batches: Generator[Any]) -> tuple[str | None, int]:
    """The relation of the batches, if there are any, and the number of their rows."""
    from pyarrow import parquet

    from .batches import beside

    def write(batch: Any) -> int:
        writer.write_table(batch)
        return len(batch)

    file, count = context.scratch_file(".parquet"), 0
    with closing(batches):
        if (first := next(batches, None)) is None:
            return None, 0
        plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}
        with (
            parquet.ParquetWriter(file, first.schema, **plain) as writer,
            closing(beside(write, chain([first], batches))) as written,
        ):
            for rows in written:
                database.stop_if_cancelled()
                count += rows
    return read_parquet(file), count


def _typed(context: Context, texts: str | None, fields: Sequence[Field], text_columns: Sequence[str]) -> Rows:
    names = types.unique_names([field.name for field in fields])
    raw = [Column(name, types.TEXT, f"r{at}") for at, name in enumerate(names)]
    as_text = {types.require(raw, name, "text_columns", at).id for at, name in enumerate(text_columns)}
    fields = [replace(f, types=[types.TEXT]) if r.id in as_text else f for f, r in zip(fields, raw, strict=True)]
    chosen = _settled(context, texts, fields) if texts else [field.types[0] for field in fields]
    columns = [Column(name, type, f"c{at}") for at, (name, type) in enumerate(zip(names, chosen, strict=True))]

    items, faults = [], []
    for field, text, column in zip(fields, raw, columns, strict=True):
        value = _value(field, text.id, column.type) if texts else f"CAST(NULL AS {column.type.sql})"
        items.append(f"{text.id if texts else 'CAST(NULL AS VARCHAR)'} AS {text.id}, {value} AS {column.id}")
        if not field.is_open and column.type.kind != "text":
            reason = _(
                "The type %(type)s has no such value. List “%(name)s” under “Read as text” to keep it.",
                type=column.type.label,
                name=column.name,
            )
            faults.append(Fault(f"({column.id} IS NULL AND {text.id} IS NOT NULL)", reason, (text,)))
    relation = f"SELECT {', '.join(items)} " + (f"FROM {texts}" if texts else "WHERE false")
    return Rows(relation, columns, faults=faults, originals=raw)


def _settled(context: Context, texts: str, fields: Sequence[Field]) -> list[Type]:
    """For each field, the first of its types that holds every value, or else the last."""

    def ask(questions: Sequence[str]) -> Iterator[Any]:
        select = f"SELECT {', '.join(questions)} FROM {texts}"
        return iter(context.database.execute(select).fetchall()[0] if questions else ())

    decimals = [at for at, field in enumerate(fields) if any(each.kind == "decimal" for each in field.types[:-1])]
    fractions = [each.format(f"split_part(r{at}, '.', 2)") for at in decimals for each in ("{}", "rtrim({}, '0')")]
    lengths = ask([f"coalesce(max(strlen({fraction})), 0)" for fraction in fractions])
    # The places as they are written or, if that leaves too few digits, without trailing zeros.
    places = {at: (next(lengths), next(lengths)) for at in decimals}
    tried = [
        [
            variant
            for type in field.types[:-1]
            for variant in (_with_places(type, places[at]) if type.kind == "decimal" else [type])
        ]
        for at, field in enumerate(fields)
    ]
    counts = [
        f"count({_value(fields[at], f'r{at}', type)}) = count(r{at})" for at, each in enumerate(tried) for type in each
    ]
    fits = ask(counts)
    fitting = [[type for type in each if next(fits)] for each in tried]
    return [found[0] if found else field.types[-1] for field, found in zip(fields, fitting, strict=True)]


def _with_places(declared: Type, places: Sequence[int]) -> list[Type]:
    scales = dict.fromkeys(max(declared.scale, each) for each in places)
    return [types.decimal(scale) for scale in scales if scale <= types.LARGEST_SCALE]


def _value(field: Field, text: str, type: Type) -> str:
    """SQL for the value, or for null if the type has none that is spelled so."""
    if type.kind == "text":
        return text
    if field.cast:
        return f"CAST(TRY_CAST({text} AS {field.cast}) AS {type.sql})"
    if type.kind == "json" and field.as_json:
        return field.as_json
    if type.kind == "json":
        return spellings.standard("json").convert(text, type)
    if type.kind == "float":  # among SQLite's floats may be integers that no float holds
        long_integer = rf"regexp_full_match({text}, '-?\d{{16,}}')" if field.is_open else "false"
        return f"CASE WHEN NOT {long_integer} THEN TRY_CAST({text} AS DOUBLE) END"
    value = spellings.standard(type.kind, asked=True).read(text, type, spare_zeros=True)
    if type.kind == "instant":  # a reading without an offset is in UTC, as the session is
        in_utc = spellings.standard("datetime").read(rf"regexp_replace({text}, '\+00$', '')", type)
        return f"coalesce({in_utc}, {value})"
    return value
