import pytest
from playwright.sync_api import expect

GAPS = "n,city\n1,Oslo\n2,\n3,\n4,Rome\n"


@pytest.mark.parametrize(("engine", "keyword"), [("Python", "and"), ("JavaScript", "null")])
def test_filling_down_a_column(editor, page, engine, keyword):
    editor.start(GAPS)
    editor.add("Script")
    editor.choose("Engine", engine)
    page.get_by_text("Insert a snippet").click()
    editor.button("Fill down from the previous row").click()
    page.locator(".script-columns").get_by_label("Name").fill("city")
    editor.ready()

    assert keyword in page.locator(".token-keyword").all_inner_texts()
    assert editor.column("city") == ["Oslo", "Oslo", "Oslo", "Rome"]
    assert editor.run() == "Succeeded"
    assert editor.download("data").split()[2] == b"2,Oslo"


def test_typing_a_script_with_help_and_mistakes(editor, page):
    editor.start(GAPS, {"type": "script", "code": "n", "columns": [{"name": "city"}], "timeout_ms": 300})
    editor.select("1")
    code = editor.field("Script")
    code.fill("")
    for typed in ("if rowN", " > 3:\nci"):
        code.press_sequentially(typed)
        code.press("Tab")
    code.press_sequentially(" = (")
    expect(code).to_have_value("if rowNumber > 3:\n    city = (")
    expect(page.locator("#s-code-problem")).to_contain_text("Line 2: SyntaxError")
    expect(page.locator(".code-line:has(.token-wrong)")).to_have_text("city = (")

    code.fill("while True: pass")
    expect(page.locator(".workspace")).to_contain_text("time limit")
    editor.type("Script", "city = n * 2")
    assert editor.column("city") == ["2", "4", "6", "8"]

    code.press("Escape")
    code.press("Tab")
    expect(code).not_to_be_focused()
