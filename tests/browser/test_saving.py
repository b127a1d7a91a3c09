"""What was typed is what runs."""

from playwright.sync_api import expect

from tests.kitchen import calc


def test_typing_through_the_source_form_updates_it_and_is_run(editor, page):
    editor.start("a,b\nc,d\n1,2\n3,4\n")
    editor.field("Header row").fill("2")
    page.keyboard.press("Tab")
    expect(editor.field("c")).to_be_visible()
    expect(editor.field("Rows to skip at the end")).to_be_focused()
    page.keyboard.type("1")
    page.keyboard.press("Control+Enter")
    expect(page.locator("h1 .badge")).to_have_text("Succeeded")
    assert editor.download("data-result.csv") == b"c,d\n1,2\n"


def test_a_save_that_failed_is_made_up_for_before_a_run(editor, page):
    editor.start("n\n1\n", calc("m", "n + 1"))
    page.context.set_offline(True)
    editor.field("Formula").fill("n + 5")
    expect(page.locator(".workspace")).to_have_attribute("data-state", "failed")
    page.context.set_offline(False)
    assert editor.run() == "Succeeded"
    assert editor.download("out.csv") == b"n,m\n1,6\n"


def test_parameters_that_were_not_saved_hold_a_run_back(editor, page):
    editor.new_pipeline()
    page.get_by_label("Parameter name").fill("rate")
    editor.button("Run").click()
    expect(page.locator("#alerts")).to_contain_text("Save the parameters first.")
    editor.press("Save parameters")
    expect(page.get_by_label("Parameter name").first).to_have_value("rate")
