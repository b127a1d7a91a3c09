"""Operations that normalise a value, test it, and keep the normalised value."""

import re
from collections.abc import Callable
from typing import Any

from ...types import BOOLEAN, FLOAT, TEXT, Type
from .. import addresses, geo
from ..paths import Path
from ..values import BLANKS, MISSING, Record, is_absent, is_finite, is_number, to_json_text, to_number, to_text, utf16
from . import Function, Operation, Options, check, over_items

# Found in any text that holds local@domain.tld. Only the characters next to the @ need looking at.
_EMAIL = re.compile(r"""(?<=[\w!#$%&'*+/=?^`{|}~"-])@[a-z0-9](?:[a-z0-9-]*[a-z0-9])?\.[a-z0-9]""", re.A | re.I).search
_URI = re.compile(r"[a-z][a-z0-9+.-]*:(?:[\w:/?#\[\]@!$&'()*+,;=.~-]|%[0-9a-f]{2})*+", re.A | re.I).fullmatch
_UUID = re.compile(
    "[0-9a-f]{8}-[0-9a-f]{4}-[1-8][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}|0{8}(-0{4}){3}-0{12}|f{8}(-f{4}){3}-f{12}",
    re.I,
)
_COORDINATES = re.compile(r"\s*[-+]?[0-9]+(\.[0-9]+)?\s*,\s*[-+]?[0-9]+(\.[0-9]+)?\s*").fullmatch
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
is_uuid = _UUID.fullmatch

Steps = tuple[Function, Callable[[Any], object]]  # to normalise, and to test


def _validation(make: Callable[[Options], Steps], gives: Type | Callable[[Type], Type]) -> Operation:
    def build(options: Options) -> Function:
        (normalised, passes), inverted = make(options), options.inverted
        return over_items(
            lambda value: (
                made if (made := normalised(value)) is not MISSING and (not passes(made)) == inverted else MISSING
            )
        )

    return Operation(build, gives=gives)


def number_of(value: Any) -> Any:
    return number if (type(value) is str or is_number(value)) and is_finite(number := to_number(value)) else MISSING


def number_type(source: Type) -> Type:
    return source if source.is_number else FLOAT


def _number(options: Options) -> Function:
    if options.inverted:  # what is no number cannot be normalised, so nothing is left to keep
        return lambda value: MISSING
    others = over_items(number_of)
    return lambda value: (
        int(value) if type(value) is str and value.isdigit() and value.isascii() and len(value) < 19 else others(value)
    )


def _boolean(value: Any) -> Any:
    return MISSING if isinstance(value, dict | list) else _BOOLEANS.get(to_text(value), MISSING)


def _string(options: Options) -> Steps:
    length = options.number("length", None)
    return to_json_text, lambda text: not length or len(utf16(text)) == 2 * length


def _cased(options: Options, dropped: str = "") -> Function:
    upper = options.choice("case", ("lowercase", "uppercase"), "lowercase") == "uppercase"
    return lambda value: (
        (value.upper() if upper else value.lower()).replace(dropped, "") if type(value) is str else MISSING
    )


def _mac_address(options: Options) -> Steps:
    if options.get("preserve_colons"):
        return _cased(options), re.compile(r"[0-9a-f]{2}([-: ])([0-9a-f]{2}\1){4}[0-9a-f]{2}", re.I).fullmatch
    return _cased(options, ":"), re.compile("[0-9a-f]{12}", re.I).fullmatch


def phone_number(value: Any, *, valid: bool = True) -> Any:
    """Its E.164 digits."""
    import phonenumbers

    try:
        number = phonenumbers.parse("+" + to_text(value).strip().lstrip("+"))
    except phonenumbers.NumberParseException:
        return MISSING
    if valid and not phonenumbers.is_valid_number(number):
        return MISSING
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)[1:]


def _is_location(value: Any) -> object:
    return geo.point(value) if type(value) is dict else type(value) is str and _COORDINATES(value)


def _location(options: Options) -> Function:
    """A path that ends in a coordinate stands for its parent."""
    source, target = Path(options["source"]), Path.target(options["target"])
    tested = Path(re.sub(r"\.(lat|latitude|lon|longitude)$", "", source.text))
    keep = check(lambda options: _is_location).build(options)

    def validate(record: Record) -> Record:
        value = tested.get(record)
        if is_absent(value) or (kept := keep(value)) is MISSING:
            tested.delete(record)
        elif (made := kept if tested.text == source.text else source.get(record)) is not MISSING:
            target.set(record, made)
        return record

    return validate


def _trimmed(value: Any) -> Any:
    return value.strip(BLANKS) if type(value) is str else MISSING


OPERATIONS = {
    "number": Operation(_number, gives=number_type),
    "boolean": _validation(lambda options: (_boolean, lambda value: True), BOOLEAN),
    "string": _validation(_string, TEXT),
    "email": check(lambda options: lambda value: type(value) is str and _EMAIL(value)),
    "url": _validation(lambda options: (_trimmed, _URI), TEXT),
    "ip": check(lambda options: addresses.is_address),
    "macaddress": _validation(_mac_address, TEXT),
    "uuid": _validation(lambda options: (_cased(options), is_uuid), TEXT),
    "isdn": _validation(lambda options: (phone_number, bool), TEXT),
    "geolocation": Operation(_location, on_record=True),
}
