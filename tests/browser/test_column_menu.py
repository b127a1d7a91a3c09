import pytest
from playwright.sync_api import expect

from tests.kitchen import calc

PEOPLE = "city,n\nOslo,1\n,2\nRome,3\nOslo,4\n"


def test_the_profile_covers_the_whole_column_and_says_where_it_comes_from(editor):
    editor.start("a,b\n" + "".join(f"{n},{'' if n == 5 else 1}\n" for n in range(20_000)), calc("c", "-a * b"))
    drawer = editor.menu("c")
    assert drawer.locator(".facts dd").all_inner_texts() == ["1", "19,999", "-19999", "0", "-1.00"]
    assert drawer.locator(".origins code").all_inner_texts() == ["a", "b"]
    expect(drawer.get_by_role("img", name="Histogram")).to_be_visible()


@pytest.mark.parametrize(
    ("button", "cities"),
    [
        ("Keep", ["Oslo", "Oslo"]),
        ("Exclude", ["null", "Rome"]),
        ("Sort descending", ["Rome", "Oslo", "Oslo", "null"]),
        ("Fill down", ["Oslo", "Oslo", "Rome", "Oslo"]),
    ],
)
def test_an_action_adds_an_ordinary_step(editor, button, cities):
    editor.start(PEOPLE)
    editor.go(editor.menu("city").get_by_role("button", name=button).first.click)
    assert editor.column("city") == cities
    assert len(editor.summaries()) == 1


def test_changing_type_splitting_a_formula_and_dropping(editor, page):
    editor.start("code,n\na-b,1\n")
    editor.menu("n").get_by_label("New type").select_option("text")
    editor.press("Change type")
    editor.menu("code")
    editor.press("Split")
    editor.type("Separator", "-")
    editor.menu("code_2")
    editor.press("New formula")
    page.keyboard.type(" || n ")
    editor.ready()
    editor.menu("code_1")
    editor.press("Drop")
    assert editor.column("code_2_new") == ["b1"]
    assert "code_1" not in editor.headers()
