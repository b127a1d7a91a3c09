"""Text with `${column}` and `{{parameter}}` in it. Each value is escaped for the place where it stands."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any
from urllib.parse import quote

from ..document import to_json, without_repeats
from ..messages import _, shortened
from ..planning import parameters
from ..problems import Invalid, invalid
from ..types import TEXT, Column, as_json, as_text
from . import addresses
from .connections import CONTROL_CHARACTER
from .exchange import Reply

Row = Sequence[str | None]  # the values of `Values.inputs`
Render = Callable[[Row], str]
Optional = Callable[[Row], str | None]

_TOKEN = re.compile(
    r"\$(?P<escaped>\$\{|\{\{)|\$\{(?P<column>(?:[^{}\\\n]|\\.)*)\}|\{\{\s*(?P<parameter>\w[^{}\"]{0,200}?)\s*\}\}|\$\{"
)
_MARK = "\ufdd0"  # a noncharacter: Unicode reserves it for a program's internal use
_JSON_QUOTING = re.compile(r'\\.?|"', re.DOTALL)
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_XML_ESCAPES = {ord(each): f"&#{ord(each)};" for each in "&<>\"'\r\n\t"}
_XML_CONSTRUCT = re.compile(r"""<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<(?:"[^"]*"|'[^']*'|[^>])*>?""", re.DOTALL)
_quoted = json.JSONEncoder(ensure_ascii=False).encode


class UnfitValue(Exception):
    """A row's value cannot stand at its place, however it is escaped."""

    @property
    def reply(self) -> Reply:
        return Reply(None, fault="value", detail=shortened(str(self)))


@dataclass(frozen=True)
class Placeholder:
    name: str
    span: tuple[int, int]
    is_parameter: bool = False


Piece = str | Placeholder


def pieces(text: str) -> list[Piece]:
    """Literal text and placeholders in turn, with text at both ends."""
    found: list[Piece] = []
    literal, position = "", 0
    for match in _TOKEN.finditer(text):
        literal += text[position : match.start()]
        position = match.end()
        if match["escaped"]:
            literal += match["escaped"]
        elif name := match["column"] or match["parameter"]:
            found += [literal, Placeholder(re.sub(r"\\([{}\\])", r"\1", name), match.span(), not match["column"])]
            literal = ""
        else:
            message = _("Write a placeholder as ${column}. For the characters ${ themselves, write $${.")
            raise invalid(message, span=match.span())
    return [*found, literal + text[position:]]


def placeholders(text: str) -> list[Placeholder]:
    return [each for each in pieces(text) if isinstance(each, Placeholder)]


def spell(column: str) -> str:
    return "${" + re.sub(r"([{}\\])", r"\\\1", column) + "}"


def rename_in_template(text: str, old: str, new: str) -> str:
    def renamed(match: re.Match[str]) -> str:
        return spell(new) if match[0].casefold() == spell(old).casefold() else match[0]

    return _TOKEN.sub(renamed, text)


class Values:
    """Gives placeholders their values, and collects what each row must bring for that."""

    def __init__(self, column: Callable[[str], Column], given: Mapping[str, parameters.Value]) -> None:
        self._column, self._parameters = column, given
        self.inputs: list[Column] = []  # text, with SQL in place of an id

    def reader(self, placeholder: Placeholder, *, as_json_value: bool = False) -> Optional:
        name = placeholder.name
        if placeholder.is_parameter:
            if name not in self._parameters:
                raise invalid(parameters.no_such_parameter(name, self._parameters), span=placeholder.span)
            value = self._parameters[name]
            text = None if value is None else (to_json if as_json_value else parameters.as_text)(value)
            return lambda row: text
        with _at(placeholder):
            column = self._column(name)
        spelled = Column(column.name, TEXT, (as_json if as_json_value else as_text)(column.id, column.type))
        if spelled not in self.inputs:
            self.inputs.append(spelled)
        return itemgetter(self.inputs.index(spelled))


@contextmanager
def _at(placeholder: Placeholder) -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        raise Invalid(*(replace(each, span=placeholder.span) for each in error.problems)) from None


def _joined(parts: Sequence[str | Render]) -> Render:
    return lambda row: "".join([part if isinstance(part, str) else part(row) for part in parts])


def _escaping(read: Optional, escape: Callable[[str], str]) -> Render:
    return lambda row: escape(read(row) or "")


def _filled(
    found: Sequence[Piece], values: Values, escape: Callable[[str], str] = str, literal: Callable[[str], str] = str
) -> Render:
    return _joined(
        [literal(each) if isinstance(each, str) else _escaping(values.reader(each), escape) for each in found]
    )


def _alone(found: Sequence[Piece]) -> Placeholder | None:
    return found[1] if len(found) == 3 and found[0] == found[2] == "" and isinstance(found[1], Placeholder) else None


def percent_encoded(value: str) -> str:
    return quote(value, safe="")


def plain(text: str, values: Values) -> Optional:
    """Null where the text is nothing but a placeholder whose value is null."""
    found = pieces(text)
    return values.reader(only) if (only := _alone(found)) else _filled(found, values)


def header(name: str, text: str, values: Values) -> Optional:
    if CONTROL_CHARACTER.search(text):
        raise invalid(_("A header cannot hold a line break or another control character."))
    read = plain(text, values)

    def render(row: Row) -> str | None:
        if (value := read(row)) and CONTROL_CHARACTER.search(value):
            raise UnfitValue(f"{name}: {_quoted(value)}")
        return value

    return render


