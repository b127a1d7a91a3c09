"""JavaScript's regular expressions and xLucene's wildcards. Neither can search without end.

Rule files use lookaround and back-references, which RE2 lacks. So they run on `regex`, under a time limit.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from itertools import cycle, pairwise
from typing import Any

from .. import limits, regex_limits
from ..messages import _, shortened
from ..problems import Cancelled, Invalid, invalid
from .values import BLANKS

_QUICK = 0.01  # past this, it asks whether the result is still wanted
CANCELLED: ContextVar[Callable[[], bool]] = ContextVar("cancelled", default=bool)
# Many searches that are each quick enough add up, so every so often one is timed, and one of those asks too.
_TURNS, _TIMED_TURNS = cycle(range(64)), cycle(range(16))
_HARMLESS_STEPS = 1_000_000
MOST_CHARACTERS = 10_000
MOST_WILDCARDS = 200  # each takes a while to compile

_BREAKS = r"\n\r\u2028\u2029"
_BLANKS = "".join(f"\\u{ord(each):04x}" for each in BLANKS)
_WORD = "A-Za-z0-9_"
_SETS = {"d": "0-9", "w": _WORD, "s": _BLANKS}
_ESCAPE = r"\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|c[A-Za-z]|[pPu]\{[\w=]+\}|.)"
_TOKEN = re.compile(
    rf"\\k<\w+>|\\[1-9][0-9]?|{_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\(\?(?:-?i:|[:=!]|<[=!]|<\w+>)?|\{{[0-9]+(?:,[0-9]*)?\}}|.",
    re.DOTALL,
)
_IN_SET = re.compile(rf"{_ESCAPE}|.", re.DOTALL)
_SLASHED = re.compile(r"/(.*)/([dgimsuvy]*)", re.DOTALL)
_REFERENCE = re.compile(r"\$(?:([$&`'])|([0-9]{1,2})|<(\w+)>)")


class Pattern:
    """Its methods raise TimeoutError after `regex_limits.SECONDS`."""

    def __init__(self, source: str, flags: str = "") -> None:
        import regex

        if len(source) > MOST_CHARACTERS:
            raise invalid(_("A regular expression can have at most %(limit)s characters.", limit=MOST_CHARACTERS))
        try:
            self._compiled = regex.compile(_translated(source, flags), regex.V0 | (regex.I if "i" in flags else 0))
        except (regex.error, ValueError, OverflowError, RecursionError) as error:
            raise _not_valid(getattr(error, "msg", shortened(source))) from None
        self.groups: int = self._compiled.groups
        self._short = 0 if flags else _longest_harmless(source)
        self._untimed: Callable[[str], Any] = self._compiled.search
        if self._short and not re.search(r"--|&&|~~|\|\|", source):  # `re` warns of these, and is otherwise faster
            with suppress(re.error):
                self._untimed = re.compile(self._compiled.pattern).search

    @classmethod
    def written(cls, text: str) -> "Pattern":
        """From a plain pattern or `/pattern/flags`."""
        slashed = _SLASHED.fullmatch(text)
        return cls(slashed[1], slashed[2]) if slashed else cls(text)

    def search(self, text: str) -> Any:
        if len(text) < self._short and next(_TURNS):  # reading the clock would cost more than the search
            return self._untimed(text)
        return _limited(lambda seconds: self._compiled.search(text, timeout=seconds))

    def matches(self, text: str) -> Any:
        return _limited(lambda seconds: list(self._compiled.finditer(text, timeout=seconds)))

    def replace(self, text: str, replacement: str, *, everywhere: bool) -> str:
        room = limits.JSON_RECORD_BYTES

        def filled(match: Any) -> str:
            nonlocal room

            def part(reference: re.Match[str]) -> str:
                sign, number, name = reference.groups()
                if sign:
                    return {"$": "$", "&": match[0], "`": text[: match.start()], "'": text[match.end() :]}[sign]  # type: ignore[no-any-return]
                known = 0 < int(number) <= self.groups if number else name in self._compiled.groupindex
                return (match[int(number) if number else name] or "") if known else reference[0]

            made = _REFERENCE.sub(part, replacement)
            if (room := room - len(made)) < 0:
                raise OverflowError
            return made

        return str(_limited(lambda seconds: self._compiled.sub(filled, text, count=1 - everywhere, timeout=seconds)))


def _limited(search: Callable[[float], Any]) -> Any:
    if next(_TIMED_TURNS):
        with suppress(TimeoutError):
            return search(_QUICK)
    if CANCELLED.get()():
        raise Cancelled
    return search(regex_limits.SECONDS)


def _longest_harmless(source: str) -> int:
    """The length of text below which trying every way to match takes under `_HARMLESS_STEPS`.

    The start and each repeat of one character have as many choices as the text is long. Other repeats have far more.
    """
    tokens = _TOKEN.findall(source)
    repeated = [before for before, token in pairwise(tokens) if token in "*+?" or (token[0] == "{" and token[1:])]
    if ")" in repeated or any(re.match(r"\\[1-9k]|\(\?-?i", token) for token in tokens):
        return 0
    ways = max(len(tokens), 1) * 2 ** min(tokens.count("|"), 64)
    return int((_HARMLESS_STEPS / ways) ** (1 / (len(repeated) + 1)))


def _not_valid(cause: str) -> Invalid:
    return invalid(_("The regular expression is not valid: %(cause)s", cause=cause))


def _translated(source: str, flags: str) -> str:
    spelled = {
        ".": r"[\s\S]" if "s" in flags else f"[^{_BREAKS}]",
        "^": f"(?<![^{_BREAKS}])" if "m" in flags else "^",
        "$": f"(?![^{_BREAKS}])" if "m" in flags else r"\Z",
        r"\b": r"(?a:\b)",
        r"\B": r"(?a:\B)",
        "[]": "(?!)",
        "[^]": r"[\s\S]",
        "{": r"\{",
        "}": r"\}",
    }
    parts: list[str] = []
    regex_limits.check_repeats(source)
    for token in (each[0] for each in _TOKEN.finditer(source)):
        if token in ("(?", "[", "\\") or (token == "*" and parts[-1:] == ["("]):
            raise _not_valid(token)
        parts.append(spelled.get(token) or _piece(token, "u" in flags or "v" in flags))
    return "".join(parts)


def _piece(token: str, unicode: bool) -> str:
    if token[0] == "[":
        negated = token[1] == "^"
        members = _IN_SET.findall(token[1 + negated : -1])
        inside = (_escape(each, unicode) if each[0] == "\\" else "\\" * (each in "[^") + each for each in members)
        return f"[{'^' * negated}{''.join(inside)}]"
    if token[0] != "\\" or token[1] in "123456789":
        return token
    if token.startswith(r"\k<"):
        return f"(?P={token[3:-1]})"
    return f"[{_escape(token, unicode)}]" if token[1].lower() in _SETS else _escape(token, unicode)


def _escape(token: str, unicode: bool) -> str:
    """As it is spelled inside a set."""
    letter, rest = token[1], token[2:]
    if letter in _SETS:
        return _SETS[letter]
    if letter in "DWS":
        return {"D": r"\x00-/:-\U0010ffff", "W": r"\x00-/:-@\[-\^`{-\U0010ffff", "S": r"\S"}[letter]
    if rest.startswith("{"):
        if not unicode:
            return re.escape(token[1:])
        return re.escape(chr(int(rest[1:-1], 16))) if letter == "u" else token
    if letter == "c" and rest:
        return f"\\x{ord(rest) % 32:02x}"
    if "\\" in rest:
        return bytes.fromhex(token.replace(r"\u", "")).decode("utf-16-be")
    return token if rest or letter in "bfnrtv01234567" else re.escape(letter)


def wildcard_parts(text: str) -> list[list[str | None]]:
    """The runs between stars, with None for `?`."""
    runs: list[list[str | None]] = [[]]
    for token in re.findall(r"\\.|.", text, re.DOTALL):
        if token == "*":
            runs.append([])
        else:
            runs[-1].append(None if token == "?" else token[-1])
    return runs


def wildcard(text: str) -> Callable[[str], object]:
    """Each run is taken where it first fits and never tried again, so the search cannot explode."""
    if text.count("*") + text.count("?") > MOST_WILDCARDS:
        raise invalid(_("A term can have at most %(limit)s wildcards.", limit=MOST_WILDCARDS))
    one = rf"[^{_BLANKS}\U00010000-\U0010ffff]"
    first, *later = ("".join(one if each is None else re.escape(each) for each in run) for run in wildcard_parts(text))
    middle = "".join(f"(?>[^{_BREAKS}]*?{run})" for run in later[:-1])
    return re.compile(first + middle + "".join(f"[^{_BREAKS}]*{run}" for run in later[-1:])).fullmatch
