"""DuckDB's and the operating system's common errors, as messages that can be translated."""

import errno
import re

from . import duck
from .messages import Message, _, gettext_noop, shortened

_NO_FILE = gettext_noop("the file does not exist")
_FORBIDDEN = gettext_noop("permission is denied")
_DISK_FULL = gettext_noop("the disk is full")
_BY_NUMBER = {
    errno.ENOENT: _NO_FILE,
    errno.EACCES: _FORBIDDEN,
    errno.ENOSPC: _DISK_FULL,
    errno.EISDIR: gettext_noop("it is a folder"),
}
# A pattern's named groups fill the placeholders.
_BY_TEXT = {
    r"^missing \): (?P<text>.*)": gettext_noop("a closing ) is missing in %(text)s"),
    r"^missing \]: (?P<text>.*)": gettext_noop("a closing ] is missing in %(text)s"),
    r"^unexpected \): (?P<text>.*)": gettext_noop("a ) closes nothing in %(text)s"),
    r"^invalid escape sequence: (?P<text>.*)": gettext_noop("%(text)s is not a known escape"),
    r"^invalid character class(?: range)?: (?P<text>.*)": gettext_noop("%(text)s is not a range of characters"),
    r"^(?:no argument for|bad) repetition operator: (?P<text>.*)": gettext_noop("%(text)s has nothing to repeat"),
    r"^invalid repetition size: (?P<text>.*)": gettext_noop("%(text)s is not an allowed number of repeats"),
    r"^invalid (?:perl operator|named capture group): (?P<text>.*)": gettext_noop("%(text)s does not start a group"),
    r"^trailing \\": gettext_noop("it ends with a backslash"),
    r"^pattern too large": gettext_noop("the pattern is too large"),
    r"Unrecognized format for strftime/strptime: (?P<text>.*)": gettext_noop("%(text)s is not a known code"),
    r"Trailing format character": gettext_noop("it ends with a percent sign"),
    r"No magic bytes found|too small to be a Parquet file": gettext_noop("the file is cut short or of another kind"),
    r"TProtocolException|Invalid footer|[dD]ecompress|GZIP": gettext_noop("the file is damaged"),
    r"(?i)invalid (?:unicode|utf-?8|string encoding)": gettext_noop("the text is not valid UTF-8"),
    r"^Overflow in|out of range": gettext_noop("a value is too large for its type"),
    r"^Could not (?:convert|cast) (?:string|value) (?P<text>.*) to \w": gettext_noop("%(text)s does not fit its type"),
    r"No files found that match|No such file or directory": _NO_FILE,
    r"Permission denied": _FORBIDDEN,
    r"No space left on device": _DISK_FULL,
}


def cause_of(error: Exception) -> Message | str:
    """What is not known here stays in its own English words."""
    if isinstance(error, OSError) and error.strerror:
        return _(_BY_NUMBER[error.errno]) if error.errno in _BY_NUMBER else error.strerror
    line = duck.first_line(error)
    for pattern, template in _BY_TEXT.items():
        if found := re.search(pattern, line):
            return _(template, **{name: shortened(text) for name, text in found.groupdict().items()})
    return line
