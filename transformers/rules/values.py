"""JSON values as rules see them: with JavaScript's conversions, but with every number's digits kept."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from operator import eq, ge, gt, le, lt, ne
from typing import Any, Self

import msgspec

from .. import limits

Record = dict[str, Any]
BLANKS = " \t\n\r\v\f\u00a0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
_DECIMAL = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,9})?")
_OTHER_BASE = re.compile(r"0(?:[xX][0-9a-fA-F]+|[oO][0-7]+|[bB][01]+)")
_MOST_DIGITS = 300  # so that every integer still fits a float's range


class _Missing:
    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "MISSING"


# An absent field, as opposed to a null one. An operation returns it to fail.
MISSING: Any = _Missing()


def _comparing(compare: Callable[[Any, Any], bool]) -> Any:
    def method(self: "Spelled", other: Any) -> Any:
        if type(other) not in NUMBERS:
            return NotImplemented
        own = float(self)
        near = float(other) if type(other) is not int or abs(other) < 1e308 else other
        return compare(own, near) if own != near else compare(exact(self), exact(other))

    return method


class Spelled(float):
    """A number that is written as it was read. Where floats cannot tell two apart, their digits do."""

    __slots__ = ("spelling",)
    spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number

    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(_comparing, (eq, ne, lt, le, gt, ge))
    __hash__ = float.__hash__

    @property
    def fits_float(self) -> bool:
        if not self:  # its exponent may be too small even for a Decimal
            return not re.match("[^eE]*[1-9]", self.spelling)
        return math.isfinite(self) and Decimal(repr(float(self))) == Decimal(self.spelling)


NUMBERS = frozenset({int, float, Spelled})


def exact(number: int | float) -> Decimal:
    """With the digits that it is written with."""
    try:
        return Decimal(
            number.spelling if type(number) is Spelled else repr(number) if type(number) is float else number
        )
    except ArithmeticError:  # an exponent of more than 18 digits
        return Decimal(float(number))


def is_wide(number: int | float) -> bool:
    """Whether a float would lose some of its digits."""
    return abs(number) > 2**53 if type(number) is int else type(number) is Spelled and not number.fits_float


def _raw(value: Any) -> Any:
    if type(value) is Spelled:
        return msgspec.Raw(value.spelling)
    if value is MISSING:
        return None
    raise TypeError(f"{type(value).__name__} is not a JSON value")


_decode = msgspec.json.Decoder(float_hook=Spelled).decode
_encoder = msgspec.json.Encoder(enc_hook=_raw, decimal_format="number")
dump_lines = _encoder.encode_lines


def loads(text: str | bytes) -> Any:
    """Raises ValueError."""
    try:
        return _decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None


def dumps(value: Any) -> str:
    return _encoder.encode(value).decode()


def bounded(value: Any) -> Any:
    """Raises OverflowError for a value larger than a record may be, since a chain of rules can double it each time."""
    size = len(value) if type(value) is str else len(_encoder.encode(value)) if isinstance(value, dict | list) else 0
    if size > limits.JSON_RECORD_BYTES:
        raise OverflowError
    return value


def is_number(value: Any) -> bool:
    return type(value) in NUMBERS


def is_absent(value: Any) -> bool:
    return value is None or value is MISSING


def truthy(value: Any) -> bool:
    return isinstance(value, list | dict) or (bool(value) and value == value)


def same(first: Any, second: Any) -> bool:
    """JavaScript's `===`."""
    if isinstance(first, list | dict):
        return first is second
    return bool(first == second) and (type(first) is bool) == (type(second) is bool)


def as_list(value: Any) -> list[Any]:
    return value if type(value) is list else [value]


def to_text(value: Any) -> str:
    """JavaScript's `String()`."""
    if type(value) is str:
        return value
    if type(value) is list:
        return ",".join("" if is_absent(item) else to_text(item) for item in value)
    if type(value) is dict:
        return "[object Object]"
    if isinstance(value, float):
        return _fraction_text(value)
    return "undefined" if value is MISSING else dumps(value)


def to_json_text(value: Any) -> str:
    """As `to_text`, but objects and lists as JSON."""
    return dumps(value) if isinstance(value, dict | list) else to_text(value)


def _fraction_text(number: float) -> str:
    if isinstance(number, Spelled) and not number.fits_float:
        return number.spelling
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
    exact = Decimal(repr(float(number))).normalize()
    return "0" if not number else f"{exact:f}" if 1e-6 <= abs(number) < 1e21 else f"{exact:e}"


def to_number(value: Any) -> int | float:
    """JavaScript's `Number()`, which gives NaN where there is no number."""
    if type(value) is str:
        return int(value) if value.isdigit() and value.isascii() and len(value) < _MOST_DIGITS else _read_number(value)
    if type(value) in NUMBERS:
        return value  # type: ignore[no-any-return]
    if type(value) is list:
        return _read_number(to_text(value))
    return int(bool(value)) if value is None or type(value) is bool else math.nan


def _read_number(text: str) -> int | float:
    text = text.strip(BLANKS)
    if not text:
        return 0
    if len(text) < _MOST_DIGITS and _OTHER_BASE.fullmatch(text):
        return int(text, 0)
    if not _DECIMAL.fullmatch(text):
        return float(text) if text in ("Infinity", "+Infinity", "-Infinity") else math.nan
    if len(text) < _MOST_DIGITS and text.lstrip("+-").isdigit():
        return int(text)
    number = Spelled(str(Decimal(text)))
    return plain(float(number)) if number.fits_float else number


def is_finite(number: int | float) -> bool:
    return type(number) is int or math.isfinite(number)


def plain(number: int | float) -> int | float:
    """A whole float as an integer, so that it is written without a point."""
    return int(number) if type(number) is float and number.is_integer() and abs(number) <= 2**53 else number


def utf16(text: str) -> bytes:
    """What JavaScript sorts and measures."""
    return text.encode("utf-16-be", "surrogatepass")
