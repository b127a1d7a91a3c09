"""The ways in which text can spell a value of each type. Sources and casts both read text through these.

A pattern is written once and run by two engines: by Python on a sample, and by DuckDB (RE2) on every row.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import filterfalse

from .. import duck, json_sql
from ..causes import cause_of
from ..messages import _, with_suggestion
from ..problems import invalid
from ..sql import literal, literals
from ..types import LARGEST_SCALE, QUICK_DIGITS, Type
from . import date_patterns

_PLACES = "<places>"
_PLAIN_INTEGER = r"(?:0|-?[1-9]\d*)"
_UNCLEAR_COMMA, _UNCLEAR_POINT = r"-?[1-9]\d{0,2},\d{3}", r"-?[1-9]\d{0,2}\.\d{3}"
_ADDRESS = r"(?:[12]?\d?\d\.){3}[12]?\d?\d"  # 192.168.100.200 is no number
_SPACES = " \u00a0\u202f"
# Each number format by its example: the decimal mark, and what may stand between thousands.
NUMBER_FORMATS = {
    "1234.56": (".", ""),
    "1234,56": (",", ""),
    "1,234.56": (".", ","),
    "1.234,56": (",", "."),
    "1 234,56": (",", _SPACES),
    "1 234.56": (".", _SPACES),
    "1'234.56": (".", "'’"),
}
_DAY_FIRST = ["dd/MM/yyyy", "dd.MM.yyyy", "dd-MM-yyyy", "dd. MM. yyyy"]
_CLEAR_DATES = [
    *("yyyy-MM-dd", "yyyy/MM/dd", "yyyy.MM.dd", "yyyy年MM月dd日"),
    *("dd MMM yyyy", "dd-MMM-yyyy", "dd/MMM/yyyy", "dd MMMM yyyy", "MMM dd, yyyy", "MMMM dd, yyyy", "MMM dd yyyy"),
]
# The century is a guess, so these are only ever offered.
_SHORT_YEARS = ["dd/MM/yy", "MM/dd/yy", "dd.MM.yy", "dd-MM-yy", "MM-dd-yy", "dd-MMM-yy", "dd MMM yy"]
_CLOCKS = ["HH:mm:ss", "HH:mm", "HH:mm:ss.SSSSSS", "h:mm:ss a", "h:mm a", "h:mma"]
_ISO_DATE = date_patterns.to_regex("yyyy-MM-dd")
_ISO_CLOCK = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,6}0*)?)?"
_AS_DUCKDB_WRITES = [("integer", "1234.56"), ("decimal", "1234.56"), ("date", "yyyy-MM-dd")]
_SAFE_DIGITS = 15  # any number with so few is the shortest spelling of a float
_TRUE, _FALSE = ["true", "t", "yes", "y", "1"], ["false", "f", "no", "n", "0"]


@dataclass(frozen=True)
class Spelling:
    kind: str
    format: str
    pattern: str
    # SQL from matching text to its value, or to null if it has none. Equal spellings each make their own function.
    convert: Callable[[str, Type], str] = field(compare=False)
    weak: str = ""  # matching text that is no proof of this spelling, since another reading is as likely
    mark: str = ""  # a decimal's

    @cached_property
    def shape(self) -> str:
        """The pattern, with any number of decimal places."""
        return self.pattern.replace(_PLACES, "+")

    def fits(self, text: str) -> bool:
        return _compiled(self.shape).fullmatch(text) is not None

    def fits_all(self, texts: Iterable[str]) -> bool:
        return all(map(_compiled(self.shape).fullmatch, texts))

    def without_value(self, texts: list[str]) -> list[str]:
        """Of texts that fit, those that stand for nothing, such as 31 February."""
        value = self.convert("v", Type(self.kind))
        query = f"(SELECT list(v) FROM unnest([{literals(texts)}]) AS t(v) WHERE {value} IS NULL)"
        return sorted(duck.evaluate(query) or [])

    def is_proven(self, texts: Iterable[str]) -> bool:
        clear = filterfalse(_compiled(self.weak).fullmatch, texts) if self.weak else texts
        return any(map(_compiled(self.shape).fullmatch, clear))

    def most_places(self, texts: Iterable[str]) -> int:
        fractions = {text.partition(self.mark)[2] for text in texts} if self.mark else ()
        return min(max((sum(map(str.isdecimal, each)) for each in fractions), default=0), LARGEST_SCALE)

    def read(self, text: str, type: Type, *, spare_zeros: bool = False) -> str:
        """SQL for the value, or for null if the text is not exactly one. `text` should be an id."""
        places = (f"{{1,{type.scale}}}" if type.scale else "{0}") + ("0*" if spare_zeros else "")
        matching = f"WHEN {matches(text, self.pattern.replace(_PLACES, places))} THEN {self.convert(text, type)}"
        return f"CASE {self._shortcut(text, type)} {matching} END"

    def _shortcut(self, text: str, type: Type) -> str:
        """Most text is spelled just as DuckDB would write its value, which is twice as quick to test as a pattern."""
        if (self.kind, self.format) not in _AS_DUCKDB_WRITES or type.scale >= QUICK_DIGITS:
            return ""
        value = f"TRY_CAST({text} AS {f'DECIMAL({QUICK_DIGITS},{type.scale})' if self.mark else type.sql})"
        usual_year = f" AND strlen({text}) = 10" * (self.kind == "date")
        return f"WHEN CAST({value} AS VARCHAR) = {text}{usual_year} THEN CAST({value} AS {type.sql})"


def matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {literal(f' *(?:{pattern}) *')})"


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def _cast(text: str, type: Type) -> str:
    return f"TRY_CAST({text} AS {type.sql})"


def number(kind: str, format: str = "1234.56", *, asked: bool = False, comma_land: bool = False) -> Spelling:
    """If the type was `asked` for, signs and leading zeros are read too, and a float may round."""
    mark, between = NUMBER_FORMATS[format]
    point = re.escape(mark)
    whole = r"\d+" if asked else r"[1-9]\d*"
    if between:
        whole += rf"|[1-9]\d{{0,2}}(?:[{between}]\d{{3}})+" + (r"|[1-9]\d?(?:,\d\d)+,\d{3}" * (between == ","))
    sign = "[-+]?" if asked else "-?"
    weak = [_PLAIN_INTEGER, _UNCLEAR_COMMA, _ADDRESS, r"[\d ]+", *[_UNCLEAR_POINT] * (comma_land or mark == ",")]

    def convert(text: str, type: Type) -> str:
        plain = text
        for separator in between:
            plain = f"replace({plain}, {literal(separator)}, '')"
        plain = plain if mark == "." else f"replace({plain}, '{mark}', '.')"
        value = _cast(plain, type)
        if kind != "float":
            return value
        if asked:
            return f"CASE WHEN isfinite({value}) THEN {value} END"
        # Comparing the digits always tells whether a float holds the number. The other tests are quicker.
        shortest = f"CAST({value} AS VARCHAR)"
        tests = [
            f"strlen({text}) <= {_SAFE_DIGITS} AND abs({value}) BETWEEN 1e-300 AND 1e300",
            f"CAST(to_json({value}) AS VARCHAR) = {plain}",  # as short, but with 0.00001 for 1e-05
            f"{shortest} = {plain}",
            f"{_digits(shortest)} = {_digits(plain)}",
        ]
        return f"CASE {' '.join(f'WHEN {test} THEN {value}' for test in tests)} END"

    if kind == "integer":
        pattern = f"0|{sign}(?:{whole})" + rf"(?:{point}0+)?" * asked
        return Spelling(kind, format, pattern, convert, "|".join(weak) if between or asked else "")
    if kind == "decimal":
        pattern = rf"{sign}(?:(?:0|{whole})(?:{point}\d{_PLACES})?|{point}\d{_PLACES})"
        return Spelling(kind, format, pattern, convert, "|".join([*weak, "-0"]), mark)
    # Only what a program prints for a float proves one: 1.5e-07, or 0.30000000000000004. 12E3 may be a code.
    short = rf"-?(?:\d*{point}\d{{1,14}}|0?{point}0*\d{{1,15}})"
    pattern = rf"{sign}(?:(?:0|{whole})(?:{point}\d+)?|{point}\d+)(?:[eE][-+]?\d{{1,3}})?"
    return Spelling(kind, format, pattern, convert, rf"-?\d+(?:[eE]\d+)?|{short}")


def _digits(text: str) -> str:
    return f"trim(regexp_replace({text}, '[eE].*|[^0-9]', '', 'g'), '0')"


def moment(kind: str, *patterns: str) -> Spelling:
    """A date, time or datetime in any of the patterns; the first names it."""
    formats = literals(map(date_patterns.to_strftime, patterns))

    def convert(text: str, type: Type) -> str:
        return f"CAST(try_strptime(trim({text}), [{formats}]) AS {type.sql})"

    return Spelling(kind, patterns[0], "|".join(map(date_patterns.to_regex, patterns)), convert)


def _on_date(kind: str, date: str, asked: bool = True) -> Spelling:
    """A date pattern, followed for a datetime by a time in any usual spelling, or by none if it was `asked` for."""
    if kind == "date":
        return moment(kind, date)
    patterns = [f"{date}{gap}{clock}" for gap in (" ", ", ") for clock in _CLOCKS] + [date] * asked
    return replace(moment(kind, *patterns), format=date)


def _dates(kind: str, asked: bool) -> Iterator[Spelling]:
    yield standard(kind)
    yield from (_on_date(kind, date, asked) for date in _CLEAR_DATES if kind != "date" or date != "yyyy-MM-dd")
    for date in _DAY_FIRST:
        for pattern in (date, date.replace("dd", "@").replace("MM", "dd").replace("@", "MM")):
            either = date_patterns.to_regex(date.replace("dd", "MM")) + "(?:[, ].*)?"
            yield replace(_on_date(kind, pattern, asked), weak=either)
    yield from (replace(_on_date(kind, date, asked), weak=".*") for date in _SHORT_YEARS)


def _instant(text: str, type: Type) -> str:
    tidied = f"regexp_replace(trim({text}), ' ?(?:Z|UTC)$| ([-+])', '\\1')"
    spelled = f"CASE WHEN contains({text}, ' ') OR ends_with({text}, 'C') THEN {tidied} ELSE {text} END"
    return f"make_timestamp(epoch_us(TRY_CAST({spelled} AS TIMESTAMPTZ)))"


def _boolean(text: str, type: Type) -> str:
    return f"(lower(trim({text})) IN ({literals(_TRUE)}))"


def _json(text: str, type: Type) -> str:
    return f"CASE WHEN {json_sql.is_valid(text)} THEN {json_sql.compact(text)} END"


@cache
def standard(kind: str, *, asked: bool = False) -> Spelling:
    """The spelling that Stockpot writes, with its close variants."""
    if kind in ("integer", "decimal", "float"):
        return number(kind, asked=asked)
    if kind == "boolean":
        return Spelling(kind, "", f"(?i:{'|'.join(_TRUE + _FALSE if asked else ['true', 'false'])})", _boolean)
    if kind == "time":  # 3:45 may be a score or a length
        return Spelling(kind, "HH:mm:ss", _ISO_CLOCK, _cast, weak=r"\d:\d\d")
    if kind == "instant":
        return Spelling(kind, "", rf"{_ISO_DATE}[T ]{_ISO_CLOCK} ?(?:Z|UTC|[-+](?:0\d|1[0-4])(?::?[0-5]\d)?)", _instant)
    if kind == "json":
        return Spelling(kind, "", "(?s:.*)", _json)
    clock = "" if kind == "date" else f"(?:[T ]{_ISO_CLOCK})" + "?" * asked
    return Spelling(kind, "yyyy-MM-dd", _ISO_DATE + clock, _cast)


@cache
def of_kind(kind: str, *, asked: bool = False, comma_land: bool = False) -> list[Spelling]:
    """Every spelling of a type that is found unaided, the standard one first."""
    if kind in ("integer", "decimal", "float"):
        formats = list(NUMBER_FORMATS)[: 2 if kind == "float" and not asked else None]
        if kind == "integer" and not asked:
            formats.remove("1234,56")
        return [number(kind, format, asked=asked, comma_land=comma_land) for format in formats]
    if kind in ("date", "datetime"):
        return [standard(kind, asked=asked), *list(_dates(kind, asked))[1:]]
    others = [moment(kind, *(clock for clock in _CLOCKS if "a" in clock))] if kind == "time" else []
    return [standard(kind, asked=asked), *others]


def likely(text: str, *, comma_land: bool) -> Iterator[Spelling]:
    """The spellings worth trying on a column that holds this text, in order of preference."""
    if _compiled(rf"-?[\d.,]*\d[-+\d.,eE'’{_SPACES}]*").fullmatch(text):
        for kind in ("integer", "float", "decimal"):
            yield from of_kind(kind, comma_land=comma_land)
    dated = _compiled(r"(?:\d{1,4}[-/. 年] ?\w{1,9}[-/. 月] ?|[A-Za-z]{3,9} \d\d?,? )\d").match(text)
    if dated and ":" not in text:
        yield from of_kind("date")
    elif dated:
        yield from [*of_kind("datetime"), standard("instant")]
    elif _compiled(r"\d\d?:\d\d").match(text):
        yield from of_kind("time")
    yield standard("boolean")


@cache
def named(kind: str, format: str) -> Spelling:
    """The spelling that a user asked for by its format."""
    if kind in ("integer", "decimal", "float"):
        if format not in NUMBER_FORMATS:
            unknown = _("“%(format)s” is not a number format.", format=format)
            raise invalid(with_suggestion(unknown, format, NUMBER_FORMATS))
        return number(kind, format, asked=True)
    if kind not in ("date", "time", "datetime", "instant"):
        raise invalid(_("Only numbers, dates and times have a format."))
    known = next((each for each in of_kind(kind, asked=True) if each.format == format), None)
    codes = date_patterns.to_strftime(format)
    if kind != "time" and not re.search("%[Yy]", codes):
        raise invalid(_("The date pattern “%(format)s” has no year.", format=format))
    if kind != "time" and "%M" in codes and not re.search("%-?[HI]", codes):
        raise invalid(_("In a date pattern, mm is the minute. Write the month as MM."))
    if ("%z" in codes) != (kind == "instant"):
        raise invalid(_("An instant's pattern needs an offset (XXX), and no other type's may have one."))
    spelling = known or (moment(kind, format) if re.search("%-?[HIM]", codes) or kind != "datetime" else None)
    spelling = spelling or _on_date(kind, format)
    try:
        duck.evaluate(spelling.convert("'1'", Type(kind)))
    except duck.Error as error:
        raise invalid(_("The date pattern cannot be used: %(cause)s", cause=cause_of(error))) from None
    return spelling
