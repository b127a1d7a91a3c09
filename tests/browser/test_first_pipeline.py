import pytest
from playwright.sync_api import expect

from tests.kitchen import calc

ORDERS = "id,zip,price,quantity\n1,00501,211.83,7\n2,10115,0.10,3\n3,,19.99,0\n4,01067,45.00,2\n"
RESULT = b"id,zip,total,each\n1,00501,1482.81,211.83\n4,01067,90.00,45\n"
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.querySelector(".dropzone").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def test_from_a_dropped_file_to_an_exact_download(editor, page):
    editor.new_pipeline("Orders")
    editor.go(lambda: page.evaluate(DROP, ["shop.csv", ORDERS]))
    assert page.locator(".grid thead .type").all_inner_texts() == ["integer", "text", "decimal", "integer"]

    editor.add("Calculated column", "Line total")
    editor.type("Formula", "total = prize * quantity")
    expect(page.locator("#s-formula-problem")).to_contain_text("Did you mean “price”?")
    expect(editor.button("Add transformation")).to_be_disabled()
    assert "total" not in editor.headers()
    page.reload()
    expect(editor.field("Formula")).to_have_value("prize * quantity")
    editor.type("Formula", "price * quantity")
    expect(page.get_by_text("Transformation validated")).to_be_visible()
    assert editor.column("total") == ["1482.81", "0.30", "0.00", "90.00"]

    editor.add("Calculated column", "Per item")
    editor.type("Formula", "each = total / quantity")
    page.get_by_text("More settings", exact=True).click()
    editor.field("When a row fails").select_option(label="Set the row aside")
    editor.add("Filter")
    editor.type("Condition", "total >= 50")
    editor.add("Select columns")
    for name in ("id", "zip", "total", "each"):
        editor.field(name).check()

    editor.press("Apply")
    expect(page.get_by_text("Applied as revision 1.")).to_be_visible()
    exported = editor.download("Export")
    assert editor.run() == "Succeeded"
    assert editor.download("shop-result.csv") == RESULT
    assert b'"row":3,"reason":"Division by zero."' in editor.download("shop-result.rejects.ndjson")
    assert page.get_by_role("row", name="Per item").locator("td").all_inner_texts() == ["4", "3", "0", "1"]
    assert page.get_by_role("row", name="Filter").locator("td").all_inner_texts() == ["3", "2", "1", "0"]
    expect(page.locator(".log")).to_contain_text("4 read, 2 written, 1 rejected")

    editor.import_file(exported)
    assert editor.run() == "Succeeded"
    assert editor.download("shop-result.csv") == RESULT


@pytest.mark.parametrize("position", range(5))
def test_each_example_opens_and_runs(editor, page, position):
    page.goto(editor.url)
    editor.go(page.locator(".tiles .tile").nth(position).click)
    assert editor.run() == "Succeeded"


def test_a_failed_run_names_the_row_and_offers_no_result(editor, page):
    editor.start("a,b\n1,1\n2,0\n", calc("q", "a / b", name="Ratio"))
    assert editor.run() == "Failed"
    expect(page.get_by_role("alert")).to_contain_text("step 1 (Ratio), row 2: Division by zero.")
    assert not page.locator(".tile.file").count()


def test_apply_lists_the_problems_and_leads_to_them(editor, page):
    editor.start("a\n1\n", calc("x", "b"), calc("y", "a"))
    editor.button("Run").click()
    editor.go(page.get_by_role("alert").get_by_role("link").click)
    expect(editor.field("Formula")).to_have_value("b")


def test_the_last_keystroke_is_in_the_run_that_follows_at_once(editor, page):
    editor.start("a\n1\n", calc("x", "a"))
    editor.field("Formula").fill("a + 41")
    page.keyboard.press("Control+Enter")
    expect(page.locator("h1 .badge")).to_have_text("Succeeded")
    assert editor.download("out.csv") == b"a,x\n1,42\n"


def test_a_long_run_shows_progress_and_can_be_cancelled(editor, page):
    slow = calc("d", "CASE WHEN n > 10000 THEN levenshtein(repeat('ab', 400) || n, repeat('ba', 400)) END")
    editor.start("n\n" + "".join(f"{n}\n" for n in range(200_000)), slow)
    editor.press("Run")
    expect(page.locator("h1 .badge")).to_have_text("Running")
    expect(page.get_by_role("progressbar")).to_be_visible()
    editor.button("Cancel").click()
    expect(page.locator("h1 .badge")).to_have_text("Cancelled", timeout=60_000)
