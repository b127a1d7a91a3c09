"""The checks that ts-transforms takes from data-mate. They convert nothing."""

import ipaddress
import math
import re
from collections.abc import Callable, Iterable
from typing import Any

from .. import addresses, geo
from ..values import BLANKS, MISSING, as_list, exact, is_finite, is_number, same, to_text, utf16
from . import Options, check
from .structure import parsed
from .text_checks import CHECKS, Passes, on_text
from .validations import is_uuid, phone_number

Make = Callable[[Options], Callable[[Any], object]]

_MAC_DELIMITERS = {"colon": ":", "dash": "-", "space": " ", "none": "", "dot": None}


def _plain(passes: Callable[[Any], object]) -> Make:
    return lambda options: passes


def _library(name: str, **settings: Any) -> Make:
    def make(options: Options) -> Passes:
        import validators

        return lambda text: getattr(validators, name)(text, **settings) is True

    return on_text(make)


def _empty(options: Options) -> Callable[[Any], object]:
    blanks = BLANKS if options.get("ignoreWhitespace") else ""
    return lambda value: not value.strip(blanks) if type(value) is str else value in ([], {}, None)


def _contains(options: Options) -> Passes:
    part = options.text("value")
    return lambda text: part in text


def _in_number_range(options: Options) -> Callable[[Any], object]:
    least, most = options.number("min", -math.inf), options.number("max", math.inf)
    edges = (least, most) if options.get("inclusive") else ()
    return lambda value: is_number(value) and (least < value < most or value in edges)


def _length(options: Options) -> Passes:
    size = options.number("size", None)
    least, most = (size, size) if size is not None else (options.number("min", 0), options.number("max", math.inf))
    return lambda text: least <= len(utf16(text)) // 2 <= most


def _in_ip_range(options: Options) -> Callable[[Any], object]:
    block, least, most = (addresses.span(options.checked(key, addresses.span, None)) for key in ("cidr", "min", "max"))
    least, most = block or least, block or most

    def passes(value: Any) -> bool:
        found = addresses.span(value)
        if found is None or "/" in value:
            return False
        above = least is None or (least[0] == found[0] and least[1] <= found[1])
        return above and (most is None or (most[0] == found[0] and found[1] <= most[2]))

    return passes


def _routable(wanted: bool) -> Make:
    def passes(value: Any) -> bool:
        if not addresses.is_address(value):
            return False
        address = ipaddress.ip_address(value.partition("%")[0])
        address = getattr(address, "ipv4_mapped", None) or address
        return (address.is_global and not address.is_multicast) == wanted

    return _plain(passes)


def _mac_address(options: Options) -> Passes:
    known = [*_MAC_DELIMITERS, "any"]
    names = as_list(options.checked("delimiter", lambda value: all(each in known for each in as_list(value)), "any"))
    signs = [sign for name, sign in _MAC_DELIMITERS.items() if name in names or "any" in names]
    forms = [r"\.".join(["[0-9a-f]{4}"] * 3) if sign is None else sign.join(["[0-9a-f]{2}"] * 6) for sign in signs]
    return re.compile("|".join(forms) or "(?!)", re.I).fullmatch


def _shape(*names: str) -> Make:
    return _plain(lambda value: geo.shape_type(value) in names)


def _is_boolean_like(value: Any) -> bool:
    return not isinstance(value, dict | list) and to_text(value).strip().lower() in (
        "true",
        "false",
        "yes",
        "no",
        "1",
        "0",
    )


def _across(combine: Callable[[Iterable[object]], bool]) -> Make:
    def make(options: Options) -> Callable[[Any], object]:
        passes = _CHECKS[options.choice("fn", _CHECKS)](options.nested("options"))
        return lambda value: type(value) is list and combine(map(passes, value))

    return make


_SAME_AS_FOR_TEXT = {
    "isFQDN": "fqdn",
    "isCIDR": "iprange",
    "isAlpha": "alpha",
    "isAlphanumeric": "alphanumeric",
    "isASCII": "ascii",
    "isBase64": "base64",
    "isHash": "hash",
    "isCountryCode": "iso31661alpha2",
    "isISO8601": "iso8601",
    "isRFC3339": "rfc3339",
    "isISSN": "issn",
    "isMIMEType": "mimetype",
}
_CHECKS: dict[str, Make] = {
    **{name: on_text(CHECKS[other]) for name, other in _SAME_AS_FOR_TEXT.items()},
    "isString": _plain(lambda value: type(value) is str),
    "isNumber": _plain(is_number),
    "isInteger": _plain(lambda value: is_number(value) and is_finite(value) and value == int(exact(value))),
    "isBoolean": _plain(lambda value: type(value) is bool),
    "isBooleanLike": _plain(_is_boolean_like),
    "isArray": _plain(lambda value: type(value) is list),
    "isEmpty": _empty,
    "exists": _plain(lambda value: value is not None),
    "guard": _plain(lambda value: value is not None),
    "equals": lambda options: lambda value: same(value, options.get("value")),
    "contains": on_text(_contains),
    "inNumberRange": _in_number_range,
    "isLength": on_text(_length),
    "isEmail": _library("email"),
    "isURL": _library("url", simple_host=True, strict_query=False),
    "isUUID": on_text(lambda options: is_uuid),
    "isIP": _plain(addresses.is_address),
    "isRoutableIP": _routable(True),
    "isNonRoutableIP": _routable(False),
    "inIPRange": _in_ip_range,
    "isMACAddress": on_text(_mac_address),
    "isISDN": _plain(lambda value: phone_number(value) is not MISSING),
    "isPostalCode": lambda options: _on_spelling(CHECKS["postalcode"](options)),
    "isJSON": on_text(lambda options: lambda text: isinstance(parsed(text), dict | list)),
    "isGeoPoint": _plain(geo.point),
    "isGeoJSON": _shape("Point", "Polygon", "MultiPolygon"),
    "isGeoShapePoint": _shape("Point"),
    "isGeoShapePolygon": _shape("Polygon"),
    "isGeoShapeMultiPolygon": _shape("MultiPolygon"),
}


def _on_spelling(passes: Passes) -> Callable[[Any], object]:
    return lambda value: type(value) in (str, int) and passes(str(value))


OPERATIONS = {name: check(make, whole=name == "isArray") for name, make in _CHECKS.items()} | {
    "some": check(_across(any), whole=True),
    "every": check(_across(all), whole=True),
}
