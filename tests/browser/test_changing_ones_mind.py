from playwright.sync_api import expect

from tests.browser.editor import Editor
from tests.kitchen import calc, keep, select

A, B, C = "a = n + 1", "b = n + 2", "c = n + 3"


def three_steps(editor):
    editor.start("n\n1\n", calc("a", "n + 1"), calc("b", "n + 2"), calc("c", "n + 3"))


def test_steps_are_moved_by_drag_and_by_keyboard(editor, page):
    three_steps(editor)
    editor.go(lambda: page.locator("#card-1").drag_to(page.locator("#card-2")))
    assert editor.summaries() == [B, A, C]
    editor.go(lambda: page.keyboard.press("Alt+ArrowDown"))
    assert editor.summaries() == [B, C, A]


def test_disable_duplicate_insert_remove_undo_and_redo(editor, page):
    three_steps(editor)
    editor.select(2)
    editor.press("Duplicate")
    editor.press("Disable")
    editor.button("Insert a step before this one").click()
    page.keyboard.type("filt")
    editor.go(lambda: page.keyboard.press("Enter"))
    editor.type("Condition", "b > 0")
    editor.type("Condition", "b > 1")
    assert editor.summaries() == [A, B, "b > 1", "Disabled", C]
    editor.press("Remove")
    editor.go(lambda: page.keyboard.press("Control+z"))
    assert editor.summaries()[2] == "b > 1"
    editor.press("Undo")
    assert editor.summaries()[2] == "Not finished yet"
    editor.press("Redo")
    editor.press("Redo")
    assert editor.summaries() == [A, B, "Disabled", C]


def test_renaming_carries_through_later_steps_even_past_another_columns_name(editor, page):
    editor.start("price,n\n2,3\n", calc("total", "price * n"), keep("total > price"), select("total", "price"))
    editor.select(1)
    for name in ("", "price", "price sum"):
        editor.type("Column", name)
    assert editor.summaries()[1:] == ['"price sum" > price', "price sum, price"]
    editor.select("source")
    editor.menu("price").get_by_label("New column name").fill("cost")
    editor.go(page.locator(".drawer").get_by_role("button", name="Rename").click)
    assert editor.summaries()[1:] == ["price sum = cost * n", '"price sum" > cost', "price sum, cost"]


def test_a_revision_shows_its_changes_and_can_be_restored(editor, page):
    three_steps(editor)
    editor.press("Apply")
    editor.type("Formula", "n * 9")
    editor.press("Apply")
    editor.go(page.locator(".crumbs > a").click)
    editor.go(page.get_by_role("link", name="Revision 2").click)
    expect(page.locator(".changes del")).to_have_text("n + 3")
    expect(page.locator(".changes ins")).to_have_text("n * 9")
    editor.go(page.get_by_role("link", name="Revision 1").click)
    editor.press("Restore this revision")
    editor.go(page.locator(".node").click)
    assert editor.summaries() == [A, B, C]


def test_a_stale_tab_gets_a_conflict_and_loses_nothing(editor, page):
    three_steps(editor)
    other = Editor(page.context.new_page(), editor.url)
    other.page.goto(page.url)
    other.type("Formula", "n + 100")
    editor.field("Formula").fill("n + 200")
    expect(page.get_by_role("alert")).to_contain_text("changed in another tab")
    expect(editor.field("Formula")).to_have_value("n + 200")
    editor.press("Keep my version as a copy")
    assert editor.summaries() == [A, B, "c = n + 100", "Disabled"]
    expect(editor.field("Formula")).to_have_value("n + 200")


def test_reload_and_back_keep_the_selected_step(editor, page):
    three_steps(editor)
    editor.select(1)
    editor.type("Formula", "n + 7")
    editor.select(2)
    page.reload()
    expect(editor.field("Column")).to_have_value("b")
    page.go_back()
    expect(editor.field("Formula")).to_have_value("n + 7")
