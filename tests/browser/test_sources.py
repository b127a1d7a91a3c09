import sqlite3
from urllib.parse import unquote, urlsplit

import psycopg
from playwright.sync_api import expect

from tests.kitchen import calc

GERMAN = "Umsätze 2024\n\nArtikel;Preis;Tag;Menge\n"
GERMAN += "Stühle;1.234,50;03.04.2024;4\nTüren;0,75;05.06.2024;-\nTische;9,00;07.08.2024;2\n"


def test_the_form_shows_what_was_detected_and_settles_doubts_in_one_click(editor, page):
    editor.start(GERMAN.encode("cp1252"))
    expect(editor.field("Encoding")).to_have_attribute("placeholder", "Detected: cp1252")
    expect(editor.field("Header row")).to_have_attribute("placeholder", "Detected: 3")
    expect(editor.field("Separator").locator(":checked")).to_have_text("Detected: Semicolon")
    expect(page.locator(".notice").first).to_contain_text("Umsätze 2024")
    assert editor.column("Preis") == ["1234.50", "0.75", "9.00"]

    editor.press("Read as date like dd.MM.yyyy")
    assert editor.column("Tag") == ["2024-04-03", "2024-06-05", "2024-08-07"]
    editor.press("Treat - as empty in this file")
    assert editor.column("Menge") == ["4", "null", "2"]
    editor.choose("Preis", "text")
    assert editor.column("Preis") == ["1.234,50", "0,75", "9,00"]
    assert editor.column("Tag")[0] == "2024-04-03"


def test_next_months_file_keeps_the_steps_and_names_what_changed(editor, page):
    editor.start("id,qty,note\n1,2,x\n", calc("double", "qty * 2", name="Twice"))
    editor.select("source")
    editor.choose("id", "text")
    editor.upload("february.csv", "id,qty,note\n7,5,y\n", "#settings input[data-upload]")
    assert editor.run() == "Succeeded"
    assert editor.download("out.csv") == b"id,qty,note,double\n7,5,y,10\n"

    page.go_back()
    editor.ready()
    editor.upload("march.csv", "id,qty\n8,many\n", "#settings input[data-upload]")
    verdict = page.locator("#verdict")
    expect(verdict).to_contain_text("“qty” was integer and is now text. Steps that use it: 1 (Twice).")
    expect(verdict).to_contain_text("“note” is missing")
    editor.press("Accept the file's columns as they are now")
    expect(verdict).not_to_contain_text("missing")


def test_a_large_file_shows_its_first_rows_and_is_then_typed_by_all(editor, page):
    editor.start("n,code\n" + "".join(f"{n},{n}\n" for n in range(500_000)) + "0,X9\n")
    assert editor.column("n")[:2] == ["0", "1"]
    expect(page.locator(".status")).to_contain_text("of 500,001 rows")
    assert page.locator(".grid thead .type").all_inner_texts() == ["integer", "text"]


def test_an_uploaded_sqlite_file_offers_its_tables(editor, tmp_path):
    with sqlite3.connect(tmp_path / "shop.db") as database:
        database.executescript("CREATE TABLE a (n INTEGER); CREATE TABLE b (s TEXT); INSERT INTO b VALUES ('x')")
    editor.new_pipeline()
    editor.upload("shop.db", (tmp_path / "shop.db").read_bytes())
    editor.choose("Table", "b")
    assert editor.column("s") == ["x"]


def test_several_tables_come_from_a_connection_that_is_never_shown(editor, page, postgres_url):
    with psycopg.connect(postgres_url) as database:
        database.execute("CREATE TABLE pots AS SELECT 1.50 AS price; CREATE TABLE lids AS SELECT 'glass' AS kind")
    address = urlsplit(postgres_url)
    page.goto(f"{editor.url}/connections/")
    parts = {"Name": "kitchen", "Host": address.hostname, "Port": str(address.port), "Database": address.path[1:]}
    for label, value in (parts | {"User": address.username, "Password": unquote(address.password or "")}).items():
        page.get_by_label(label, exact=True).fill(value)
    editor.press("Save and test")
    editor.press(f"Allow {address.hostname}:{address.port}")
    expect(page.get_by_text("The connection “kitchen” works.")).to_be_visible()
    assert address.username not in page.content()

    editor.new_pipeline()
    editor.go(page.get_by_role("link", name="From a database").click)
    page.get_by_label("pots").check()
    page.get_by_label("lids").check()
    editor.press("Add tables")
    assert str(address.port).encode() not in editor.download("Export")
    assert editor.run() == "Succeeded"
    assert editor.download("pots-result.csv") == b"price\n1.50\n"
