"""The code blocks and tables of the README and the manual, and which blocks a test runs."""

from dataclasses import dataclass
from itertools import pairwise

import pytest

from editor.manual.pages import README, pages, plain
from transformers import document

PAGES = {"README": README, **pages()}
CLAIMED = set()


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{PAGES[self.page].path}:{self.line}"


@dataclass(frozen=True)
class Cell:
    text: str
    code: list[str]


BLOCKS = [
    Block(name, token.map[0] + 1, token.info, token.content)
    for name, page in PAGES.items()
    for token in page.tokens
    if token.type in ("fence", "code_block")
]
# A step, and after it the rows that it is given and gives.
SHOWN_STEPS = [
    (step, rows) for step, rows in pairwise(BLOCKS) if step.language == "yaml" and rows.text.startswith("# given\n")
]


def holding(page, words):
    return [block for block in BLOCKS if block.page == page and words in block.text]


def runs(page, **words):
    """Gives a test, for each keyword, the text of the one block on the page that holds those words."""
    found = {name: holding(page, each) for name, each in words.items()}
    CLAIMED.update(*(blocks for blocks in found.values() if len(blocks) == 1))
    texts = [blocks[0].text if len(blocks) == 1 else None for blocks in found.values()]
    return pytest.mark.parametrize(list(words), [texts], ids=[page])


def parsed(text):
    """YAML as a pipeline file reads it."""
    return document.parse(text.encode())


def table(page, *headings):
    """The rows of the page's table with these headings."""
    tables = []
    for before, token in pairwise(PAGES[page].tokens):
        if token.type == "table_open":
            tables.append([])
        elif token.type == "tr_open":
            tables[-1].append([])
        elif before.type in ("th_open", "td_open"):
            code = [each.content for each in token.children if each.type == "code_inline"]
            tables[-1][-1].append(Cell(plain(token), code))
    [rows] = [rows[1:] for rows in tables if tuple(cell.text for cell in rows[0]) == headings]
    return rows
