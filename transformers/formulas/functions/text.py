"""Functions on text. Positions count characters, from 1."""

from functools import cache

from ... import limits
from ...messages import _
from ...problems import invalid
from ...sql import trimmed
from ...types import BOOLEAN, INTEGER, TEXT
from ..conversions import LIST, to_text
from ..expression import Expr, made
from .call import NO_RESULT, Build, Call, Function, sql

_TOO_LONG = _("The text would be longer than %(limit)s characters.", limit=limits.MADE_TEXT_CHARACTERS)
_OTHER_SPACES = "\t\r\n\u00a0"


@cache
def _upper_template() -> str:
    """DuckDB maps letters one to one, so it misses those whose capital is several: ß, ﬁ, ŉ."""
    several = [each for each in map(chr, [*range(0x100, 0x2000), *range(0xFB00, 0xFB18)]) if len(each.upper()) > 1]
    letters, capitals = "".join(several), ",".join(each.upper() for each in several)
    each = f"coalesce(nullif(split_part('{capitals}', ',', strpos('{letters}', letter)), ''), letter)"
    expanded = f"array_to_string(list_transform(string_split({{0}}, ''), lambda letter: {each}), '')"
    rare = f"CASE WHEN regexp_matches({{0}}, '[{letters}]') THEN {expanded} ELSE {{0}} END"
    special = f"strlen({{0}}) > length({{0}}) AND regexp_matches({{0}}, '[ß{letters}]')"
    return f"upper(CASE WHEN {special} THEN replace({rare}, 'ß', 'SS') ELSE {{0}} END)"


def _upper(call: Call) -> Expr:
    return sql(_upper_template(), TEXT)(call)


_LOWER = (
    "lower(CASE WHEN strlen({0}) > length({0}) AND (contains({0}, 'Σ') OR contains({0}, 'İ')) "
    r"THEN replace(regexp_replace({0}, '(\pL)Σ(\PL|$)', '\1ς\2', 'g'), 'İ', 'i̇') ELSE {0} END)"
)
_INITCAP = (
    r"array_to_string(list_transform(regexp_extract_all({0}, '[\pL\pN\pM]+|[^\pL\pN\pM]+'), "
    "lambda word: upper(left(word, 1)) || lower(substr(word, 2))), '')"
)


def _length(call: Call) -> Expr:
    [value] = call.args
    value = value if value.type == LIST else to_text(call.flow, value)
    return made(f"length({value.sql})", INTEGER, [value])


def _hexadecimal(call: Call) -> Expr:
    [value] = call.args
    value = value if value.type == INTEGER else to_text(call.flow, value)
    return made(f"hex({value.sql})", TEXT, [value])


def _sha2(call: Call) -> Expr:
    if call.fixed(1) != 256:
        raise invalid(_("Only the SHA-2 hash of 256 bits is available."))
    return sql("sha256({0})", TEXT)(call)


def _is(pattern: str) -> Build:
    return sql(f"coalesce(regexp_full_match({{0}}, '{pattern}'), false)", BOOLEAN)


def _listed(name: str) -> Build:
    return lambda call: made(f"{name}({', '.join(arg.sql for arg in call.args)})", TEXT, call.args)


def _trim(name: str) -> Build:
    given, usual = f"{name}({{0}}, {{1}})", trimmed("{0}", _OTHER_SPACES, name)
    return lambda call: sql(given if call.args[1:] else usual, TEXT)(call)


def _end(name: str) -> Build:
    def build(call: Call) -> Expr:
        count = call.args[1].constant
        is_safe = count is not None and abs(count) <= limits.MADE_TEXT_CHARACTERS  # only a huge one throws
        return sql(f"{name}({{0}}, {{1}})", TEXT, None if is_safe else NO_RESULT)(call)

    return build


def _substring(call: Call) -> Expr:
    return sql("substring({0}, {1}, {2})" if call.args[2:] else "substring({0}, {1})", TEXT, NO_RESULT)(call)


def _pad(name: str) -> Build:
    padded = f"{name}({{0}}, CAST({{1}} AS INTEGER), {{2}})"
    return sql(f"CASE WHEN {{1}} <= {limits.MADE_TEXT_CHARACTERS} THEN {padded} END", TEXT, NO_RESULT)


