import datetime
import math
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from .. import duck, schema
from ..catalogue import Target
from ..context import Context
from ..document import Settings
from ..messages import _, gettext_noop
from ..problems import RunFailed, invalid
from ..sql import read_parquet
from ..types import Column, Type, as_text
from ..writing.writer import FileWriter, copy_statement

_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767
_DIGITS = 15
_MOST_PLACES_SHOWN = 30
_WIDEST = 60
# Excel counts a 29 February 1900, so programs disagree about the days before it.
_EPOCH, _FIRST_DAY = datetime.datetime(1899, 12, 30), datetime.datetime(1900, 3, 1)
_DAY = datetime.timedelta(days=1)
_FORMATS = {"text": "@", "json": "@", "integer": "0", "date": "yyyy-mm-dd", "time": "hh:mm:ss"}
_FORMATS["datetime"] = "yyyy-mm-dd hh:mm:ss"
_BEFORE_ESCAPE = re.compile(r"(?<=_)(?=x[0-9A-Fa-f]{4}_)")


class _Exact(float):
    """XlsxWriter formats numbers with 16 digits, and a float needs up to 17."""

    def __format__(self, spec: str) -> str:
        return repr(self).removesuffix(".0")


def _number(text: str) -> float | None:
    return float(text) if len(text) <= _DIGITS or len(text.replace(".", "").strip("-0")) <= _DIGITS else None


def _integer(text: str) -> float | None:
    return float(text) if len(text.lstrip("-")) <= _DIGITS else None


def _float(text: str) -> float | None:
    value = float(text)
    return _Exact(value) if math.isfinite(value) and (not value or 1e-307 < abs(value) < 1e308) else None


def _moment(text: str) -> float | None:
    try:
        value = datetime.datetime.fromisoformat(text)
    except ValueError:  # a year before 1 or after 9999
        return None
    return _Exact((value - _EPOCH) / _DAY) if value >= _FIRST_DAY and not value.microsecond % 1000 else None


def _time(text: str) -> float | None:
    hours, minutes, seconds = map(Decimal, text.split(":"))
    whole = hours < 24 and not seconds * 1000 % 1
    return _Exact(float(hours * 3600 + minutes * 60 + seconds) / _DAY.total_seconds()) if whole else None


# From a value's text to the number in its cell, or to None if Excel cannot hold it. It has no time zones.
_NUMBERS: dict[str, Callable[[str], float | None]] = {
    "integer": _integer,
    "decimal": _number,
    "float": _float,
    "date": _moment,
    "datetime": _moment,
    "time": _time,
}


def _number_format(type: Type, *, milliseconds: bool) -> str:
    if type.kind == "decimal" and not type.rounded and type.scale <= _MOST_PLACES_SHOWN:
        return f"0.{'0' * type.scale}".rstrip(".")
    return _FORMATS.get(type.kind, "General") + ".000" * milliseconds


class ExcelWriter(FileWriter):
    def __init__(self, context: Context, settings: Settings, columns: Sequence[Column]) -> None:
        super().__init__(context, settings, columns)
        name = settings["sheet"]
        if re.search(r"[][:*?/\\\x00-\x1f]|^'|'$", name) or len(name.encode("utf-16-le")) > 2 * 31:
            message = _(
                "A sheet's name has at most 31 characters, none of [ ] : * ? / \\, and no apostrophe at either end."
            )
            raise invalid(message, "sheet")
        if self.path.suffix.lower() in (".xls", ".xlsm", ".xlsb", ".ods", ".csv", ".gz"):
            raise invalid(_("The workbook is written as xlsx, so its name must end in .xlsx."), "path")

    def copy(self, rows: str) -> str:
        self._texts = self.context.scratch_file(".parquet")
        items = ", ".join(f"{as_text(each.id, each.type)} AS c{at}" for at, each in enumerate(self.columns))
        return copy_statement(f"SELECT {items} FROM {rows}", self._texts, duck.parquet_options(len(self.columns)))

    def finish(self, count: int) -> None:
        import xlsxwriter

        if count >= _ROWS:
            message = _(
                "A sheet holds at most %(limit)s rows below its header, and the table has %(count)s.",
                limit=_ROWS - 1,
                count=count,
            )
            raise RunFailed(message)
        options = {"constant_memory": True, "tmpdir": str(self.context.scratch), "use_zip64": True}
        try:
            with xlsxwriter.Workbook(self.staged, options) as book:
                self._fill(book, book.add_worksheet(self.settings["sheet"]), count)
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError, such as a full disk

    def _fill(self, book: Any, sheet: Any, count: int) -> None:
        database, relation = self.context.database, read_parquet(self._texts)
        lengths = database.execute(f"SELECT coalesce(max(length(COLUMNS(*))), 0) FROM {relation}").fetchall()[0]
        bold, as_typed = book.add_format({"bold": True, "num_format": "@"}), book.add_format({"num_format": "@"})
        ways = []
        for at, (column, length) in enumerate(zip(self.columns, lengths, strict=True)):
            milliseconds = length > {"time": 8, "datetime": 19}.get(column.type.kind, length)
            style = book.add_format({"num_format": _number_format(column.type, milliseconds=milliseconds)})
            ways.append((at, column.type.kind == "boolean", _NUMBERS.get(column.type.kind), style))
            # A date in too narrow a column shows as ####.
            sheet.set_column(at, at, min(max(length, len(column.name)) + 4, _WIDEST))
            self._write_text(sheet, 0, at, column.name, bold)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, count, len(self.columns) - 1)

        result, row = database.execute(f"SELECT * FROM {relation}"), 0
        while batch := result.fetchmany(1_000):
            for texts in batch:
                row += 1
                for text, (at, is_boolean, to_number, style) in zip(texts, ways, strict=True):
                    if text is None:
                        continue
                    if is_boolean:
                        sheet.write_boolean(row, at, text == "true")
                    elif to_number and (number := to_number(text)) is not None:
                        sheet.write_number(row, at, number, style)
                    else:
                        self._write_text(sheet, row, at, text, as_typed)

    def _write_text(self, sheet: Any, row: int, at: int, text: str, style: Any) -> None:
        if len(text) > _CELL_CHARACTERS // 2 and len(text.encode("utf-16-le")) > 2 * _CELL_CHARACTERS:
            message = _(
                "Row %(row)s has more than %(limit)s characters in the column “%(name)s”, which a cell cannot hold.",
                row=row,
                limit=_CELL_CHARACTERS,
                name=self.columns[at].name,
            )
            raise RunFailed(message)
        # The format escapes characters as _x000D_. XlsxWriter guards such text unless two overlap; split, none can.
        if "_x" in text and len(pieces := _BEFORE_ESCAPE.split(text)) > 2:
            sheet.write_rich_string(row, at, *pieces, style)
        else:
            sheet.write_string(row, at, text, style)


ENTRY = Target(
    label=_("Excel workbook"),
    help=_("One sheet in an xlsx file. Text never becomes a formula, and what Excel would round is written as text."),
    suffix=".xlsx",
    settings=schema.record(
        {
            **schema.file_settings(gettext_noop("It is replaced when the run succeeds.")),
            "sheet": schema.field(
                "string", gettext_noop("Sheet"), gettext_noop("The name on its tab."), minLength=1, default="Data"
            ),
        },
        required=["path"],
    ),
    writer=ExcelWriter,
)
