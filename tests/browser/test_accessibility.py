import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.kitchen import calc, keep, select


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious(editor, page, scheme):
    found = []

    def check():
        violations = Axe().run(page).response["violations"]
        serious = [each for each in violations if each["impact"] in ("serious", "critical")]
        found.extend((page.url, each["id"], node["html"]) for each in serious for node in each["nodes"])

    page.emulate_media(color_scheme=scheme)
    sort = {"type": "sort", "by": [{"column": "a"}]}
    editor.start(
        "a,b,d\n1,0,01/02/2024\n4,2,\n", calc("q", "a / b", on_error="reject"), keep("q > 1"), sort, select("q")
    )
    for part in ("source", 1, 2, 3, 4, "target"):
        editor.select(part)
        check()
    editor.menu("q")
    check()
    editor.button("Add transformation").click()
    check()
    page.keyboard.press("Escape")
    editor.run()
    check()
    for link in ("Revision 1", "Test", "Stockpot", "Connections"):
        editor.go(page.get_by_role("link", name=link, exact=True).first.click)
        check()
    assert found == []


def test_a_step_is_added_and_run_by_keyboard_alone(editor, page):
    editor.start("n\n1\n2\n")
    page.keyboard.press("Control+k")
    page.keyboard.type("calc")
    editor.go(lambda: page.keyboard.press("Enter"))
    page.keyboard.type("twice = n * 2")
    editor.ready()
    page.locator("#column-1").focus()
    page.keyboard.press("Enter")
    expect(editor.button("Sort ascending")).to_be_focused()
    page.keyboard.press("Tab")
    editor.go(lambda: page.keyboard.press("Enter"))
    editor.go(lambda: page.keyboard.press("k"))
    expect(editor.field("Column")).to_have_value("twice")
    editor.go(lambda: page.keyboard.press("Control+Enter"))
    assert editor.download("data-result.csv") == b"n,twice\n2,4\n1,2\n"
