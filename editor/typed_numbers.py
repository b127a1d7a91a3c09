"""Numbers as people type them. What is stored always has a decimal point, whatever the language."""

import re
from decimal import Decimal

from django.utils.formats import get_format

from transformers.editing.conditions import ambiguous

_GROUPED_WITH_COMMA = re.compile(r"-?[1-9][0-9]{0,2}([. \u00a0\u202f][0-9]{3})*,[0-9]+")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,37})([.,][0-9]+)?")


def _writes_commas() -> bool:
    return bool(get_format("DECIMAL_SEPARATOR") == ",")


def with_point(text: str) -> str:
    """1.234,5 and 1,234 with a decimal point, for a reader whose language has the comma. Other text stays."""
    if _writes_commas() and _GROUPED_WITH_COMMA.fullmatch(text.strip()):
        return re.sub(r"[.\s]", "", text).replace(",", ".")
    return text


def may_be_thousands(text: str) -> bool:
    """Whether its one mark could group digits in the reader's language, as in the English 1,234."""
    return bool(re.fullmatch(rf"[-+]?[1-9][0-9]{{0,2}}[{'.' if _writes_commas() else ','}][0-9]{{3}}", text.strip()))


def unambiguous(text: str) -> str:
    """For a number that is typed afresh. Raises `Invalid` where it can be read in two ways."""
    if may_be_thousands(text):
        raise ambiguous(text, text.translate(str.maketrans(".,", ",.")))
    return with_point(text)


def typed_number(text: str, *, whole: bool = False) -> int | Decimal | str:
    """The number that was typed, or else the text itself.

    Forms show a stored 1.234 so in every language, so the point is a decimal one, except where a `whole` number is due.
    """
    plain = with_point(text).strip()
    if not _NUMBER.fullmatch(plain) or (may_be_thousands(text) and (whole or "," in text)):
        return text
    return int(plain) if plain.lstrip("-").isdecimal() else Decimal(plain.replace(",", "."))
