from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.mapper import Mapper

CUSTOMERS = """CustNo,first,last,E-Mail,since,town
1001,Ada,  novak ,ada@example.org,01/02/2024,Ely
1002,Bo,okafor,bo@example.org,03/04/2023,
1003,Cem, yilmaz,cem@example.org,05/06/2022,Bath
"""
CONTACTS = "customer_number: integer required\ndisplay_name: text required\nemail\ncustomer_since: date\nplace"


def test_a_customer_file_is_mapped_onto_another_schema_and_run(editor, page):
    mapper = Mapper(editor, CUSTOMERS, CONTACTS)
    expect(mapper.target("display_name")).to_contain_text("Required, and not mapped")

    mapper.source("last").drag_to(mapper.target("display_name"))
    mapper.ready()
    mapper.source("first").click()
    mapper.target("display_name").click()
    mapper.ready()
    last = page.get_by_role("region", name="Source last")
    trim = mapper.add(last.get_by_role("button", name="Add an atomic transformer"), "Trim")
    assert trim.locator("tbody tr:first-child code").all_text_contents() == ["  novak ", "novak"]
    mapper.piece("Join").get_by_label("Separator").fill(", ")
    case = mapper.add(editor.button("Add a transformer"), "Letter case")
    case.get_by_label("Change to").select_option(label="A capital for each word")
    expect(case.locator("tbody tr:first-child code")).to_have_text(["novak, Ada", "Novak, Ada"])
    violations = Axe().run(page).response["violations"]
    assert [each["id"] for each in violations if each["impact"] in ("serious", "critical")] == []

    mapper.press("Suggest mappings")
    expect(page.locator(".proposals")).to_contain_text("dd/MM/yyyy")
    mapper.press("Accept CustNo → customer_number")
    expect(page.locator("#lines .line:not(.proposed)")).to_have_count(2)
    mapper.press("Accept all")
    expect(page.locator("#tally")).to_have_text("4 of 5 mapped")

    mapper.source("town").focus()
    for key in ("Enter", "End", "Enter"):
        page.keyboard.press(key)
    mapper.ready()
    mapper.piece("Column place").get_by_label("Default").fill("unknown")
    assert editor.run() == "Succeeded"
    assert editor.download("data-result.csv").decode().splitlines() == [
        "customer_number,display_name,email,customer_since,place",
        '1001,"Novak, Ada",ada@example.org,2024-02-01,Ely',
        '1002,"Okafor, Bo",bo@example.org,2023-04-03,unknown',
        '1003,"Yilmaz, Cem",cem@example.org,2022-06-05,Bath',
    ]


def test_two_hundred_columns_a_side_by_keyboard(editor, page):
    csv = ",".join(f"Field {n}" for n in range(200)) + ",odd\n" + "x," * 200 + "y\n"
    mapper = Mapper(editor, csv, "\n".join(["rest: integer", *(f"field_{n}" for n in reversed(range(200)))]))
    mapper.press("Suggest mappings")
    mapper.press("Accept all")
    expect(page.locator("#tally")).to_contain_text("200 of 201 mapped")

    mapper.target("rest").focus()
    page.keyboard.type("field_150")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(mapper.source("Field 150")).to_be_in_viewport()
    expect(page.locator("#lines .chosen")).to_have_count(1)
    page.keyboard.press("Delete")
    expect(mapper.target("field_150")).to_contain_text("Not mapped")

    page.keyboard.press("ArrowLeft")
    for key in ("End", "Enter", "r", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(mapper.target("rest")).to_contain_text("Gets text, needs integer")
    expect(page.locator("#selection-result")).to_contain_text("cannot be converted to integer")
    page.keyboard.press("Control+z")
    expect(mapper.target("rest")).to_contain_text("Not mapped")
