"""Text for users, kept as a template and its values so that each reader can have it in their own language."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

LONGEST_QUOTE = 120
_AMOUNTS = ("bytes", "count", "limit", "rows", "total")
# A mistake such as a missing bracket can make a name of a whole text.
_LONGEST = dict.fromkeys(("name", "key", "token", "letters", "value"), 300) | {"path": 1_000, "names": 1_500}


@dataclass(frozen=True)
class Message:
    template: str
    values: dict[str, str | int | Message] = field(default_factory=dict, hash=False)

    def render(self, translate: Callable[[str], str] = str, count: Callable[[int], str] = str) -> str:
        """`count` writes the values that are amounts. Ids, positions and data keep their digits as they are."""
        values: dict[str, object] = dict(self.values)
        for name, value in self.values.items():
            if isinstance(value, Message):
                values[name] = value.render(translate, count)
            elif name in _AMOUNTS and isinstance(value, int):
                values[name] = count(value)
            elif name in _LONGEST and isinstance(value, str):
                values[name] = shortened(value, _LONGEST[name])
        return translate(self.template) % values if values else translate(self.template)

    def __str__(self) -> str:
        return self.render()


def _(template: str, /, **values: str | int | Message) -> Message:
    """Mark a sentence for translation. Placeholders are written `%(name)s`."""
    return Message(template, values)


def gettext_noop(text: str) -> str:
    """Mark text that must stay a plain string, such as a title inside a JSON Schema."""
    return text


def joined(first: Message, second: Message) -> Message:
    return _("%(first)s %(second)s", first=first, second=second)


def shortened(text: str, limit: int = LONGEST_QUOTE) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def with_suggestion(message: Message, given: str, known: Iterable[str]) -> Message:
    """Add the known name closest to the one given or, where none is close, the names themselves."""
    from difflib import get_close_matches

    names = {name.casefold(): name for name in known}
    if close := get_close_matches(given.casefold()[:LONGEST_QUOTE], names, n=1):
        return joined(message, _("Did you mean “%(name)s”?", name=names[close[0]]))
    if 0 < len(names) <= 30:
        return joined(message, _("Choose from: %(names)s.", names=", ".join(names.values())))
    return message
