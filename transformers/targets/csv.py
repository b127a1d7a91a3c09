import gzip
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from .. import duck, schema
from ..catalogue import Target
from ..context import Context
from ..document import Settings
from ..messages import _, gettext_noop
from ..problems import RunFailed, invalid
from ..reading import text_files
from ..sql import literal
from ..types import Column, as_text
from ..writing.writer import FileWriter, copy_statement, named

_PLAIN = {"delimiter": ",", "decimal_mark": ".", "encoding": "utf-8", "line_end": "\n"}
_EXCEL = _PLAIN | {"encoding": "utf-8-sig", "line_end": "\r\n"}
_PRESETS = {"plain": _PLAIN, "excel": _EXCEL, "excel_semicolon": _EXCEL | {"delimiter": ";", "decimal_mark": ","}}
# Each pattern has two groups, and an apostrophe between them keeps the text from being a formula.
_FORMULA_START = "^()([\\s\\x00\u00a0]*[-=+@＝＋－＠]|[\\t\\r])"
# Excel splits cells at the separator of its own region, whichever the file has. Plain signs, as in 5,- stay.
_FORMULA_AFTER = '({separator}"?)(=|[-+@][^,;]*[(|])'


class CsvWriter(FileWriter):
    def __init__(self, context: Context, settings: Settings, columns: Sequence[Column]) -> None:
        super().__init__(context, _PRESETS[settings["preset"]] | settings, columns)
        self.encoding = text_files.codec(self.settings["encoding"])
        self.for_excel = settings["preset"] != "plain"
        others = [each for each in ",;" if each != self.settings["delimiter"]]
        self.formulas = [_FORMULA_START, *(_FORMULA_AFTER.format(separator=each) for each in others)] * self.for_excel
        if self.settings["delimiter"] in (self.settings["quote"], "\n", "\r", "\0"):
            raise invalid(_("The separator cannot be a quote or a line break."), "delimiter")
        if any(
            mark in self.settings["null_text"]
            for mark in (self.settings["delimiter"], self.settings["quote"], "\n", "\r")
        ):
            raise invalid(_("The text for null cannot hold the separator, a quote or a line break."), "null_text")

    def copy(self, rows: str) -> str:
        settings, columns = self.settings, self.columns
        for pattern in self.formulas:
            columns = [replace(each, name=re.sub(pattern, r"\1'\2", each.name)) for each in columns]
        quote = literal(settings["quote"])
        options = (
            f"FORMAT csv, HEADER {settings['header']}, DELIMITER {literal(settings['delimiter'])}, QUOTE {quote}, "
            f"ESCAPE {quote}, NEW_LINE {literal(settings['line_end'])}, NULLSTR {literal(settings['null_text'])}, "
            f"{duck.batch_options(len(columns))}"
        ) + ", FORCE_QUOTE *" * settings["quote_all"]
        select = f"SELECT {named([self._spelled(each) for each in columns], columns)} FROM {rows}"
        if self.encoding == "utf-8":
            return copy_statement(select, self.staged, f"{options}, COMPRESSION '{self.compression}'")
        self._utf8 = self.context.scratch_file(".csv")
        return copy_statement(select, self._utf8, options)

    def _spelled(self, column: Column) -> str:
        text, kind = as_text(column.id, column.type), column.type.kind
        if kind in ("decimal", "float") and self.settings["decimal_mark"] == ",":
            return f"replace({text}, '.', ',')"
        if self.for_excel and kind == "datetime":  # Excel takes the T for text
            return f"CAST({column.id} AS VARCHAR)"
        for pattern in self.formulas if kind in ("text", "json") else ():
            text = rf"regexp_replace({text}, {literal(pattern)}, '\1''\2', 'g')"
        return text

    def finish(self, count: int) -> None:
        if self.encoding == "utf-8":
            return
        opener = gzip.open if self.compression == "gzip" else open
        with (
            self._utf8.open(encoding="utf-8", newline="") as source,
            opener(self.staged, "wt", encoding=self.encoding, newline="") as target,
        ):
            line = 1
            for chunk in iter(partial(source.read, 1 << 20), ""):
                try:
                    target.write(chunk)
                except UnicodeEncodeError as error:
                    message = _(
                        "Line %(line)s holds “%(character)s”, which the encoding %(encoding)s does not have.",
                        line=line + chunk.count("\n", 0, error.start),
                        character=chunk[error.start],
                        encoding=self.settings["encoding"],
                    )
                    raise RunFailed(message) from None
                line += chunk.count("\n")


ENTRY = Target(
    label=_("CSV file"),
    help=_("Text with separated cells: UTF-8 with commas and a header, unless set otherwise."),
    suffix=".csv",
    settings=schema.record(
        {
            **schema.file_settings(gettext_noop("It is replaced when the run succeeds.")),
            "preset": schema.choice(
                gettext_noop("Made for"),
                gettext_noop("For Excel, text that would start a formula gets an apostrophe in front."),
                {
                    "plain": gettext_noop("Programs (every value unchanged)"),
                    "excel": gettext_noop("Excel with decimal points"),
                    "excel_semicolon": gettext_noop("Excel with decimal commas"),
                },
                default="plain",
            ),
            "delimiter": schema.delimiter(gettext_noop("By default a comma."), x_advanced=True),
            "decimal_mark": schema.choice(
                gettext_noop("Decimal mark"),
                gettext_noop("By default a point."),
                {".": gettext_noop("Point"), ",": gettext_noop("Comma")},
                x_advanced=True,
            ),
            "encoding": text_files.ENCODING | {"description": gettext_noop("By default utf-8."), "x-advanced": True},
            "line_end": schema.choice(
                gettext_noop("Line ends"),
                gettext_noop("By default LF."),
                {"\n": gettext_noop("LF (Linux, macOS)"), "\r\n": gettext_noop("CRLF (Windows)")},
                x_advanced=True,
            ),
            "quote": schema.choice(
                gettext_noop("Quotes"),
                gettext_noop("What encloses a cell that holds the separator."),
                {'"': gettext_noop("Double quotes"), "'": gettext_noop("Single quotes")},
                default='"',
                x_advanced=True,
            ),
            "quote_all": schema.field(
                "boolean",
                gettext_noop("Quote every cell"),
                gettext_noop("Otherwise only those that need it."),
                default=False,
                x_advanced=True,
            ),
            "null_text": schema.field(
                "string",
                gettext_noop("Text for null"),
                gettext_noop("By default nothing. Empty text is always written as two quotes."),
                default="",
                x_advanced=True,
            ),
            "header": schema.field(
                "boolean",
                gettext_noop("Write a header"),
                gettext_noop("The columns' names as the first line."),
                default=True,
                x_advanced=True,
            ),
        },
        required=["path"],
    ),
    writer=CsvWriter,
)
