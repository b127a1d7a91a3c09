"""SQL for looking inside JSON text without changing its numbers.

DuckDB's JSON functions pass fractions through a float. So numbers are first disguised as marked strings with
`protect`, and what the functions return is turned back with `restore` or `scalar_text`.
"""

from . import duck
from .messages import _
from .problems import invalid
from .sql import literal

_STRING = r'"(?:[^"\\]|\\.)*"'
_NUMBER = r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
_SPACES = r"\s+"
_MARK = "\ufdd0"  # a noncharacter: Unicode reserves it for a program's internal use


def protect(json: str) -> str:
    # RE2 has no conditional replacement, so every match gets brackets and the empty ones are taken out again.
    # The brackets are control characters, which valid JSON cannot hold unescaped.
    bracketed = f"regexp_replace({json}, {literal(f'({_STRING})|({_NUMBER})')}, '\\1\x01\\2\x02', 'g')"
    return f"""replace(replace(replace({bracketed}, '\x01\x02', ''), '\x01', '"{_MARK}'), '\x02', '"')"""


def restore(protected: str) -> str:
    """JSON text again, with JSON's null as SQL's."""
    pattern = literal(f'"{_MARK}({_NUMBER})"')
    return f"nullif(regexp_replace(CAST({protected} AS VARCHAR), {pattern}, '\\1', 'g'), 'null')"


def scalar_text(json: str) -> str:
    """A string's content, and any other value's JSON text. `json` should be an id, as it is used three times."""
    return f"""CASE WHEN starts_with({json}, '"') THEN json_extract_string({json}, '$') ELSE {json} END"""


def compact(json: str) -> str:
    """The same JSON on one line. `json` should be an id, as it is used several times."""
    # Replacing by a pattern is slow, and most JSON has no space between its values, or one after each , and :
    none = rf'(?:[^"\s]|{_STRING})*'
    usual = r'(?:[^"\s]|[,:] |"(?:[,:]*\\.|[,:]*[^"\\,: ]| )*[,:]*")*'
    spaced = " OR ".join(f"contains({json}, chr({ord(each)}))" for each in " \t\n\r")
    return (
        f"CASE WHEN NOT ({spaced}) THEN {json} WHEN regexp_full_match({json}, {literal(none)}) THEN {json} "
        f"WHEN regexp_full_match({json}, {literal(usual)}) THEN replace(replace({json}, ', ', ','), ': ', ':') "
        f"ELSE regexp_replace({json}, {literal(f'({_STRING})|{_SPACES}')}, '\\1', 'g') END"
    )


def is_valid(text: str) -> str:
    # json_valid also takes NaN, Infinity and trailing commas.
    outside_strings = f"regexp_replace({text}, {literal(_STRING)}, '0', 'g')"
    return rf"(json_valid({text}) AND NOT regexp_matches({outside_strings}, '(?i)nan|inf|,\s*[\]}}]'))"


def is_tidy(json: str) -> str:
    """For text that DuckDB takes for JSON: whether it `is_valid` and `compact`, in one pass."""
    tokens = rf"(?:,?(?:{_STRING}|[-+.\deE:\[{{]|true|false|null)|[\]}}])*"
    return f"regexp_full_match({json}, {literal(tokens)})"


def path_literal(path: str) -> str:
    """A key, or a path that starts with `$.` or `$[`, as DuckDB's functions take it."""
    is_path = path == "$" or path.startswith(("$.", "$["))
    sql = literal(path if is_path else "/" + path.replace("~", "~0").replace("/", "~1"))
    try:
        duck.evaluate(f"json_extract('{{}}', {sql})")
    except duck.Error:
        raise invalid(_("“%(path)s” is not a JSON path such as $.items[0].name.", path=path)) from None
    return sql
