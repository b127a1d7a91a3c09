"""How a language and country spell numbers and dates, according to Unicode's locale data."""

import re

from babel import Locale, UnknownLocaleError

from ..messages import _, shortened
from ..problems import invalid
from ..reading.spellings import NUMBER_FORMATS
from ..sql import literal, literals

_ENGLISH = Locale("en")


def find(name: str) -> Locale:
    try:
        return Locale.parse(name.replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        raise invalid(_("“%(name)s” is not a locale such as de-DE or en-GB.", name=shortened(name))) from None


def number_format(locale: Locale) -> str:
    symbols = locale.number_symbols["latn"]
    for format, (mark, between) in NUMBER_FORMATS.items():
        if symbols["decimal"] == mark and symbols["group"] in between:
            return format
    raise invalid(_("The numbers of this locale cannot be read. Give a format instead."))


def date_format(locale: Locale) -> str:
    """The usual date in digits, with the whole year."""
    pattern = locale.date_formats["short"].pattern
    for letter, letters in (("y", "yyyy"), ("M", "MM"), ("d", "dd")):
        pattern = re.sub(f"{letter}+", letters, pattern)
    return str(pattern)


def with_english_month(text: str, locale: Locale, *, whole: bool) -> str:
    """SQL that swaps the month's name for the English one, whole or short. `text` should be an id."""
    english = _ENGLISH.months["format"]["wide" if whole else "abbreviated"]
    names = {
        spelled: english[month]
        for use in ("format", "stand-alone")
        for width in ("abbreviated", "wide")
        for month, name in locale.months[use][width].items()
        for spelled in (name.lower(), name.lower().rstrip("."))
    }
    longest_first = "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True))
    pattern = literal(rf"(?i)(?:^|\PL)({longest_first})(?:\PL|$)")
    found = f"regexp_extract({text}, {pattern}, 1)"
    swapped = f"[{literals(names.values())}][list_position([{literals(names)}], lower({found}))]"
    return f"coalesce(replace({text}, {found}, {swapped}), {text})"