def path(text: str, values: Values, named: Mapping[str, Optional]) -> Render:
    """A path, perhaps with a query. `named` fills each `{name}`, as API descriptions write them."""

    def segment_value(name: str, read: Optional) -> Render:
        def render(row: Row) -> str:
            if not (value := read(row)):  # /users/ is another resource than /users/7
                raise UnfitValue(f"{name} = {_quoted(value)}")
            return percent_encoded(value)

        return render

    parts: list[str | Render] = []
    in_query = False
    for piece in pieces(text):
        if isinstance(piece, Placeholder):
            read = values.reader(piece)
            parts.append(_escaping(read, percent_encoded) if in_query else segment_value(piece.name, read))
            continue
        for position, each in enumerate(re.split(r"\{([^{}/]+)\}", piece)):
            if position % 2 == 0:
                parts.append(addresses.encoded(each))
                in_query |= "?" in each
            elif each in named:
                parts.append(segment_value(each, named[each]))
            else:
                raise invalid(_("The path needs a value for {%(name)s}. For a column, write ${%(name)s}.", name=each))
    whole = _joined(parts)

    def render(row: Row) -> str:
        made = whole(row)
        if "." in made and not {".", ".."}.isdisjoint(made.partition("?")[0].split("/")):
            raise UnfitValue(made)
        return made

    return render


def form(text: str, values: Values) -> Render:
    found = pieces(text.strip())
    in_value = False
    for piece in found:
        if isinstance(piece, str):
            *earlier, field = re.split("[&\n]", piece)
            in_value = "=" in field or (in_value and not earlier)
        elif not in_value:
            raise _names_a_field(piece)
    return _filled(found, values, percent_encoded, lambda each: addresses.encoded(re.sub(r"&?\r?\n&?", "&", each)))


def xml(text: str, values: Values) -> Render:
    def escaped(value: str) -> str:
        if _NOT_XML.search(value):
            raise UnfitValue(_quoted(value))
        return value.translate(_XML_ESCAPES)

    outline = _outline(text, lambda each: _MARK)
    for construct in _XML_CONSTRUCT.findall(outline):
        if _MARK in (construct if construct.startswith("<!") else re.sub("\"[^\"]*\"|'[^']*'", "", construct)):
            raise invalid(_("In XML, a placeholder can stand only in text or in an attribute's value."))
    return _filled(pieces(text), values, escaped)


def unescaped(text: str, values: Values) -> Render:
    return _filled(pieces(text), values)


def json_body(text: str, values: Values) -> Render:
    def whole_string(read: Optional) -> Render:
        return lambda row: _quoted(read(row))

    def bare(read: Optional) -> Render:
        return lambda row: read(row) or "null"

    _check_json(text)
    parts: list[Any] = pieces(text)
    for at, opened in _string_starts(list(parts)):
        if opened is None:
            parts[at] = bare(values.reader(parts[at], as_json_value=True))
        elif opened and parts[at + 1].startswith('"'):  # the quotes go with the value, so that null stays null
            parts[at - 1 : at + 2] = parts[at - 1][:-1], whole_string(values.reader(parts[at])), parts[at + 1][1:]
        else:
            parts[at] = _escaping(values.reader(parts[at]), lambda value: _quoted(value)[1:-1])
    return _joined(parts)


def _check_json(text: str) -> None:
    found = pieces(text)
    quoted = {found[at] for at, opened in _string_starts(found) if opened is not None}
    outline = _outline(text, lambda each: _MARK if each in quoted else "null")

    def record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if any(_MARK in key for key, _value in pairs):
            raise _names_a_field(None)
        return without_repeats(pairs)

    def constant(name: str) -> None:
        raise invalid(_("NaN and Infinity are not JSON."))

    try:
        json.loads(outline, parse_float=str, parse_int=str, parse_constant=constant, object_pairs_hook=record)
    except json.JSONDecodeError as error:
        message = _("The body is not valid JSON in line %(line)s: %(cause)s.", line=error.lineno, cause=error.msg)
        raise invalid(message, span=(error.pos, error.pos + 1)) from None
    except RecursionError:
        raise invalid(_("The body is nested too deeply.")) from None


def _outline(text: str, stand_in: Callable[[Placeholder], str]) -> str:
    """Stand-ins have their placeholder's length, which keeps the places of errors."""
    parts, position = [], 0
    for each in placeholders(text):
        start, end = each.span
        parts += [text[position:start], stand_in(each).ljust(end - start)]
        position = end
    return "".join(parts) + text[position:]


def _string_starts(found: Sequence[Piece]) -> Iterator[tuple[int, bool | None]]:
    """Each placeholder's position, and whether it is first in a JSON string. None if it is in no string."""
    inside, first = False, False
    for at, piece in enumerate(found):
        if isinstance(piece, Placeholder):
            yield at, first if inside else None
            first = False
            continue
        for match in _JSON_QUOTING.finditer(piece):
            if match[0] == '"':
                inside, first = not inside, match.end() == len(piece)


def _names_a_field(placeholder: Placeholder | None) -> Invalid:
    message = _("A placeholder can stand for a value, but not for a field's name.")
    return invalid(message, span=placeholder.span if placeholder else None)
