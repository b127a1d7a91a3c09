"""Writing users' text into SQL so that it stays text."""

import re
from collections.abc import Iterable
from pathlib import Path

from . import limits

_LITERAL_OR_ID = re.compile(r"""'[^']*'|"[^"]*"|\b([a-z]\d+)\b""")


def literal(text: str | Path) -> str:
    quoted = "'" + str(text).replace("'", "''") + "'"
    return "(" + quoted.replace("\0", "' || chr(0) || '") + ")" if "\0" in quoted else quoted


def literals(texts: Iterable[str | Path]) -> str:
    return ", ".join(map(literal, texts))


def identifier(name: str) -> str:
    return '"' + name.replace("\0", "").replace('"', '""') + '"'


def file_literal(path: Path) -> str:
    """A path for DuckDB's readers, which would take `*`, `?` and `[` in it as wildcards."""
    return literal(re.sub(r"([*?\[])", r"[\1]", str(path)))


def read_parquet(path: Path, *, numbered: bool = False) -> str:
    return f"read_parquet({file_literal(path)}, hive_partitioning=false, file_row_number={numbered})"


def read_csv(path: Path, ids: Iterable[str], options: str, *, line_bytes: int = limits.LINE_BYTES) -> str:
    """Every cell as text, with nothing detected."""
    columns = ", ".join(f"{id}: 'VARCHAR'" for id in ids)
    # A core takes a quarter of a buffer at a time. DuckDB's own buffer is much larger, and so many short cells
    # fill the memory that COPY has for keeping their order, which leaves one core to do all the work.
    return (
        f"read_csv({file_literal(path)}, auto_detect=false, header=false, hive_partitioning=false, compression='none', "
        f"max_line_size={line_bytes}, buffer_size={max(4 * line_bytes, 6 * limits.LINE_BYTES)}, "
        f"columns={{{columns}}}, {options})"
    )


def ids_in(sql: str) -> list[str]:
    """The value ids that a piece of SQL refers to. An id is one small letter and a number, such as `c3`."""
    return [name for name in _LITERAL_OR_ID.findall(sql) if name]


def is_id(sql: str) -> bool:
    return sql[1:].isdecimal() and sql[0].isalpha()


def trimmed(text: str, others: str = "", function: str = "trim") -> str:
    """An id's text without spaces and `others` at its ends.

    Given characters, DuckDB builds a set of them for every row. Given none, it takes all of Unicode's spaces.
    """
    ends = {"trim": ["starts", "ends"], "ltrim": ["starts"], "rtrim": ["ends"]}[function]
    padded = any_of(f"{end}_with({text}, {literal(each)})" for end in ends for each in f" {others}")
    unusual = any_of([f"strlen({text}) > length({text})", *(f"contains({text}, {literal(each)})" for each in others)])
    slowly = f"{function}({text}, {literal(f' {others}')})"
    return f"CASE WHEN {padded} THEN CASE WHEN {unusual} THEN {slowly} ELSE {function}({text}) END ELSE {text} END"


def any_of(conditions: Iterable[str]) -> str:
    return "(" + (" OR ".join(conditions) or "false") + ")"
