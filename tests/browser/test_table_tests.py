from playwright.sync_api import expect

from tests.kitchen import calc


def test_a_saved_test_catches_a_change_on_apply(editor, page):
    editor.start("a\n1\n2\n", calc("b", "a + 1"))
    editor.press("Save as test")
    expect(page.get_by_text("The test passes.")).to_be_visible()
    editor.go(page.get_by_role("link", name="Back to the steps").click)
    editor.type("Formula", "a * 2")
    editor.button("Apply").click()
    editor.press("Show the differences")
    expect(page.locator(".difference del")).to_have_text(["3"])
    expect(page.locator(".difference ins")).to_have_text(["4"])

    editor.button("Edit").click()
    text = page.locator("dialog[open] textarea")
    text.fill("name: Doubles")
    editor.button("Save the test").click()
    expect(page.locator("dialog[open] .problem")).to_contain_text("This is required")
    text.fill("{name: Doubles, given: [{a: 4}], expect: [{b: 8}]}")
    editor.press("Save the test")
    expect(page.get_by_text("The test passes.")).to_be_visible()
    editor.press("Apply")
    expect(page.locator("#alerts")).to_contain_text("Applied as revision 1")


def test_a_command_runs_in_the_preview_once_it_is_tried(editor, page):
    editor.start("town\nEly\n", {"type": "command", "command": "sed", "args": ["s/Ely/Rye/"]})
    editor.press("Run it for the preview")
    assert editor.column("town") == ["Rye"]
