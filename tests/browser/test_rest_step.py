import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.shop_api import TOKEN, shop_api
from tests.test_serve import descendants


@pytest.fixture
def api():
    with shop_api() as started:
        yield started


def choose_operation(editor, words):
    editor.page.get_by_label("Find an operation").fill(words)
    expect(editor.page.locator(".operations .operation:visible")).to_have_count(1)
    editor.go(lambda: editor.page.keyboard.press("Enter"))


def test_a_get_and_a_post_step_are_built_from_a_description(editor, page, api):
    dialog = page.locator("#rest-dialog")
    editor.start('product,price\nlid/2,1.50\n"big ""pot""",19.90\n')
    editor.add("REST API")
    editor.field("API description").fill(f"{api.url}/openapi.yaml")
    editor.button("Download").click()
    editor.press(f"Allow {api.host}")
    choose_operation(editor, "catalogue")
    expect(editor.field("Server")).to_have_value(f"{api.url}/v1")
    expect(editor.field("product")).to_have_value("${product}")
    expect(page.locator("[data-setting=query] .problem")).to_contain_text("requires “currency”")
    editor.type("currency", "EUR")
    editor.button("Choose fields").click()
    for label in ("$.title", "Rows from $.stock", "$.stock[*].count"):
        dialog.get_by_label(label, exact=True).check()
    editor.press("Use these fields")
    assert api.calls == []
    editor.button("Test").click()
    expect(dialog).to_contain_text("/v1/products/lid%2F2?currency=EUR")
    editor.button("Choose fields from these answers").click()
    expect(dialog.locator(".tree")).to_contain_text("LID/2")
    editor.button("Show the described fields").click()
    expect(dialog.locator(".tree")).to_contain_text("What the shop calls it")
    editor.button("Use these fields").press("Escape")
    expect(page.locator(".grid tbody tr")).to_have_count(4)
    assert editor.column("count") == ["5", "0", "9", "0"]

    editor.add("REST API")
    editor.field("API description").fill(f"{api.url}/openapi.yaml")
    editor.press("Download")
    choose_operation(editor, "quote")
    expect(editor.field("Body")).to_have_value('{\n  "product": "text",\n  "price": 0,\n  "note": "text"\n}')
    editor.type("Body", '{"product": "${title}", "price": ${product}}')
    expect(page.locator("[data-setting=body] .problem")).to_contain_text("“price” must be a number, not text")
    editor.type("Body", '{"product": "${title}", "price": ')
    page.keyboard.type("${pri")
    expect(page.get_by_role("option", name="price decimal")).to_be_visible()
    page.keyboard.press("Enter")
    page.keyboard.type("}")
    page.get_by_text("Advanced").click()
    editor.field("Include the HTTP status").check()
    editor.choose("Execution mode", "One at a time")
    editor.button("New connection").click()
    dialog.get_by_label("Name", exact=True).fill("shop")
    dialog.get_by_label("Authorization").select_option("Bearer token")
    dialog.get_by_label("Token", exact=True).fill(TOKEN)
    editor.press("Save and use")
    editor.button("Test").click()
    expect(dialog).to_contain_text('"price": 1.50')
    assert TOKEN not in page.content()
    editor.button("Choose fields from these answers").click()
    dialog.get_by_label("$.quote.price").check()
    editor.press("Use these fields")
    assert editor.column("http_status")[:3] == ["201"] * 3

    assert editor.run() == "Succeeded"
    assert editor.download("data-result.csv").decode().splitlines() == [
        "product,price,title,count,quote_price,http_status",
        "lid/2,1.50,LID/2,5,1.5,201",
        "lid/2,1.50,LID/2,0,1.5,201",
        '"big ""pot""",19.90,"BIG ""POT""",9,19.9,201',
        '"big ""pot""",19.90,"BIG ""POT""",0,19.9,201',
    ]


def running_worker(server):
    """Of this server's processes, the one that has kept answers open."""
    for pid in descendants(server.process.pid)[0]:
        with suppress(FileNotFoundError):
            if any(".answers" in os.path.realpath(file) for file in Path(f"/proc/{pid}/fd").iterdir()):
                return int(pid)
    pytest.fail("No worker is writing answers.")


@pytest.mark.skipif(sys.platform != "linux", reason="The worker is found through /proc.")
def test_a_killed_run_is_retried_without_calling_twice(editor, page, server, api):
    step = {"type": "rest_api", "server": api.url, "path": "/products/${product}", "concurrency": 1}
    columns = [{"name": "title", "path": "$.title"}]
    editor.start("product\n" + "".join(f"p{n}\n" for n in range(10)), step | {"columns": columns})
    assert editor.run() == "Failed"
    api.stalls_at = "p6"
    editor.press(f"Allow {api.host}")
    assert api.stalled.wait(30)
    log = server.errors.read_text()
    os.kill(running_worker(server), signal.SIGKILL)
    expect(page.get_by_role("alert").first).to_contain_text("The worker stopped")

    api.stalls_at = None
    editor.press("Retry")
    assert editor.download("out.csv").decode() == "product,title\n" + "".join(f"p{n},P{n}\n" for n in range(10))
    assert api.calls == [f"/products/p{n}" for n in (0, 1, 2, 3, 4, 5, 6, 6, 7, 8, 9)]
    deadline = time.monotonic() + 20
    while "WorkerLostError" not in server.errors.read_text() and time.monotonic() < deadline:
        time.sleep(0.05)
    server.errors.write_text(log)  # Celery logs the kill with a traceback, which the fixture would take for a fault


def test_a_source_is_allowed_and_tested_in_one_click(editor, page, api):
    editor.start("a\n1\n")
    expect(editor.button("Test")).to_be_hidden()
    editor.choose("Type", "REST API")
    editor.type("URL", f"{api.url}/products/lid")
    editor.button("Test").click()
    editor.button(f"Allow {api.host}").click()
    expect(page.locator(".grid")).to_contain_text("Rye")
    expect(page.locator(".pins")).to_contain_text("count")
    assert api.calls == ["/products/lid"]
