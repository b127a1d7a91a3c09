"""A page of the manual as HTML, with its links turned into the product's addresses."""

from collections.abc import Sequence
from typing import Any

from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language, gettext
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from .pages import MARKDOWN, Page, page_at


def page_url(name: str, anchor: str = "") -> str:
    return reverse("manual-page", args=[name]) + (anchor and f"#{anchor}")


def as_html(page: Page) -> SafeString:
    options = OptionsDict({**MARKDOWN.options, "highlight": _highlighted})  # type: ignore[typeddict-item]
    return mark_safe(_Renderer().render(page.tokens, options, {"page": page}))


def _highlighted(code: str, language: str, _attributes: str) -> str:
    try:
        return highlight(code, get_lexer_by_name(language), HtmlFormatter(nowrap=True))
    except ClassNotFound:
        return ""  # which leaves the escaping to the renderer


def _url(page: Page, address: Any) -> str:
    if not (place := page.resolve(address)):
        return str(address)
    other = page_at(place[0])
    return page_url(other.name, place[1]) if other else reverse("manual-file", args=[place[0]])


class _Renderer(RendererHTML):
    """Each public method draws the tokens of its name."""

    def link_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return format_html('<a href="{}">', _url(env["page"], tokens[idx].attrs["href"]))

    def image(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return format_html('<img src="{}" alt="{}">', _url(env["page"], tokens[idx].attrs["src"]), tokens[idx].content)

    def table_open(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return '<div class="table" tabindex="0"><table>'

    def table_close(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return "</table></div>"

    def strong_close(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        """The manual is in English, so a label that it quotes is followed by what the reader's screen says."""
        label, end = tokens[idx - 1].content, f"</{tokens[idx].tag}>"
        if label and tokens[idx - 2].nesting == 1 and (shown := gettext(label)) != label:
            return end + format_html(' <span class="on-screen" lang="{}">{}</span>', get_language(), shown)
        return end

    em_close = strong_close