_REPEAT = (
    f"CASE WHEN CAST(length({{0}}) AS HUGEINT) * {{1}} <= {limits.MADE_TEXT_CHARACTERS} THEN repeat({{0}}, {{1}}) END"
)
_FOUND = "strpos(substring({1}, {2}), {0})"
_LOCATE = f"CASE WHEN {{2}} < 1 OR {_FOUND} = 0 THEN 0 * {_FOUND} ELSE {_FOUND} + {{2}} - 1 END"
_OVERLAY = (
    "CASE WHEN {2} > 0 THEN left({0}, {2} - 1) || {1} "
    "|| substring({0}, {2} + CASE WHEN {3} < 0 THEN length({1}) ELSE {3} END) END"
)
_SPLIT_INDEX = "CASE WHEN {2} >= 0 THEN list_extract(string_split({0}, {1}), least({2}, 1000000000) + 1) END"

# fmt: off
FUNCTIONS = [
    Function("upper ucase", "text", _upper, _("The text in capitals."), ("upper('straße')", "STRASSE")),
    Function("lower lcase", "text", sql(_LOWER, TEXT), _("The text in small letters."), ("lower('ÄB')", "äb")),
    Function("initcap proper", "text", sql(_INITCAP, TEXT),
             _("Each word with a capital first letter."), ("initcap('red LAMP')", "Red Lamp")),
    Function("length len char_length character_length", "text: any", _length,
             _("The number of characters."), ("length('Größe')", "5")),
    Function("trim btrim", "text, characters: text?", _trim("trim"),
             _("The text without white space, or the given characters, at either end."), ("trim('  a b ')", "a b")),
    Function("ltrim", "text, characters: text?", _trim("ltrim"),
             _("Like trim, at the start only."), ("ltrim('007', '0')", "7")),
    Function("rtrim", "text, characters: text?", _trim("rtrim"),
             _("Like trim, at the end only."), ("rtrim('a--', '-')", "a")),
    Function("left", "text, count: integer", _end("left"),
             _("The first characters."), ("left('10115', 2)", "10")),
    Function("right", "text, count: integer", _end("right"),
             _("The last characters."), ("right('10115', 3)", "115")),
    Function("substring substr mid", "text, start: integer, count: integer?", _substring,
             _("The characters from a position on. The first is at 1."), ("substring('Stockpot', 6, 3)", "pot")),
    Function("concat concatenate", "text...", _listed("concat"),
             _("The values joined. Nulls are left out, whereas || gives null."), ("concat('A', NULL, 7)", "A7")),
    Function("concat_ws", "separator: text, text...", _listed("concat_ws"),
             _("The values joined by a separator. Nulls are left out."), ("concat_ws('-', 'A', NULL, 7)", "A-7")),
    Function("replace substitute", "text, old: text, new: text", sql("replace({0}, {1}, {2})", TEXT),
             _("The text with every occurrence replaced."), ("replace('a-b-c', '-', '/')", "a/b/c")),
    Function("translate", "text, old: text, new: text", sql("translate({0}, {1}, {2})", TEXT),
             _("The text with each old character replaced by the new one at its position."),
             ("translate('1.5', '.', ',')", "1,5")),
    Function("lpad", "text, length: integer, fill: text = ' '", _pad("lpad"),
             _("The text filled from the left, or cut, to a length."), ("lpad(501, 5, '0')", "00501")),
    Function("rpad", "text, length: integer, fill: text = ' '", _pad("rpad"),
             _("The text filled from the right, or cut, to a length."), ("rpad('ab', 4, '.')", "ab..")),
    Function("repeat", "text, count: integer", sql(_REPEAT, TEXT, _TOO_LONG),
             _("The text several times over."), ("repeat('ab', 2)", "abab")),
    Function("reverse", "text", sql("reverse({0})", TEXT), _("The text backwards."), ("reverse('pot')", "top")),
    Function("contains", "text, part: text", sql("contains({0}, {1})", BOOLEAN),
             _("Whether the text holds the part."), ("contains('Stockpot', 'pot')", "true")),
    Function("starts_with startswith prefix", "text, part: text", sql("starts_with({0}, {1})", BOOLEAN),
             _("Whether the text starts with the part."), ("starts_with('DE89', 'DE')", "true")),
    Function("ends_with endswith suffix", "text, part: text", sql("ends_with({0}, {1})", BOOLEAN),
             _("Whether the text ends with the part."), ("ends_with('a.csv', '.csv')", "true")),
    Function("instr strpos position", "text, part: text", sql("strpos({0}, {1})", INTEGER),
             _("Where the part first occurs, or 0. Also written POSITION(part IN text)."), ("instr('a@b', '@')", "2")),
    Function("locate", "part: text, text, start: integer = 1", sql(_LOCATE, INTEGER, NO_RESULT),
             _("Where the part first occurs from a position on, or 0."), ("locate('a', 'banana', 3)", "4")),
    Function("overlay", "text, new: text, start: integer, count: integer = -1", sql(_OVERLAY, TEXT, NO_RESULT),
             _("The text with a stretch replaced."), ("overlay('abcd' PLACING '*' FROM 2 FOR 2)", "a*d")),
    Function("split_part", "text, separator: text, number: integer", sql("split_part({0}, {1}, {2})", TEXT),
             _("One piece of the text, counted from 1, or from the end if negative."),
             ("split_part('a@b.org', '@', 2)", "b.org")),
    Function("split_index", "text, separator: text, index: integer", sql(_SPLIT_INDEX, TEXT),
             _("One piece of the text, counted from 0, or null."), ("split_index('a,b', ',', 0)", "a")),
    Function("split string_split str_split", "text, separator: text", sql("string_split({0}, {1})", LIST),
             _("The pieces as a JSON list. Take one with [1]."), ("split('a,b', ',')", '["a","b"]')),
    Function("strip_accents", "text", sql("strip_accents({0})", TEXT),
             _("The text without accents."), ("strip_accents('café')", "cafe")),
    Function("levenshtein editdist3", "text, other: text",
             sql("CASE WHEN strlen({0}) * strlen({1}) <= 100000000 THEN levenshtein({0}, {1}) END", INTEGER, NO_RESULT),
             _("How many edits turn one text into the other."), ("levenshtein('pot', 'spot')", "1")),
    Function("ascii unicode ord", "text", sql("CAST(ascii({0}) AS BIGINT)", INTEGER),
             _("The Unicode number of the first character."), ("ascii('A')", "65")),
    Function("chr", "integer", sql("chr(CAST({0} AS INTEGER))", TEXT, NO_RESULT),
             _("The character with a Unicode number."), ("chr(8364)", "€")),
    Function("md5", "text", sql("md5({0})", TEXT), _("The MD5 hash, in hexadecimal."), ("left(md5('a'), 6)", "0cc175")),
    Function("sha1", "text", sql("sha1({0})", TEXT),
             _("The SHA-1 hash, in hexadecimal."), ("left(sha1('a'), 6)", "86f7e4")),
    Function("sha256", "text", sql("sha256({0})", TEXT),
             _("The SHA-256 hash, in hexadecimal."), ("left(sha256('a'), 6)", "ca9781")),
    Function("to_base64 base64", "text", sql("to_base64(encode({0}))", TEXT),
             _("The text in Base64."), ("to_base64('pot')", "cG90")),
    Function("from_base64", "text", sql("decode(from_base64({0}))", TEXT, NO_RESULT),
             _("The text that Base64 stands for."), ("from_base64('cG90')", "pot")),
    Function("url_encode", "text", sql("url_encode({0})", TEXT),
             _("The text escaped for a URL."), ("url_encode('a&b')", "a%26b")),
    Function("url_decode", "text", sql("url_decode({0})", TEXT, NO_RESULT),
             _("The text that a URL's escapes stand for."), ("url_decode('a%26b')", "a&b")),
    Function("uuid gen_random_uuid", "", lambda call: Expr(call.flow.let("CAST(uuid() AS VARCHAR)"), TEXT),
             _("A new random identifier for each row."), ("length(uuid())", "36")),
    Function("is_digit", "text", _is("[0-9]+"), _("Whether the text holds digits only."), ("is_digit('007')", "true")),
    Function("is_alpha", "text", _is(r"[\pL\pM]+"),
             _("Whether the text holds letters only."), ("is_alpha('Größe')", "true")),
    Function("is_decimal", "text", _is(r"[-+]?(\d+(\.\d+)?|\.\d+)"),
             _("Whether the text is a number such as -12.5."), ("is_decimal('1,5')", "false")),
    Function("hex", "value: any", _hexadecimal,
             _("An integer, or the UTF-8 bytes of a text, in hexadecimal."), ("hex(255)", "FF")),
    Function("sha2", "text, bits: integer", _sha2),
    Function("||", "text, text", sql("({0} || {1})", TEXT)),
]
# fmt: on
