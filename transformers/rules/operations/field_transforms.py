"""The conversions that ts-transforms takes from data-mate. One bad item fails a whole list, as does an empty result."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import msgspec

from ...messages import _
from ...problems import invalid
from ...types import BOOLEAN, INTEGER, JSON, TEXT, Type
from .. import dates, geo
from ..patterns import Pattern
from ..values import BLANKS, MISSING, bounded, dumps, is_absent, is_number, to_json_text, to_number, to_text, truthy
from . import Function, Operation, Options, text, unchanged
from .structure import parsed
from .validations import number_of, number_type, phone_number

Make = Callable[[Options], Function]

_DATE_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"} | {
    **{"HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "m": "%M", "ss": "%S", "s": "%S", "SSS": "%f"},
    **{"a": "%p", "EEEE": "%A", "EEE": "%a", "X": "%z", "XX": "%z", "XXX": "%z", "xx": "%z", "xxx": "%z"},
}
_EPOCH_UNITS = {"epoch": 1000, "seconds": 1000, "epoch_millis": 1, "milliseconds": 1}


def _transform(make: Make, gives: Type | Callable[[Type], Type] = TEXT, *, whole: bool = False) -> Operation:
    def build(options: Options) -> Function:
        convert = make(options)

        def apply(value: Any) -> Any:
            if whole or type(value) is not list:
                made = convert(value)
            else:
                made = [convert(item) for item in value if item is not None]
                made = MISSING if any(item is MISSING for item in made) else made
            return MISSING if made in ("", [], {}, None) else bounded(made)

        return apply

    return Operation(build, gives=gives)


def _of_text(make: Callable[[Options], Callable[[str], Any]], gives: Type = TEXT) -> Operation:
    def checked(options: Options) -> Function:
        convert = make(options)
        return lambda value: convert(value) if type(value) is str else MISSING

    return _transform(checked, gives)


def _plain(convert: Callable[[str], Any]) -> Operation:
    return _of_text(lambda options: convert)


def _trim(strip: Callable[[str, str], str], default: str) -> Operation:
    def make(options: Options) -> Function:
        characters = options.text("char", None) or default
        return lambda value: MISSING if isinstance(value, dict | list) else strip(to_text(value), characters)

    return _transform(make)


def _words(value: str) -> list[str]:
    import regex

    word = r"\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{N}+"
    return [each.lower() for each in regex.findall(word, value.replace("'", ""))]


def _pascal_case(value: str) -> str:
    return "".join(map(str.capitalize, _words(value)))


def _camel_case(value: str) -> str:
    return (joined := _pascal_case(value))[:1].lower() + joined[1:]


def _truncate(options: Options) -> Function:
    size = options.checked("size", lambda value: type(value) is int and value > 0)
    return lambda value: value[:size]


def _split(options: Options) -> Function:
    delimiter = options.text("delimiter", "")
    return lambda value: value.split(delimiter) if delimiter else list(value)


def _replace_literal(options: Options) -> Function:
    old, new = options.text("search"), options.text("replace")
    return lambda value: value.replace(old, new, 1)


def _replace_regex(options: Options) -> Function:
    pattern = Pattern(options.text("regex"), "i" if options.get("ignore_case") or options.get("ignoreCase") else "")
    new, everywhere = options.text("replace"), bool(options.get("global"))
    return lambda value: pattern.replace(value, new, everywhere=everywhere)


def _json(options: Options) -> Function:
    return (lambda value: msgspec.json.format(dumps(value))) if options.get("pretty") else dumps


def _number(options: Options) -> Function:
    def convert(value: Any) -> Any:
        if type(value) is bool or (options.get("booleanLike") and value in ("true", "false", "yes", "no")):
            return int(_boolean(value))
        return number_of(value.replace(",", "").strip() or None if type(value) is str else value)

    return convert


def _boolean(value: Any) -> bool:
    return truthy(value) and to_text(value).strip().lower() not in ("false", "no", "0")


def _point(value: Any) -> Any:
    if found := geo.point(value):
        return {"lat": found[1], "lon": found[0]}
    points = [_point(item) for item in value if item is not None] if type(value) is list else [MISSING]
    return MISSING if MISSING in points else points


def _of_instant(spell: Callable[[int], Any], read: Callable[[Any], int | None] = dates.milliseconds) -> Function:
    def convert(value: Any) -> Any:
        try:
            return MISSING if (at := read(value)) is None else spell(at)
        except (ValueError, OverflowError):
            return MISSING

    return convert


def _date_tokens(pattern: str) -> list[str]:
    tokens = [each[0] for each in re.finditer(r"'[^']*'|([A-Za-z])\1*|.", pattern, re.DOTALL)]
    for token in tokens:
        if token.isascii() and token.isalpha() and token not in _DATE_FIELDS:
            raise invalid(_("A date format cannot hold “%(token)s”.", token=token))
    return tokens


def _format_date(options: Options) -> Function:
    from babel.dates import format_datetime

    pattern = options.text("format", "iso_8601")
    if pattern in _EPOCH_UNITS:
        return _of_instant(lambda at: at // _EPOCH_UNITS[pattern])
    if pattern == "iso_8601":
        return _of_instant(dates.iso)
    _date_tokens(pattern)
    return _of_instant(lambda at: format_datetime(dates.moment_at(at), pattern, locale="en_US"))


def _parse_date(options: Options) -> Function:
    pattern = options.text("format", "iso_8601")
    if pattern in _EPOCH_UNITS:
        return _of_instant(dates.iso, lambda value: dates.milliseconds(to_number(value) * _EPOCH_UNITS[pattern]))
    if pattern == "iso_8601":
        return _of_instant(dates.iso)
    fields = "".join(_DATE_FIELDS.get(each) or each.strip("'").replace("%", "%%") for each in _date_tokens(pattern))
    codes = [code for code in re.findall("%.", fields) if code != "%%"]
    if len(set(codes)) < len(codes):
        raise invalid(_("To read a date, a format can hold each part only once."))

    def read(value: Any) -> int:
        moment = datetime.strptime(to_text(value), fields)
        return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000)

    return _of_instant(dates.iso, read)


def _default(options: Options) -> Function:
    default = options.checked("value", lambda value: True)
    return lambda value: default if is_absent(value) else value


def _map(options: Options) -> Function:
    convert = OPERATIONS[options.choice("fn", OPERATIONS.keys() - {"map"})].build(options.nested("options"))
    return lambda value: convert(value) if type(value) is list else MISSING


def _content(value: Any) -> object:
    if type(value) is dict:
        return frozenset((key, _content(each)) for key, each in value.items())
    return ("list", *map(_content, value)) if type(value) is list else (value, is_number(value))


def _distinct(value: Any) -> Any:
    if type(value) is not list:
        return MISSING
    first: dict[object, Any] = {}
    for item in value:
        if item is not None:
            first.setdefault(_content(item), item)
    return list(first.values())


OPERATIONS: dict[str, Operation] = {
    "trim": _trim(str.strip, " "),
    "trimStart": _trim(str.lstrip, BLANKS),
    "trimEnd": _trim(str.rstrip, BLANKS),
    "toString": _transform(lambda options: to_json_text),
    "toUpperCase": _plain(str.upper),
    "toLowerCase": _plain(str.lower),
    "toCamelCase": _plain(_camel_case),
    "toKebabCase": _plain(lambda value: "-".join(_words(value))),
    "toPascalCase": _plain(_pascal_case),
    "toSnakeCase": _plain(lambda value: "_".join(_words(value))),
    "toTitleCase": _plain(lambda value: " ".join(map(str.capitalize, _words(value)))),
    "truncate": _of_text(_truncate),
    "splitString": _of_text(_split, JSON),
    "replaceLiteral": _of_text(_replace_literal),
    "replaceRegex": _of_text(_replace_regex),
    "encodeBase64": _plain(text.base64_encoded),
    "decodeBase64": _plain(text.base64_decoded),
    "encodeURL": _plain(text.url_encoded),
    "decodeURL": _plain(text.url_decoded),
    "encodeHex": _plain(text.hex_encoded),
    "decodeHex": _plain(text.hex_decoded),
    "encodeMD5": _plain(text.digest("md5")),
    "encodeSHA1": _plain(text.digest("sha1")),
    "encodeSHA": _of_text(text.chosen_digest),
    "parseJSON": _transform(lambda options: parsed, JSON),
    "toJSON": _transform(_json),
    "toNumber": _transform(_number, number_type),
    "toBoolean": _transform(lambda options: _boolean, BOOLEAN),
    "toISDN": _transform(lambda options: lambda value: phone_number(value, valid=False)),
    "toGeoPoint": _transform(lambda options: _point, JSON, whole=True),
    "toUnixTime": _transform(lambda options: _of_instant(lambda at: at if options.get("ms") else at // 1000), INTEGER),
    "toISO8601": _transform(lambda options: _of_instant(dates.iso)),
    "formatDate": _transform(_format_date, JSON),
    "parseDate": _transform(_parse_date),
    "setDefault": replace(_transform(_default, JSON, whole=True), takes_missing=True),
    "map": _transform(_map, JSON, whole=True),
    "dedupe": _transform(lambda options: _distinct, unchanged, whole=True),
}
