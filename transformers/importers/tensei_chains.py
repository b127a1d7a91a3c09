"""Tensei's transformers as links of a chain. Its options are text, and a blank one counts as absent."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import pairwise

from ..document import Settings
from ..messages import Message, _, shortened
from ..problems import Invalid, invalid
from ..reading.date_patterns import to_strftime

Options = dict[str, str]
Note = Callable[[Message], None]
_NUMBER, _VARIABLE = r"-?[0-9]+(?:\.[0-9]+)?", r"[A-Za-z_]\w*"
_OPERAND = rf"\s*({_NUMBER}|{_VARIABLE})\s*"
_CASES = {"lower": "lower", "upper": "upper", "firstlower": "first_lower", "firstupper": "first_upper"}
_CONSTANTS = {
    "string": ("text", ""),
    "long": ("integer", "0"),
    "bigdecimal": ("decimal", "0"),
    "date": ("date", "1970-01-01"),
    "time": ("time", "00:00:00"),
    "datetime": ("datetime", "1970-01-01 00:00:00"),
    "byte": ("text", ""),
}


def name_of(transformation: Settings) -> str:
    return str(transformation["transformerClassName"]).rpartition(".")[2]


def chain(transformations: Sequence[Settings], note: Note) -> list[Settings]:
    """What cannot be carried over stays as a link of an unknown type, so that the pipeline does not run without it."""
    links: list[Settings] = []
    for given in transformations:
        name, pairs = name_of(given), (given.get("options") or {}).get("params", [])
        options = {key: value for key, value in dict(reversed(pairs)).items() if value}
        try:
            if name not in _TRANSFORMERS:
                raise invalid(_("There is no such transformer."))
            links += _TRANSFORMERS[name](options, note)
        except Invalid as error:
            reason = error.problems[0].message
            note(_("%(name)s is not carried over, and must be replaced. %(reason)s", name=name, reason=reason))
            links.append({"type": f"tensei.{name}"})
    for link, following in pairwise(links):
        if link["type"] == "timestamp" and following["type"] in ("format_date", "date_part"):
            link["to"] = "datetime"
    return links


def date_pattern(java: str, note: Note) -> str:
    """Java's letters, where they mean something else here."""

    def respelled(match: re.Match[str]) -> str:
        if match[0] in ("D", "DD"):
            note(_("In “%(format)s”, the day of the year is written with three digits.", format=java))
            return "DDD"
        if match[0] == "yy":
            note(_("In “%(format)s”, a year from 69 to 99 is read as 1969 to 1999.", format=java))
        if match[0].startswith("Y"):
            note(_("In “%(format)s”, Y is the calendar year, and not that of the week.", format=java))
        return match[0]

    pattern = re.sub(r"'[^']*'|([A-Za-z])\1*", respelled, java)
    try:
        codes = to_strftime(pattern.replace("%", "\0"))
    except Invalid as error:
        note(_("The format “%(format)s” must be changed. %(reason)s", format=java, reason=error.problems[0].message))
        return pattern
    return codes.replace("\0", "%%") if "%" in pattern else pattern  # one % makes it a pattern of strftime's codes


def _unreadable(option: str, value: str) -> Invalid:
    return invalid(_("Its option %(name)s=“%(value)s” cannot be read.", name=option, value=shortened(value)))


def _integers(options: Options, name: str) -> list[int]:
    parts = [part for part in options.get(name, "").split(",") if part.strip()]
    if not all(re.fullmatch(r"\s*[-+]?[0-9]{1,18}\s*", part) for part in parts):
        raise _unreadable(name, options[name])
    return [int(part) for part in parts]


def _positive(options: Options, name: str) -> int:
    return max([0, *_integers(options, name)[:1]])


def _taken(options: Options, **names: str) -> Settings:
    """Our settings, each from the option of that name if it is given."""
    return {ours: options[theirs] for ours, theirs in names.items() if theirs in options}


def _format(options: Options, note: Note) -> Settings:
    return {"format": date_pattern(options["format"], note)} if "format" in options else {}


def _to_long(options: Options, note: Note) -> list[Settings]:
    note(_("As in Tensei, text that is not an integer becomes null. The transformer can fail the row instead."))
    return [{"type": "parse_integer", "otherwise": "empty"}]


def _date_type(options: Options, note: Note) -> list[Settings]:
    target = options.get("target", "date").lower()
    return [{"type": "date_part", "to": target}] if target in ("date", "time", "datetime") else _idle("target", note)


def _idle(option: str, note: Note) -> list[Settings]:
    note(_("A transformer is left out, since without a usable “%(name)s” it changes nothing.", name=option))
    return []


def _id(options: Options, note: Note) -> list[Settings]:
    if options.get("type", "").lower() == "uuid":
        return [{"type": "uuid"}]
    # `field` stays only until the counters that share it have been spaced out.
    return [{"type": "counter", "start": _positive(options, "start") or 1, "field": options.get("field", "unnamed")}]


def _operation(options: Options, name: str, pattern: str) -> str:
    if not (found := re.fullmatch(pattern, options[name])):
        raise _unreadable(name, options[name])
    parts = ["value" if re.fullmatch(_VARIABLE, part) else part for part in found.groups() if part]
    return " ".join(parts).replace("==", "=").replace("!=", "<>")


def _if_then_else(options: Options, note: Note) -> list[Settings]:
    link = {"type": "condition", "if": "true"}
    if "if" in options:
        link["if"] = _operation(options, "if", rf"{_OPERAND}(<=?|>=?|==?|!=){_OPERAND}")
    for name in ("then", "else"):
        if name in options:
            link[name] = _operation(options, name, rf"(?:\s*{_VARIABLE}\s*=)?{_OPERAND}(?:([-+*/]){_OPERAND})?")
            if "/" in link[name]:
                note(_("A quotient has 12 decimal places, where Tensei's has up to 34 digits."))
    whole = [{"type": "round"}, {"type": "convert", "to": "integer"}] if options.get("format") == "num" else []
    return [{"type": "convert", "to": "decimal"}, link, *whole]


