"""Opening a workbook, and choosing its sheet."""

import itertools
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import python_calamine as calamine

from .. import limits
from ..messages import Message, _, shortened, with_suggestion
from ..problems import invalid

_JUDGED_ROWS = 50
_ENCRYPTED = _("The workbook is encrypted. Save a copy without a password.")


class Loaded(NamedTuple):
    origin: str  # the name of the user's file
    choices: list[str]  # the names of all the workbook's sheets
    sheet: calamine.CalamineSheet


def load(path: Path, wanted: str | None) -> Loaded:
    with opened(path) as workbook:
        return Loaded(path.name, sheet_names(workbook), choose_sheet(workbook, wanted))


@contextmanager
def opened(path: Path) -> Iterator[calamine.CalamineWorkbook]:
    """The workbook, whatever its file is called. Errors in reading its sheets are put into words too."""
    try:
        _check_size(path)
        with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as workbook:
            yield workbook
    except calamine.PasswordError:
        raise invalid(_ENCRYPTED, "path") from None
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise invalid(_why_unreadable(path, error), "path") from None
    except BaseException as error:
        # A panic in the library's Rust code arrives as a BaseException whose class cannot be imported.
        if type(error).__name__ != "PanicException":
            raise
        raise invalid(_why_unreadable(path, error), "path") from None


def _why_unreadable(path: Path, error: BaseException) -> Message:
    if "Cell limit" in str(error):
        return _("The sheet spans too many cells. Look for a stray cell far below or to the right of the table.")
    with path.open("rb") as file:
        start = file.read(1 << 16)
    # Reading from a file object, the library tries each format and reports only that none fitted.
    if "EncryptionInfo".encode("utf-16-le") in start:
        return _ENCRYPTED
    if not start.startswith((b"PK", b"\xd0\xcf\x11\xe0")):
        return _("This is not a workbook (xlsx, xlsm, xlsb, xls or ods). If it is text, choose the CSV source.")
    return _("The workbook is damaged or incomplete: %(cause)s", cause=shortened(str(error)))


def _check_size(path: Path) -> None:
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(part.file_size for part in archive.infolist())
    if size > limits.WORKBOOK_BYTES:
        raise invalid(_("The workbook unpacks to more than %(limit)s GB.", limit=limits.WORKBOOK_BYTES >> 30), "path")


def sheet_names(workbook: calamine.CalamineWorkbook) -> list[str]:
    """Those with cells, the visible ones first."""
    sheets = [each for each in workbook.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
    return [each.name for each in sorted(sheets, key=lambda each: each.visible != calamine.SheetVisibleEnum.Visible)]


def choose_sheet(workbook: calamine.CalamineWorkbook, wanted: str | None) -> calamine.CalamineSheet:
    """The sheet of that name, or else the first that holds a table."""
    names = sheet_names(workbook)
    if wanted is not None:
        names = [name for name in names if name == wanted] or [n for n in names if n.casefold() == wanted.casefold()]
        if not names:
            missing = _("There is no sheet “%(name)s”.", name=wanted)
            raise invalid(with_suggestion(missing, wanted, sheet_names(workbook)), "sheet")
    hidden = {each.name for each in workbook.sheets_metadata if each.visible != calamine.SheetVisibleEnum.Visible}
    best, most = None, 0
    for name in names:
        if best and name in hidden:
            break
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        counts = _filled_per_row(sheet)
        if _holds_table(sheet, counts):
            return sheet
        if sum(counts) > most:
            best, most = sheet, sum(counts)
    if best is None:
        raise invalid(_("The sheet is empty: it has not even a header."), "path" if wanted is None else "sheet")
    return best


def _filled_per_row(sheet: calamine.CalamineSheet) -> list[int]:
    counts = (len(row) - row.count("") for row in sheet.iter_rows(preserve_errors=True))
    return list(itertools.islice(filter(None, counts), _JUDGED_ROWS))


def _holds_table(sheet: calamine.CalamineSheet, counts: list[int]) -> bool:
    """Covers and lists of contents are short, and have one column or else a title and much empty space."""
    if len(counts) == _JUDGED_ROWS:
        return True
    return len(counts) > 1 and max(counts) > 1 and (counts[0] > 1 or 2 * sum(counts) > sheet.height * sheet.width)
