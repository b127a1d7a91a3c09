"""One Parquet file's columns, as values of the ten types."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .. import duck, limits, types
from ..causes import cause_of
from ..context import Context
from ..messages import Message, _
from ..problems import invalid
from ..rows import NUMBERED
from ..sql import any_of, file_literal, read_parquet
from .by_name import too_many_columns
from .parquet_values import YEARS, Converter, Value, plain


@dataclass
class ParquetFile:
    path: Path
    count: int
    names: list[str]
    values: list[Value]  # over the ids `p0`, `p1`…
    shared: dict[str, str]  # the SQL behind further ids that the values use
    int96: bool
    beside: Path | None = None  # holds as `w0`, `w1`… the columns that DuckDB would round
    notes: list[Message] = field(default_factory=list)

    def relation(self, paths: Sequence[Path]) -> str:
        """The rows of files that are all like this one."""
        ids = ", ".join(f"p{position}" for position in range(len(self.names)))
        beside = f" POSITIONAL JOIN {read_parquet(self.beside)}" if self.beside else ""
        items = ", ".join(["*", NUMBERED, *(f"{sql} AS {id}" for sql, id in self.shared.items())])
        return f"(SELECT {items} FROM {_scan(paths, self.int96)} AS stored({ids})){beside}"


@dataclass
class _Field:
    name: str
    physical: str | None
    rounded: bool  # DuckDB reads it with fewer digits than it has
    children: list["_Field"]

    def walk(self) -> Iterator["_Field"]:
        yield self
        for child in self.children:
            yield from child.walk()


def open_parquet(context: Context, path: Path, binary: str) -> ParquetFile:
    database, file = context.database, file_literal(path)
    rounded = f"precision > {types.DIGITS} OR (logical_type LIKE 'TimeType%NanoSeconds%' AND duckdb_type <> 'TIME_NS')"
    try:
        elements = database.execute(f"SELECT name, type, {rounded}, num_children FROM parquet_schema({file})")
        root = _tree(iter(elements.fetchall()), 0)
        if len(root.children) > limits.COLUMNS:
            raise too_many_columns()
        int96 = any(each.physical == "INT96" for each in root.walk())
        scan = _scan([path], int96)
        described = database.execute(f"SELECT * FROM {scan} WHERE false").description or []
        # By the row groups, since the footer's own total may be wrong.
        [(count,)] = database.execute(f"SELECT count(*) FROM {scan}").fetchall()
        if json := [f"#{at}" for at, column in enumerate(described, 1) if str(column[1]) == "JSON"]:
            database.execute(f"SELECT {', '.join(json)} FROM {scan} LIMIT 1").fetchall()  # which checks the first rows
    except duck.Error as error:
        cause = cause_of(duck.Error(str(error).replace(str(path), path.name)))
        raise invalid(_("This is not a readable Parquet file: %(cause)s", cause=cause), "path") from None

    groups = [[child.name for child in each.children] for each in root.walk()]
    renamed = [names for names in groups if len({name.lower() for name in names}) < len(names)]

    def real_names(names: Sequence[str]) -> Sequence[str]:
        """DuckDB appends a number to a name that differs from another only in letter case."""
        fitting = (real for real in renamed if len(real) == len(names) and all(map(str.startswith, names, real)))
        return next(fitting, names)

    converter = Converter(binary, int96, real_names)
    values = [converter.value(f"p{position}", column[1]) for position, column in enumerate(described)]
    result = ParquetFile(path, count, [each.name for each in root.children], values, converter.shared, int96)
    _skip_calendar_check(context, result)
    _keep_digits(context, result, root.children)
    return result


def _scan(paths: Sequence[Path], int96: bool) -> str:
    options = "hive_partitioning=false" + ", int96_as='struct'" * int96
    return f"read_parquet([{', '.join(map(file_literal, paths))}], {options})"


def _tree(elements: Iterator[Any], level: int) -> _Field:
    # A list takes two levels of the schema.
    if level > 2 * limits.JSON_DEPTH:
        raise invalid(_("The file is nested more than %(limit)s levels deep.", limit=limits.JSON_DEPTH), "path")
    name, physical, rounded, children = next(elements)
    return _Field(name, physical, bool(rounded), [_tree(elements, level + 1) for _child in range(children or 0)])


def _skip_calendar_check(context: Context, file: ParquetFile) -> None:
    """A run would read every date for it, used or not. DuckDB can mostly rule it out by the file's statistics alone."""
    outside = [condition for value in file.values for condition, reason in value.faults if reason == YEARS]
    query = f"SELECT 1 FROM {file.relation([file.path])} WHERE {any_of(outside)} LIMIT 1"
    if outside and not context.database.execute(query).fetchall():
        file.values = [
            replace(value, faults=tuple(fault for fault in value.faults if fault[1] != YEARS)) for value in file.values
        ]


def _keep_digits(context: Context, file: ParquetFile, columns: Sequence[_Field]) -> None:
    """Arrow reads what DuckDB would round: decimals of over 38 digits, and times in UTC with nanoseconds."""
    for column in columns:
        if column.children and any(each.rounded for each in column.walk()):
            message = _("The column “%(name)s” holds nested values that cannot be read exactly.", name=column.name)
            raise invalid(message, "path")
    wanted = {position: column.name for position, column in enumerate(columns) if column.rounded}
    if not wanted:
        return
    import pyarrow
    import pyarrow.parquet

    def as_text(column: Any) -> Any:
        if not pyarrow.types.is_decimal(column.type):
            return column.cast(pyarrow.string())
        texts = (None if each is None else f"{each:f}" for each in column.to_pylist())
        return pyarrow.array([each and re.sub(r"(\.\d*[1-9])0*$|\.0+$", r"\1", each) for each in texts], "string")

    file.beside = context.scratch_file(".parquet")
    schema = pyarrow.schema((f"w{position}", pyarrow.string()) for position in wanted)
    with pyarrow.parquet.ParquetFile(file.path) as source, pyarrow.parquet.ParquetWriter(file.beside, schema) as target:
        for batch in source.iter_batches(columns=list(wanted.values())):
            target.write_batch(pyarrow.record_batch([as_text(batch[name]) for name in wanted.values()], schema=schema))
    for position, name in wanted.items():
        file.values[position] = plain(f"w{position}", types.TEXT)
        file.notes.append(
            _("The column “%(name)s” may have more digits than its type holds, so it is text.", name=name)
        )
