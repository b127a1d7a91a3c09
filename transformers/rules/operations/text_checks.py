"""The checks that ts-transforms takes from validator.js. They accept only text."""

import json
import math
import re
import time
from collections.abc import Callable
from datetime import date
from typing import Any

from ...messages import _
from ...problems import invalid
from .. import addresses, dates
from ..patterns import Pattern
from ..values import as_list, is_finite, to_number, to_text
from . import Operation, Options, check

Passes = Callable[[str], object]
Make = Callable[[Options], Passes]

_HEX_DIGITS = {
    8: "crc32 crc32b",
    32: "md4 md5 ripemd128 tiger128",
    40: "sha1 ripemd160 tiger160",
    48: "tiger192",
    64: "sha256",
    96: "sha384",
    128: "sha512",
}
_IDENTITY_CARDS = {
    "ES": "es.dni es.nie",
    "FI": "fi.hetu",
    "IN": "in_.aadhaar",
    "NO": "no.fodselsnummer",
    "PL": "pl.pesel",
    "TH": "th.pin",
    "he-IL": "il.idnr",
    "zh-CN": "cn.ric",
}
_TIME = r"([01]\d|2[0-3])(:?[0-5]\d(:?[0-5]\d)?)?([.,]\d+)?|24:?00"
_ISO_8601 = (
    r"[-+]?\d{4}(?!\d\d\b)((?P<dash>-?)((0[1-9]|1[0-2])((?P=dash)(0[1-9]|[12]\d|3[01]))?|W([0-4]\d|5[0-3])(-?[1-7])?"
    rf"|00[1-9]|0[1-9]\d|[12]\d\d|3([0-5]\d|6[0-6]))([T\s]({_TIME})([zZ]|[-+]([01]\d|2[0-3]):?([0-5]\d)?)?)?)?"
)
_RFC_3339 = (
    r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])[ t]([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d+)?"
    r"(z|[-+]([01]\d|2[0-3]):[0-5]\d)"
)
_PARAMETER = r"""("[\w.+\s-]{0,70}"|[\w.+-]{0,70})(\s?\([\w.+\s-]{1,20}\))?"""
_MIME_TYPE = (
    r"(application|audio|font|image|message|model|multipart|text|video)/[\w.+-]{1,100}"
    rf"|text/[\w.+-]{{1,100}};\s?charset={_PARAMETER}|multipart/[\w.+-]{{1,100}}(;\s?(boundary|charset)={_PARAMETER}){{0,2}}"
)
_LATITUDE, _LONGITUDE = r"[-+]?(90(\.0+)?|[1-8]?\d(\.\d+)?)", r"\s?[-+]?(180(\.0+)?|(1[0-7]\d|\d\d?)(\.\d+)?)"


def _whole(pattern: str) -> Passes:
    return re.compile(pattern, re.ASCII | re.IGNORECASE).fullmatch


def _spelled(pattern: str) -> Make:
    return lambda options: _whole(pattern)


def _settings(options: Options) -> Options:
    """A check's options are the rule's `value` if that is an object, and else the rule."""
    return options.nested("value") if type(options.get("value")) is dict else options


def _locale(options: Options, default: str) -> str:
    return str(options.text("value", None) or options.text("locale", default))


def _unknown_locale(name: str) -> Exception:
    return invalid(_("This check does not know the locale “%(name)s”.", name=name))


def _within(options: Options) -> Callable[[float], bool]:
    given = _settings(options)
    least, most = given.number("min", -math.inf), given.number("max", math.inf)
    above, below = given.number("gt", -math.inf), given.number("lt", math.inf)
    return lambda number: least <= number <= most and above < number < below


def _measured(measure: Callable[[str], int]) -> Make:
    def make(options: Options) -> Passes:
        within = _within(Options(min=options["value"]) if type(options.get("value")) is int else options)
        return lambda text: within(measure(text))

    return make


def _bounded(pattern: str) -> Make:
    def make(options: Options) -> Passes:
        fits, within = _whole(pattern), _within(options)
        zeros = _settings(options).get("allow_leading_zeroes") is not False
        return lambda text: fits(text) and within(to_number(text)) and (zeros or not re.match(r"[-+]?0\d", text))

    return make


def _dated(sign: int) -> Make:
    def make(options: Options) -> Passes:
        given = options.checked("value", lambda value: dates.milliseconds(value) is not None, None)
        limit = time.time() * 1000 if given is None else dates.milliseconds(given) or 0
        return lambda text: (at := dates.milliseconds(text)) is not None and (at - limit) * sign > 0

    return make


def _letters(digits: str) -> Make:
    def make(options: Options) -> Passes:
        name = _locale(options, "en-US")
        alphabet = "" if name.startswith("en") else _alphabet(name)
        latin = not alphabet or "a" in alphabet
        known = set(alphabet + digits + "abcdefghijklmnopqrstuvwxyz" * latin)
        known |= {each.upper() for each in known}
        return lambda text: text and known.issuperset(text)

    return make


