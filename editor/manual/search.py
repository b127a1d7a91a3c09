"""Finds the sections of the manual that hold all of some words."""

from dataclasses import dataclass

from .pages import Page, Section, pages

_MOST_HITS = 30
_EXCERPT_BEFORE, _EXCERPT_AFTER = 60, 160


@dataclass(frozen=True)
class Hit:
    page: Page
    section: Section
    excerpt: str


def search(query: str) -> list[Hit]:
    words = query.lower().split()
    phrase = " ".join(words)
    found = [
        (page, section)
        for page in pages().values()
        for section in page.sections
        if words and all(word in f"{page.title} {section.title} {section.text}".lower() for word in words)
    ]

    def weight(section: Section) -> tuple[int, ...]:
        title, text = section.title.lower(), section.text.lower()
        return phrase in title, phrase in text, sum(word in title for word in words), sum(map(text.count, words))

    found.sort(key=lambda each: weight(each[1]), reverse=True)
    return [Hit(page, section, _excerpt(section.text, phrase, words[0])) for page, section in found[:_MOST_HITS]]


def _excerpt(text: str, *wanted: str) -> str:
    at = next((text.lower().index(each) for each in wanted if each in text.lower()), 0)
    start = text.rfind(" ", 0, max(at - _EXCERPT_BEFORE, 0)) + 1
    end = text.find(" ", at + _EXCERPT_AFTER)
    return ("… " if start else "") + (text[start:] if end < 0 else text[start:end] + " …")
