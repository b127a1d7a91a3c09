"""Reads the manual's Markdown files. The README's section "Manual" is their table of contents."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from posixpath import normpath
from urllib.parse import urlsplit

from django.conf import settings
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.anchors import anchors_plugin

# The plugin makes the anchors that GitHub does, so a link works in both places.
MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").use(anchors_plugin, max_level=6)


@dataclass
class Section:
    level: int
    title: str
    anchor: str
    text: str = ""


@dataclass(frozen=True)
class Page:
    path: str  # from the project's top, such as docs/types.md

    @property
    def name(self) -> str:
        return Path(self.path).stem

    @cached_property
    def tokens(self) -> list[Token]:
        return MARKDOWN.parse(Path(settings.RESOURCES, self.path).read_text("utf-8"))

    @cached_property
    def sections(self) -> list[Section]:
        found: list[Section] = []
        for before, token in pairwise(self.tokens):
            if before.type == "heading_open":
                found.append(Section(int(before.tag[1]), plain(token), str(before.attrs["id"])))
            elif found and token.content:
                found[-1].text += plain(token) + " "
        return found

    @property
    def title(self) -> str:
        return self.sections[0].title

    def resolve(self, address: str) -> tuple[str, str] | None:
        """The file and anchor that a link on this page means. None if it leads out of the project."""
        parts = urlsplit(address)
        if parts.scheme or parts.netloc:
            return None
        return normpath(f"{Path(self.path).parent}/{parts.path}") if parts.path else self.path, parts.fragment

    def links(self, tokens: Sequence[Token] | None = None) -> Iterator[tuple[str, str]]:
        """Where its links and images lead, within the project."""
        for token in self.tokens if tokens is None else tokens:
            yield from self.links(token.children or ())
            if (address := token.attrGet("href") or token.attrGet("src")) and (place := self.resolve(str(address))):
                yield place


@dataclass(frozen=True)
class Entry:
    page: Page
    label: str
    topic: str


README = Page("README.md")


def plain(token: Token) -> str:
    if token.children is None:
        return token.content
    return "".join(" " if each.type == "softbreak" else each.content for each in token.children)


@cache
def pages() -> dict[str, Page]:
    return {file.stem: Page(f"docs/{file.name}") for file in sorted(Path(settings.RESOURCES, "docs").glob("*.md"))}


def page_at(path: str) -> Page | None:
    return next((page for page in pages().values() if page.path == path), None)


@cache
def attachments() -> set[str]:
    """The pictures and sample files that pages link to. No other file is served."""
    return {path for page in pages().values() for path, _anchor in page.links() if not page_at(path)}


@cache
def contents() -> dict[str, list[Entry]]:
    """Each table is a part of the manual. Its first heading names the part, and each row has a page and its topic."""
    start = next(at for at, token in enumerate(README.tokens) if token.attrGet("id") == "manual")
    cells = [cell for before, cell in pairwise(README.tokens[start:]) if before.type in ("th_open", "td_open")]
    parts: dict[str, list[Entry]] = {}
    for first, second in zip(cells[::2], cells[1::2], strict=True):
        if page := next((page_at(path) for path, _anchor in README.links([first])), None):
            parts[next(reversed(parts))].append(Entry(page, plain(first), plain(second)))
        else:
            parts[plain(first)] = []
    return parts