def _alphabet(locale: str) -> str:
    scripts = {
        "ar": map(chr, [*range(0x621, 0x63B), *range(0x641, 0x653), 0x670]),
        "he": map(chr, range(0x5D0, 0x5EB)),
        "el": map(chr, [0x390, *range(0x3AC, 0x3CF)]),
        "bg": map(chr, range(0x430, 0x450)),
        "ru": map(chr, [*range(0x430, 0x450), 0x451]),
        "uk": "абвгґдеєжзиіїйклмнопрстуфхцчшщьюя",
        "cs": "aáčďéěíňóřšťúůýž",
        "da nb nn": "aæøå",
        "de": "aäöüß",
        "es": "aáéíñóúü",
        "fi sv": "aåäö",
        "fr": "aàâæçéèêëïîôœùûüÿ",
        "hu": "aáéíóöőúüű",
        "it": "aàéèìîóòù",
        "nl": "aáéëïóöüú",
        "pl": "aąćęśłńóżź",
        "pt": "aãáàâäçéêëíïõóôöúü",
        "sk": "aáčďéíňóšťúýžĺŕľäô",
        "sl": "ačćđšž",
        "tr": "açğıİöşü",
    }
    for languages, letters in scripts.items():
        if locale.partition("-")[0] in languages.split():
            return "".join(letters)
    raise _unknown_locale(locale)


def _postal_code(options: Options) -> Passes:
    from i18naddress import load_validation_data  # type: ignore[import-untyped]

    country = _locale(options, "any")
    try:
        data = load_validation_data("all" if country == "any" else country.lower())
    except ValueError:
        raise _unknown_locale(country) from None
    patterns = {entry["zip"] for key, entry in data.items() if len(key) == 2 and "zip" in entry}
    if not patterns:
        raise _unknown_locale(country)
    return _whole("|".join(f"(?:{each})" for each in sorted(patterns)))


def _standard_number(*names: str) -> Passes:
    from importlib import import_module

    modules = [import_module(f"stdnum.{name}") for name in names]
    return lambda text: text.isascii() and any(module.is_valid(text) for module in modules)


def _identity_card(options: Options) -> Passes:
    country = _locale(options, "any")
    if country != "any" and country not in _IDENTITY_CARDS:
        raise _unknown_locale(country)
    return _standard_number(*(_IDENTITY_CARDS.get(country) or " ".join(_IDENTITY_CARDS.values())).split())


def _checksummed(pattern: str, name: str) -> Make:
    def make(options: Options) -> Passes:
        fits, adds_up = re.compile(pattern, re.ASCII).fullmatch, _standard_number(name)
        return lambda text: fits(text) and adds_up(text)

    return make


def _issn(options: Options) -> Passes:
    given = _settings(options)
    hyphen, last = "-" if given.get("require_hyphen") else "-?", "X" if given.get("case_sensitive") else "Xx"
    return _checksummed(rf"\d{{4}}{hyphen}\d{{3}}[\d{last}]", "issn")(options)


def _credit_card(options: Options) -> Passes:
    issued = r"4\d{12}(\d{3,6})?|(5[1-5]|2[2-7])\d{14}|6(011|5\d\d)\d{12,15}|3[47]\d{13}|3(0[0-5]|[68]\d)\d{11}"
    passes = _checksummed(issued + r"|(2131|1800|35\d{3})\d{11}|6[27]\d{14}|81\d{14,17}", "luhn")(options)
    return lambda text: passes(text.replace("-", "").replace(" ", ""))


def _hash(options: Options) -> Passes:
    lengths = {name: length for length, names in _HEX_DIGITS.items() for name in names.split()}
    return _whole(f"[0-9a-f]{{{lengths[options.choice('algo' if 'algo' in options else 'value', lengths)]}}}")


def _among(options: Options) -> Passes:
    allowed = options.checked("value", lambda value: isinstance(value, str | list | dict))
    return (set(map(to_text, allowed)) if type(allowed) is list else allowed).__contains__


def _divisible(options: Options) -> Passes:
    divisor = int(to_number(options.checked("value", lambda value: 1 <= abs(to_number(value)) < math.inf)))
    return lambda text: text.strip() and is_finite(number := to_number(text)) and number % divisor == 0


def _country(kind: str) -> Make:
    def make(options: Options) -> Passes:
        from validators import country_code

        return lambda text: country_code(text, iso_format=kind, ignore_case=True) is True

    return make


def _domain(options: Options) -> Passes:
    from validators import domain

    given = _settings(options)
    underscores, dot = bool(given.get("allow_underscores")), bool(given.get("allow_trailing_dot"))
    ending = "" if given.get("require_tld") is not False else ".org"

    def passes(text: str) -> bool:
        text = text.removesuffix("." * dot)
        return (underscores or "_" not in text) and domain(text.replace("_", "a") + ending) is True

    return passes


def _base64(options: Options) -> Passes:
    return _whole(r"[\w-]*" if _settings(options).get("urlSafe") else "([a-z0-9+/]{4})*([a-z0-9+/]{2}[a-z0-9+/=]=)?")


