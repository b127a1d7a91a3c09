"""SQL for made-up values. Each follows from the seed, the column's name and the row's number alone.

So a preview shows the rows that a run makes, and neither the size, other columns nor threads change a value.
"""

import re
import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import reduce
from random import Random

from ..document import Settings, to_json
from ..messages import _, gettext_noop, shortened
from ..problems import invalid
from ..sql import literal, literals
from ..types import BOOLEAN, DATE, FLOAT, INSTANT, INTEGER, JSON, TEXT, Type, decimal
from . import vocabulary

ROW = "range"  # counts from 0
_LARGEST = 2**63 - 1
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_PLACEHOLDERS = {
    "#": string.digits,
    "?": string.ascii_uppercase,
    "*": string.ascii_letters + string.digits,
    "%": "0123456789abcdef",
    "^": "0123456789ABCDEF",
}
Made = tuple[str, Type]


class Dice:
    """Each method gives SQL for a new, independent throw."""

    def __init__(self, seed: str, size: int) -> None:
        self._random, self.size = Random(seed), size

    def bits(self) -> str:
        return f"hash(xor(CAST({self._random.getrandbits(64)} AS UBIGINT), hash({ROW})))"

    def between(self, low: int, high: int) -> str:
        if high - low < 2**48:
            return f"(CAST({self.bits()} % {high - low + 1} AS BIGINT) + CAST({low} AS BIGINT))"
        # With only 64 bits, the start of so wide a range would be favoured.
        wide = f"(CAST({self.bits()} >> 2 AS HUGEINT) * {2**64} + {self.bits()})"
        return f"CAST({wide} % {high - low + 1} + {low} AS BIGINT)"

    def one_of(self, texts: Sequence[str]) -> str:
        return f"[{literals(texts)}][{self.between(1, len(texts))}]"


def _required(settings: Settings, name: str) -> object:
    if name not in settings:
        raise invalid(_("This is required."), name)
    return settings[name]


def _units(settings: Settings, name: str, default: int, places: int = 0) -> int:
    """A bound, counted in its last decimal place."""
    if isinstance(given := settings.get(name, default), str):
        raise invalid(_("This must be a number."), name)
    number = Decimal(str(given))
    if number and not -19 < number.adjusted() < 19:
        raise invalid(_("This number has too many digits."), name)
    top, bottom = number.as_integer_ratio()
    units, rest = divmod(top * 10**places, bottom)
    if rest:
        raise invalid(_("Too many decimal places: the most is %(places)s.", places=places), name)
    if abs(units) > _LARGEST:
        raise invalid(_("This number has too many digits."), name)
    return int(units)


def _ordered(low: int, high: int) -> tuple[int, int]:
    if low > high:
        raise invalid(_("The range ends before it starts."), "max")
    return low, high


def _number(dice: Dice, settings: Settings, places: int = 0) -> str:
    return dice.between(*_ordered(_units(settings, "min", 0, places), _units(settings, "max", 1000, places)))


def _scaled(units: str, places: int) -> str:
    return f"CAST(CAST({units} AS DECIMAL(19,0)) * {Decimal(1).scaleb(-places):f} AS {decimal(places).sql})"


def _sequence(dice: Dice, settings: Settings) -> Made:
    if (first := _units(settings, "min", 1)) + dice.size - 1 > _LARGEST:
        raise invalid(_("This number has too many digits."), "min")
    return f"({ROW} + CAST({first} AS BIGINT))", INTEGER


def _decimal(dice: Dice, settings: Settings) -> Made:
    places = int(settings.get("places", 2))
    return _scaled(_number(dice, settings, places), places), decimal(places)


def _float(dice: Dice, settings: Settings) -> Made:
    return f"(CAST({_number(dice, {'max': 1} | settings, 9)} AS DOUBLE) / 1e9)", FLOAT