def _letter_case(options: Options, note: Note) -> list[Settings]:
    if not (case := _CASES.get(options.get("perform", "").lower())):
        return _idle("perform", note)
    language = re.split("[-_]", options.get("locale", "").lower())[0]
    if language == "lt":
        note(_("The Lithuanian rules for the dot on an accented i are not carried over."))
    return [{"type": "letter_case", "to": case} | ({"turkish": True} if language in ("tr", "az") else {})]


def _extract(options: Options, note: Note) -> list[Settings]:
    from ..cookbooks.regexes import Pattern

    if "regexp" not in options:
        return [{"type": "convert", "to": "text"}]
    link = {"type": "extract", "pattern": options["regexp"], "matches": "all", **_taken(options, separator="filler")}
    most = len(Pattern(options["regexp"]).groups)
    if asked := _integers(options, "groups"):
        link["groups"] = [number + 1 for number in asked if -1 <= number < most]
        if not link["groups"]:
            raise _unreadable("groups", options["groups"])
    elif not most:
        note(_("“%(pattern)s” has no group. It gives the whole match, not empty text.", pattern=options["regexp"]))
    return [link, {"type": "default", "value": ""}]


def _json_object(options: Options, note: Note) -> list[Settings]:
    labels: list[str] = []
    while label := options.get(f"label{len(labels) + 1}"):
        labels.append(label)
    return [{"type": "json_object", "labels": labels, "as_text": True}]


def _overwrite(options: Options, note: Note) -> list[Settings]:
    kind = options.get("type", "").lower()
    if kind == "none":
        return [{"type": "formula", "formula": "NULL", "each": True}]
    if kind not in _CONSTANTS:
        raise _unreadable("type", kind)
    if kind == "byte":
        note(_("There is no type for bytes, so they are written as hexadecimal text."))
    type, blank = _CONSTANTS[kind]
    value = options.get("value", blank)
    if type == "decimal" and re.fullmatch(rf"{_NUMBER}[eE][-+]?[0-9]{{1,2}}", value):
        value = f"{Decimal(value):f}"
    return [{"type": "constant", "value": value, "as": type, "each": True}]


def _replace(options: Options, note: Note) -> list[Settings]:
    if not (search := options.get("search")):
        return _idle("search", note)
    quoted = re.fullmatch(r"\s*'(.*)'\s*", search, re.DOTALL)
    patterns = re.split(r"'\s*,\s*'", quoted[1]) if quoted else [search]
    count = {"count": most} if (most := _positive(options, "count")) else {}
    plain = (re.sub(r"\\(.)", lambda pair: "," if pair[1] == "," else pair[0], each) for each in patterns if each)
    new = options.get("replace", "")
    return [{"type": "replace", "search": each, "with": new, "regex": True, **count} for each in plain]


def _split(options: Options, note: Note) -> list[Settings]:
    if "pattern" not in options:
        return [{"type": "join", "skip_nulls": True}]
    links: list[Settings] = [{"type": "split", "separator": options["pattern"], "regex": True}]
    if limit := _positive(options, "limit"):
        links.append({"type": "pick", "first": limit})
    if positions := _integers(options, "selected"):
        if min(positions) < 0:
            raise _unreadable("selected", options["selected"])
        links += [{"type": "pick", "positions": [each + 1 for each in positions]}, {"type": "default", "value": ""}]
    return links


def _timestamp(options: Options, note: Note) -> list[Settings]:
    zone = {"zone": options["timezone"], "datetimes_in_utc": True} if "timezone" in options else {}
    return [{"type": "timestamp", **zone, **_format(options, note)}]


def _timestamp_unit(options: Options, note: Note) -> list[Settings]:
    return [{"type": "timestamp_unit", "to": "seconds" if options.get("perform") == "reduce" else "milliseconds"}]


def _time_offset(options: Options, note: Note) -> list[Settings]:
    mode = "keep" if options.get("mode") == "keep" else "convert"
    return [{"type": "time_offset", "mode": mode, **_taken(options, offset="offset")}]


_TRANSFORMERS: dict[str, Callable[[Options, Note], list[Settings]]] = {
    "BoxDataIntoList": lambda options, note: [{"type": "to_json", "always_list": True}],
    "CastStringToLong": _to_long,
    "Concat": lambda options, note: [
        {"type": "join", **_taken(options, separator="separator", prefix="prefix", suffix="suffix")}
    ],
    "DateConverter": _timestamp,
    "DateTypeConverter": _date_type,
    "DateValueToString": lambda options, note: [{"type": "format_date", **_format(options, note)}],
    "DrupalVanCodeTransformer": lambda options, note: [{"type": "thread_code"}],
    "EmptyString": lambda options, note: [{"type": "constant", "value": ""}],
    "ExtractBiggestValue": lambda options, note: [{"type": "largest"}],
    "IDTransformer": _id,
    "IfThenElseNumeric": _if_then_else,
    "LowerOrUpper": _letter_case,
    "MergeAndExtractByRegEx": _extract,
    "MergeToJson": _json_object,
    "Nullify": lambda options, note: [{"type": "nullify"}],
    "Overwrite": _overwrite,
    "Replace": _replace,
    "Split": _split,
    "TimestampAdjuster": _timestamp_unit,
    "TimestampCalibrate": _timestamp_unit,
    "TimestampOffsetTransformer": _time_offset,
    "ToJson": lambda options, note: [{"type": "to_json", "as_text": True, **_taken(options, label="label")}],
}
