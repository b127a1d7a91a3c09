from playwright.sync_api import expect

from transformers.catalogue import STEPS


def test_a_join_and_a_total_are_built_in_generated_forms_and_drawn(editor, page):
    editor.new_pipeline()
    editor.upload("people.csv", "id,name\n7,Ana\n8,Bo\n")
    editor.upload("sales.csv", "person,amount\n8,0.10\n7,5\n8,0.20\n9,1\n")
    editor.add("Join")
    page.locator("[name='s.table']").select_option(label="people")
    editor.ready()
    page.locator("[name='s.keys.0.key']").select_option(label="person")
    page.locator("[name='s.keys.0.value']").select_option(label="id")
    editor.ready()
    assert editor.column("name") == ["Bo", "Ana", "Bo", "null"]

    editor.add(str(STEPS["aggregate"].label))
    editor.field("name").check()
    page.locator("[name='s.columns.0.key']").fill("total")
    page.locator("[name='s.columns.0.value']").fill("sum(amount)")
    editor.button("Add another").click()
    page.keyboard.type("sales")
    page.keyboard.press("Tab")
    page.keyboard.type("count(*)")
    editor.ready()
    assert (editor.column("total"), editor.column("sales")) == (["0.30", "5.00", "1.00"], ["2", "1", "1"])

    editor.go(page.locator(".crumbs > a").click)
    expect(page.locator(".node")).to_have_count(2)
    expect(page.locator(".arrow")).to_have_count(1)
