import json

from playwright.sync_api import expect


def test_a_job_is_imported_edited_and_run(editor, page):
    operations = [{"_op": "data_generator", "size": 3}, {"_op": "stdout", "limit": 1}]
    editor.import_file(json.dumps({"workers": 2, "operations": operations}))
    expect(page.locator("#alerts")).to_contain_text("These settings are left out: workers.")
    editor.go(page.locator(".node").click)
    editor.select("source")

    last = page.locator("#settings .entry").last
    expect(last.get_by_label("From")).to_have_value("7850")
    last.get_by_label("Generator").select_option(label="Text from a pattern")
    expect(last.get_by_label("From")).to_be_hidden()
    last.get_by_label("Pattern", exact=True).fill("same")
    expect(page.locator(".grid td", has_text="same")).to_have_count(3)

    assert editor.run() == "Succeeded"
    expect(page.get_by_text('"bytes":"same"')).to_have_count(1)