def _moments(dice: Dice, settings: Settings, unit: timedelta) -> str:
    def bound(name: str, default: str) -> timedelta:
        text = str(settings.get(name, default))
        try:
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC) - _EPOCH
        except (ValueError, OverflowError):
            message = _("“%(value)s” is not a date such as 2024-01-31 or 2024-01-31T13:45:00Z.", value=shortened(text))
            raise invalid(message, name) from None

    first, last = bound("min", "2020-01-01"), bound("max", "2030-01-01")
    return dice.between(*_ordered(-(-first // unit), last // unit))


def _date(dice: Dice, settings: Settings) -> Made:
    return f"(DATE '1970-01-01' + CAST({_moments(dice, settings, timedelta(days=1))} AS INTEGER))", DATE


def _instant(dice: Dice, settings: Settings) -> Made:
    return f"make_timestamp({_moments(dice, settings, timedelta(milliseconds=1))} * 1000)", INSTANT


def _choice(dice: Dice, settings: Settings) -> Made:
    _required(settings, "values")
    values = settings["values"]
    kinds = {type(each) for each in values if each is not None}
    numbers = [Decimal(str(each)) for each in values if type(each) in (int, Decimal, float)]
    places = max((-int(each.as_tuple().exponent) for each in numbers), default=0)
    if kinds <= {str}:
        kind = TEXT
    elif kinds == {bool}:
        kind = BOOLEAN
    elif kinds <= {int, Decimal, float} and places <= 18 and all(abs(each) <= _LARGEST for each in numbers):
        kind = INTEGER if kinds == {int} else decimal(max(places, 0))
    else:
        kind = JSON
    items = ("NULL" if each is None else literal(each if kind == TEXT else to_json(each)) for each in values)
    return f"CAST([{', '.join(items)}] AS {kind.sql}[])[{dice.between(1, len(values))}]", kind


def _from_pattern(dice: Dice, pattern: str) -> str:
    pieces = [
        f"substr('{characters}', {dice.between(1, len(characters))}, 1)"
        if (characters := _PLACEHOLDERS.get(piece))
        else literal(piece[-1])
        for piece in re.findall(r"\\.|.", pattern, re.DOTALL)
    ]
    return f"concat({', '.join(pieces)})"


def literal_pattern(text: str) -> str:
    """The pattern that gives exactly this text."""
    return reduce(lambda done, mark: done.replace(mark, "\\" + mark), ["\\", *_PLACEHOLDERS], text)


def _uuid(dice: Dice) -> str:
    parts = [dice.between(0, 2**32 - 1), dice.between(0, 0xFFFF), dice.between(0x4000, 0x4FFF)]
    parts += [dice.between(0x8000, 0xBFFF), dice.between(0, 2**48 - 1)]
    return f"printf('%08x-%04x-%04x-%04x-%012x', {', '.join(parts)})"


def _joined(separator: str, *parts: str) -> str:
    return f"concat_ws('{separator}', {', '.join(parts)})"


def _name(dice: Dice, separator: str = " ") -> str:
    return _joined(separator, dice.one_of(vocabulary.FIRST_NAMES), dice.one_of(vocabulary.LAST_NAMES))


def _email(dice: Dice) -> str:
    return f"concat(lower({_name(dice, '.')}), {dice.between(1, 999)}, '@', {dice.one_of(vocabulary.DOMAINS)})"


def _url(dice: Dice) -> str:
    host, page = dice.one_of(vocabulary.WORDS), dice.one_of(vocabulary.WORDS)
    return f"concat('https://', {host}, '.', {dice.one_of(vocabulary.DOMAINS)}, '/', {page})"


def _location(dice: Dice) -> str:
    return _joined(", ", *(_scaled(dice.between(-degrees * 10**5, degrees * 10**5), 5) for degrees in (90, 180)))


@dataclass(frozen=True)
class Generator:
    label: str
    make: Callable[[Dice, Settings], Made]
    takes: Sequence[str] = ()


def _text(label: str, make: Callable[[Dice], str]) -> Generator:
    return Generator(label, lambda dice, settings: (make(dice), TEXT))


def _listed(label: str, texts: Sequence[str]) -> Generator:
    return _text(label, lambda dice: dice.one_of(texts))


GENERATORS = {
    "sequence": Generator(gettext_noop("Running number"), _sequence, ["min"]),
    "integer": Generator(gettext_noop("Integer"), lambda dice, given: (_number(dice, given), INTEGER), ["min", "max"]),
    "decimal": Generator(gettext_noop("Decimal"), _decimal, ["min", "max", "places"]),
    "float": Generator(gettext_noop("Float"), _float, ["min", "max"]),
    "boolean": Generator(gettext_noop("True or false"), lambda dice, given: (f"({dice.between(0, 1)} = 1)", BOOLEAN)),
    "date": Generator(gettext_noop("Date"), _date, ["min", "max"]),
    "instant": Generator(gettext_noop("Instant"), _instant, ["min", "max"]),
    "choice": Generator(gettext_noop("One of some values"), _choice, ["values"]),
    "pattern": Generator(
        gettext_noop("Text from a pattern"),
        lambda dice, given: (_from_pattern(dice, str(_required(given, "pattern"))), TEXT),
        ["pattern"],
    ),
    "uuid": _text(gettext_noop("UUID"), _uuid),
    "name": _text(gettext_noop("Full name"), _name),
    "first_name": _listed(gettext_noop("First name"), vocabulary.FIRST_NAMES),
    "last_name": _listed(gettext_noop("Last name"), vocabulary.LAST_NAMES),
    "email": _text(gettext_noop("Email address"), _email),
    "city": _listed(gettext_noop("City"), vocabulary.CITIES),
    "country_code": _listed(gettext_noop("Country code"), vocabulary.COUNTRY_CODES),
    "location": _text(gettext_noop("Latitude and longitude"), _location),
    "word": _listed(gettext_noop("Word"), vocabulary.WORDS),
    "sentence": _text(
        gettext_noop("Several words"), lambda dice: _joined(" ", *(dice.one_of(vocabulary.WORDS) for _each in range(6)))
    ),
    "url": _text(gettext_noop("URL"), _url),
    "ipv4": _text(
        gettext_noop("IPv4 address"), lambda dice: _joined(".", *(dice.between(1, 254) for _each in range(4)))
    ),
    "ipv6": _text(
        gettext_noop("IPv6 address"),
        lambda dice: _joined(":", *(f"printf('%04x', {dice.between(0, 0xFFFF)})" for _each in range(8))),
    ),
    "user_agent": _listed(gettext_noop("Browser's user agent"), vocabulary.USER_AGENTS),
}