def _decimal(options: Options) -> Passes:
    given = _settings(options)
    digits = given.checked("decimal_digits", lambda value: re.fullmatch(r"\d{1,3}(,\d{0,3})?", to_text(value)), "1,")
    least, _comma, most = to_text(digits).partition(",")
    places = f"{min(int(least), int(most))},{most}" if most else to_text(digits)
    return _whole(rf"(?=.*\d)[-+]?\d*(\.\d{{{places}}}){'' if given.get('force_decimal') else '?'}")


def _currency(options: Options) -> Passes:
    given = _settings(options)
    defaults = {"symbol": "$", "thousands_separator": ",", "decimal_separator": "."}
    symbol, thousands, point = (re.escape(given.text(key, default)) for key, default in defaults.items())
    symbol = f"({symbol}){'' if given.get('require_symbol') else '?'}"
    places = given.checked("digits_after_decimal", lambda value: re.fullmatch(r"\[\d(, \d)*\]", json.dumps(value)), [2])
    fraction = point + "(" + "|".join(rf"\d{{{each}}}" for each in as_list(places)) + ")"
    amount = rf"(0|[1-9]\d*|[1-9]\d{{0,2}}({thousands}\d{{3}})*)?"
    if given.get("allow_decimal") is not False or given.get("require_decimal"):
        amount += f"({fraction}){'' if given.get('require_decimal') else '?'}"
    negatives = given.get("allow_negatives") is not False
    brackets, after = given.get("parens_for_negatives"), given.get("negative_sign_after_digits")
    beside_digits = after or given.get("negative_sign_before_digits")
    if negatives and not brackets and beside_digits:
        amount = f"{amount}-?" if after else f"-?{amount}"
    if given.get("allow_negative_sign_placeholder"):
        amount = f"( (?!-))?{amount}"
    elif given.get("allow_space_after_symbol"):
        amount = f" ?{amount}"
    elif given.get("allow_space_after_digits"):
        amount += "( (?!$))?"
    amount = amount + symbol if given.get("symbol_after_digits") else symbol + amount
    if negatives and (brackets or not beside_digits):
        amount = rf"(\({amount}\)|{amount})" if brackets else f"-?{amount}"
    return _whole(rf"(?!-? )(?=.*\d){amount}")


def _iso_8601(options: Options) -> Passes:
    fits, strict = _whole(_ISO_8601), _settings(options).get("strict")

    def exists(text: str) -> Any:
        try:
            return not re.match(r"\d{4}-\d\d-\d\d", text) or date.fromisoformat(text[:10])
        except ValueError:
            return False

    return lambda text: fits(text) and (not strict or exists(text))


def _empty(options: Options) -> Passes:
    return _whole(r"\s*" if _settings(options).get("ignore_whitespace") else "")


CHECKS: dict[str, Make] = {
    "after": _dated(1),
    "alpha": _letters(""),
    "alphanumeric": _letters("0123456789"),
    "ascii": lambda options: lambda text: text and text.isascii(),
    "base64": _base64,
    "before": _dated(-1),
    "bytelength": _measured(lambda text: len(text.encode())),
    "creditcard": _credit_card,
    "currency": _currency,
    "decimal": _decimal,
    "divisibleby": _divisible,
    "empty": _empty,
    "float": _bounded(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?"),
    "fqdn": _domain,
    "hash": _hash,
    "hexadecimal": _spelled("(0x|0h)?[0-9a-f]+"),
    "hexcolor": _spelled("#?([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})"),
    "identitycard": _identity_card,
    "in": _among,
    "int": _bounded(r"[-+]?\d+"),
    "iprange": lambda options: addresses.is_block,
    "isin": _checksummed(r"[A-Z]{2}[0-9A-Z]{9}\d", "isin"),
    "iso31661alpha2": _country("alpha2"),
    "iso31661alpha3": _country("alpha3"),
    "iso8601": _iso_8601,
    "issn": _issn,
    "latlong": _spelled(rf"{_LATITUDE},{_LONGITUDE}|\({_LATITUDE},{_LONGITUDE}\)"),
    "length": _measured(lambda text: len(text) - text.count("\ufe0f") - text.count("\ufe0e")),
    "matches": lambda options: Pattern(options.text("value")).search,
    "md5": lambda options: re.compile("[0-9a-f]{32}").fullmatch,
    "mimetype": _spelled(_MIME_TYPE),
    "numeric": lambda options: _whole(r"\d+" if _settings(options).get("no_symbols") else r"[-+]?(\d*\.)?\d+"),
    "port": lambda options: _bounded(r"[-+]?\d+")(Options(min=0, max=65535, allow_leading_zeroes=False)),
    "postalcode": _postal_code,
    "rfc3339": _spelled(_RFC_3339),
}


def on_text(make: Make) -> Callable[[Options], Callable[[Any], object]]:
    def build(options: Options) -> Callable[[Any], object]:
        passes = make(options)
        return lambda value: type(value) is str and passes(value)

    return build


OPERATIONS: dict[str, Operation] = {name: check(on_text(make)) for name, make in CHECKS.items()}
