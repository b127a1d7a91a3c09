"""The four ways in which a rule takes a value from a record."""

from collections.abc import Callable
from typing import Any

from ..types import JSON, TEXT, Type
from .jexl import Expression
from .operations import Options
from .paths import Path
from .patterns import Pattern
from .records import Names, names_read
from .values import MISSING, Record


class Extraction:
    """`convert` works on the source's value, unless there is an `expression`. Both give None for no result."""

    def __init__(self, options: Options) -> None:
        source = options.text("source", None)
        self.source = Path(source or "")
        self.names: Names = names_read(self.source)
        self.expression: Callable[[Record], Any] | None = None
        self.convert: Callable[[Any], Any] | None = None
        self._multivalue = options.get("multivalue")
        self._lists_text = False
        self._take: Callable[[str], Any] = str
        if pattern := options.text("regex", None):
            self._lists_text = self._multivalue is True
            self.convert = self._on_texts(_by_pattern(Pattern.written(pattern), every=self._lists_text))
        elif options.text("start", None) and options.text("end", None):
            self.convert = self._on_texts(
                _between(options["start"], "&" if options["end"] == "EOP" else options["end"])
            )
        elif text := options.text("exp", None):
            evaluate = Expression(text)
            self.names = names_read(self.source) | evaluate.names
            self.expression = lambda record: (
                None
                if (source and self.source.get(record) is MISSING) or (made := evaluate(record)) is MISSING
                else made
            )

    def of_all(self, values: list[Any]) -> list[Any]:
        """The results for many values of the source."""
        convert, take = self.convert, self._take
        return [take(value) if type(value) is str else convert(value) for value in values] if convert else values

    def of(self, record: Record) -> Any:
        if self.expression:
            return self.expression(record)
        value = self.source.get(record)
        return None if value is MISSING else self.convert(value) if self.convert else value

    def gives(self, source: Type) -> Type:
        if self.expression or self._lists_text:
            return JSON
        if self.convert:
            return TEXT if source != JSON or self._multivalue is False else JSON
        return source

    def _on_texts(self, take: Callable[[str], Any]) -> Callable[[Any], Any]:
        self._take = take

        def convert(value: Any) -> Any:
            if type(value) is str:
                return take(value)
            if type(value) is not list:
                return None
            results = [made for item in value if type(item) is str and (made := take(item)) is not None]
            if self._lists_text:
                results = [each for made in results for each in made]
            return None if not results else results[0] if self._multivalue is False else results

        return convert


def _between(start: str, end: str) -> Callable[[str], str | None]:
    return lambda text: text.partition(start)[2].partition(end)[0] or None


def _by_pattern(pattern: Pattern, *, every: bool) -> Callable[[str], Any]:
    search, group = pattern.search, min(pattern.groups, 1)

    def first(text: str) -> Any:
        match = search(text)
        return match[group] if match and match[0] else None

    def all_of(text: str) -> Any:
        found: list[str | None] = []
        for match in pattern.matches(text):
            if not match[0]:
                break
            found += match.groups() or [match[0]]
        return found or None

    return all_of if every else first
