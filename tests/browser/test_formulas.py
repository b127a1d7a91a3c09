from playwright.sync_api import expect

from tests.kitchen import calc


def test_completion_offers_typed_columns_and_functions_with_help(editor, page):
    editor.start("Unit Price,name\n2.50,lid\n", calc("made", "1"))
    editor.add("Calculated column")
    page.keyboard.type("x = rou")
    expect(page.locator(".suggestions")).to_contain_text("halves away from zero")
    expect(page.locator(".suggestions code")).to_have_text("round(1.005, 2) → 1.01")
    page.keyboard.press("Tab")
    page.keyboard.type("unit")
    expect(page.get_by_role("option", name="Unit Price decimal")).to_be_visible()
    page.keyboard.press("Enter")
    page.keyboard.type(") + mad")
    page.keyboard.press("Enter")
    expect(editor.field("Formula")).to_have_value('x = round("Unit Price") + made')
    editor.ready()
    assert editor.column("x") == ["4"]


def test_the_faulty_part_is_underlined(editor, page):
    editor.start("name\nlid\n", calc("x", "1"))
    editor.type("Formula", "x = '😀' || upper(nmae)")
    expect(page.locator(".token-wrong")).to_have_text("nmae")
    expect(page.locator(".token-function")).to_have_text("upper")


def test_a_comparison_in_a_named_column_is_no_assignment(editor):
    editor.start("status\npaid\nopen\n", calc("is_paid", "1"))
    editor.type("Formula", "status = 'paid'")
    assert editor.column("is_paid") == ["true", "false"]


def test_a_filter_is_built_from_column_operator_and_value(editor, page):
    editor.start("name,n\nO'Hara,1\nO'Hara,5\nLee,7\n")
    editor.add("Filter")
    page.locator("#builder-value").fill("O'Hara")
    editor.button("Add to condition").click()
    expect(editor.field("Condition")).to_have_value("name = 'O''Hara'")
    editor.field("Column to test").select_option("n")
    editor.field("Operator").select_option("greater")
    page.wait_for_load_state("networkidle")
    page.locator("#builder-value").fill("2")
    editor.button("Add to condition").click()
    expect(editor.field("Condition")).to_have_value("name = 'O''Hara'\nAND n > 2")
    editor.ready()
    assert editor.column("n") == ["5"]
