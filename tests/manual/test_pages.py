"""The manual is complete, current and without loose ends."""

import importlib
from pathlib import Path

import pytest

from editor.manual.pages import contents, pages
from tests.manual import references
from tests.manual.blocks import BLOCKS, CLAIMED, PAGES, SHOWN_STEPS, holding

ROOT = Path(__file__).parents[2]
# The page, words from the block, and why no test in this folder runs it.
NOT_RUN_HERE = [
    ("README", "make run", "It installs from the network, and runs these tests."),
    ("deployment", "proxy_pass", "It configures the system’s nginx, on port 443 and with a certificate."),
    ("tutorial", "region,sales", "tests/browser/test_tutorial.py compares it with the download."),
    ("tutorial", "stockpot run", "tests/browser/test_tutorial.py runs it on the exported pipeline."),
]


@pytest.mark.parametrize("name", references.PAGES)
def test_a_reference_is_current(name):
    assert (references.DOCS / name).read_text("utf-8") == references.made(name), "Run `make manual`."


def test_the_readme_lists_each_page_once():
    assert sorted(entry.page.name for part in contents().values() for entry in part) == sorted(pages())


def test_links_lead_to_files_and_headings():
    anchors = {page.path: {"", *(section.anchor for section in page.sections)} for page in PAGES.values()}
    broken = [
        f"{page.path}: {path}#{anchor}"
        for page in PAGES.values()
        for path, anchor in page.links()
        if not (ROOT / path).is_file() or anchor not in anchors.get(path, {""})
    ]
    assert broken == []


def test_every_block_is_run():
    for file in Path(__file__).parent.glob("test_*.py"):
        importlib.import_module(f"{__package__}.{file.stem}")
    excused = [holding(page, words) for page, words, _why in NOT_RUN_HERE]
    assert [each for each, blocks in zip(NOT_RUN_HERE, excused, strict=True) if len(blocks) != 1] == []
    covered = CLAIMED.union(*SHOWN_STEPS, *excused)
    assert [f"{block} {block.text[:40]!r}" for block in BLOCKS if block not in covered] == []
