"""Read, update and check the .po files."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog, Message
from babel.messages.pofile import read_po, write_po

_PLACEHOLDER = re.compile(r"%\(\w+\)[-.\d]*[a-z]|%[sd]")
_TAG = re.compile(r"</?(?:a|b|br|code|em|kbd|span|strong|time)\b[^>]*>")


def languages(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.iterdir() if path.is_dir())


def po_file(folder: Path, language: str) -> Path:
    return folder / language / "LC_MESSAGES" / "django.po"


def read(path: Path) -> Catalog:
    language = path.parent.parent.name
    if not path.exists():
        return Catalog(language, fuzzy=False)
    with path.open("rb") as file:
        return read_po(file, language, abort_invalid=True)


def forms(text: str | tuple[str, ...] | list[str] | None) -> tuple[str, ...]:
    return (text,) if isinstance(text, str) else tuple(text or ("",))


def updated(old: Catalog, marked: Catalog) -> Catalog:
    """The marked text with the translations it already has. Changed text starts empty, never with a guess."""
    new = Catalog(old.locale, fuzzy=False)
    for message in list(marked)[1:]:
        known = old.get(message.id, message.context)
        empty = ("",) * new.num_plurals if message.pluralizable else ""
        same = known is not None and forms(known.id) == forms(message.id) and not known.fuzzy
        added = new.add(message.id, known.string if known and same else empty, context=message.context)
        added.locations = message.locations
        added.flags = {"python-format"} if _PLACEHOLDER.search(forms(message.id)[-1]) else set()
    return new


def write(catalogue: Catalog, path: Path) -> None:
    """Write without dates or line numbers, so that a file changes only when its text does."""
    body = io.BytesIO()
    write_po(body, catalogue, width=0, omit_header=True, include_lineno=False)
    header = {
        "Project-Id-Version": "Stockpot",
        "Language": catalogue.locale_identifier,
        "MIME-Version": "1.0",
        "Content-Type": "text/plain; charset=UTF-8",
        "Content-Transfer-Encoding": "8bit",
        "Plural-Forms": catalogue.plural_forms,
    }
    lines = "".join(f'"{name}: {value}\\n"\n' for name, value in header.items())
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_suffix(".new")
    staged.write_bytes(f'msgid ""\nmsgstr ""\n{lines}\n'.encode() + body.getvalue().rstrip() + b"\n")
    staged.replace(path)


def fault(message: Message, plural_forms: int) -> str | None:
    """Why a message's translation cannot be used, if it cannot."""
    english, translated = forms(message.id)[-1], forms(message.string)
    if not all(translated):
        return "not translated"
    if message.fuzzy:
        return "fuzzy"
    if len(translated) != (wanted := plural_forms if message.pluralizable else 1):
        return f"needs {wanted} forms"
    # The English singular may spell its number out, and so may a translation's.
    allowed = [set(_PLACEHOLDER.findall(form)) for form in forms(message.id)]
    for form in translated:
        if set(_PLACEHOLDER.findall(form)) not in (allowed[-1:] if form == translated[-1] else allowed):
            return "placeholders differ"
        if (allowed[-1] or "%%" in english) and "%" in _PLACEHOLDER.sub("", form.replace("%%", "")):
            return "a percent sign must be written %%"
        if Counter(_TAG.findall(form)) != Counter(_TAG.findall(english)):
            return "HTML tags differ"
    return None


def faults(catalogue: Catalog, marked: Catalog) -> Iterator[str]:
    for message in list(marked)[1:]:
        known = catalogue.get(message.id, message.context)
        if known is None or forms(known.id) != forms(message.id):
            yield f"missing: {message.id!r}"
        elif reason := fault(known, catalogue.num_plurals):
            yield f"{reason}: {message.id!r}"
    for message in [*list(catalogue)[1:], *catalogue.obsolete.values()]:
        if marked.get(message.id, message.context) is None:
            yield f"no longer used: {message.id!r}"
