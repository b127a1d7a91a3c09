"""Numbers as accounts and shops print them: `$1,234.56`, `1.234,56 €`, `15%`, `(12.00)`, `12,00-`.

Reading them drops a sign or a unit, so it is only ever done on request.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..sql import literal
from ..types import Type
from .spellings import NUMBER_FORMATS, Spelling, number

_GAP = "[ \u00a0\u202f]?"
_UNIT = r"(?:[A-Z]{0,2}[$€£¥₹₽₩₺₪]|%|USD|EUR|GBP|CHF|JPY|CAD|AUD|CNY|INR|SEK|NOK|DKK|PLN|CZK|kr|zł|Kč|円)"
_AFFIXED = re.compile(rf"(\()?([-−+]?)(?:({_UNIT}){_GAP})?([-−]?)[\d.,].*?(?:{_GAP}({_UNIT}))?(\))?(-?)")


def named(kind: str, format: str) -> Spelling | None:
    """For a number format with a unit, brackets or a minus sign around it. Values need not have the unit."""
    bare = re.search(r"1.?234[.,]56", format)
    parts = _AFFIXED.fullmatch(format)
    if not (Type(kind).is_number and parts and bare and bare[0] in NUMBER_FORMATS and bare[0] != format):
        return None
    unit = parts[3] or parts[5] or ""
    plain = number(kind, bare[0], asked=True)
    digits = f"(?:{plain.pattern.replace('[-+]?', '', 1)})"
    before, after = (f"(?:{each})?" * bool(unit) for each in (re.escape(unit) + _GAP, _GAP + re.escape(unit)))
    amount = f"{before}{digits}{after}"
    pattern = rf"[-−+]?{amount}|{before}[-−]{digits}|{amount}-|{digits}-{after}|\({amount}\)|{before}\({digits}\)"

    def convert(text: str, type: Type) -> str:
        negative = f"regexp_matches({text}, '^[^0-9]*[-−(]|-[^0-9]*$')"
        unsigned = f"regexp_replace(replace({text}, {literal(unit)}, ''), '^[^0-9.,]+|[^0-9]+$', '', 'g')"
        return plain.convert(f"(CASE WHEN {negative} THEN '-' ELSE '' END || {unsigned})", type)

    return replace(plain, format=format, pattern=pattern, convert=convert, weak="")


def formats(values: Iterable[str]) -> Iterator[str]:
    """Those that might read the values, going by the first with a unit or else the first with an unusual sign."""
    found = [parts for value in values if len(value) < 60 and (parts := _AFFIXED.fullmatch(value))]
    if parts := next((each for each in found if each[3] or each[5]), None):
        around = f"{parts[3]}{{}}" if parts[3] else "{}%" if parts[5] == "%" else f"{{}} {parts[5]}"
    elif parts := next((each for each in found if each[1] or each[7] or each[2] == "−"), None):
        around = "({})" if parts[1] else "{}-" if parts[7] else "−{}"
    else:
        return
    yield from map(around.format, NUMBER_FORMATS)
