"""The editor in Chromium on a large upload, and a run from it, against hand-written queries on the same file."""

import json
import statistics
import time
from pathlib import Path
from typing import Any

from tests.browser.editor import Editor
from tests.stockpot_server import Server, chromium, create_administrator

from . import orders
from .harness import compare, sql

# From the key going down until the frame after the grid is current again.
_KEYSTROKE = """() => { window.timed = new Promise((resolve) => addEventListener("keydown", ({timeStamp}) => {
    const workspace = document.querySelector(".workspace");
    new MutationObserver(() => workspace.dataset.state === "fresh"
        && requestAnimationFrame(() => resolve(performance.now() - timeStamp))).observe(workspace, {attributes: true});
}, {once: true})); }"""
_PROFILE = """(position) => new Promise((resolve) => {
    const start = performance.now(), drawer = document.querySelector(".drawer");
    new MutationObserver(() => drawer.querySelector(".facts")
        && requestAnimationFrame(() => resolve(performance.now() - start))).observe(drawer, {childList: true});
    document.getElementById(`column-${position}`).click();
})"""
_TRANSFERRED = "() => performance.getEntries().reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0)"


def _twenty_steps() -> list[Any]:
    formulas = ["net * 1.19", "year(day)", "length(email)", "left(postcode, 2)", "if(units > 4, 'bulk', 'single')"]
    more = [
        {"type": "calculated_column", "column": f"extra_{number}", "formula": formulas[number % len(formulas)]}
        for number in range(14)
    ]
    return [*orders.STEPS[:-1], *more, {"type": "calculated_column", "column": "score", "formula": "units + 1"}]


def _open(editor: Editor, steps: list[Any]) -> None:
    table = {"name": "orders", "source": {"type": "csv", "path": "orders.csv"}, "steps": steps}
    editor.import_file(json.dumps({"format": 1, "tables": [table | {"target": {"type": "csv", "path": "out.csv"}}]}))
    editor.go(editor.page.locator(".node").click)
    editor.page.locator("[data-awaits-copy]").wait_for(state="detached", timeout=300_000)


def _show(name: str, value: float, unit: str) -> None:
    print(f"{name:<58} {value:8.0f} {unit}", flush=True)


def measure(folder: Path, scale: float) -> None:
    source = orders.write(folder / "orders.csv", int(5_000_000 * scale))
    with chromium() as browser, Server(folder / "data") as server:
        cookies = create_administrator(browser, server)
        page = browser.new_context(storage_state=cookies, viewport={"width": 1440, "height": 900}).new_page()
        editor = Editor(page, server.url)
        editor.new_pipeline()
        start = time.perf_counter()
        page.locator("input[data-upload]").set_input_files(source)
        page.locator(".grid").wait_for(timeout=300_000)
        _show("upload to first rows", 1000 * (time.perf_counter() - start), "ms")
        page.locator("[data-awaits-copy]").wait_for(state="detached", timeout=300_000)
        _show("upload to columnar copy", 1000 * (time.perf_counter() - start), "ms")

        page.evaluate("() => { window.clicks = 0; addEventListener('click', (e) => window.clicks += e.isTrusted) }")
        editor.add("Calculated column")
        page.keyboard.type("twice = units * 2")
        editor.ready()
        assert editor.column("twice")
        _show("clicks from upload to a calculated column", page.evaluate("window.clicks"), "")

        _open(editor, _twenty_steps())
        _typing_and_profiles(editor)
        fresh = browser.new_context(storage_state=cookies).new_page()
        fresh.goto(page.url)
        Editor(fresh, server.url).ready()
        _show("editor page with an empty cache", fresh.evaluate(_TRANSFERRED) / 1000, "kB")

        def run() -> None:
            editor.button("Run").click()
            page.wait_for_function("() => document.querySelector('#page:not(.old) h1 .succeeded')", polling=20)
            page.evaluate("document.querySelector('#page').classList.add('old')")

        _open(editor, orders.STEPS)
        compare("click on Run to its result, from an upload", run, sql(orders.by_hand(source, folder / "theirs.csv")))


def _typing_and_profiles(editor: Editor) -> None:
    page, times = editor.page, []
    editor.field("Formula").press("End")
    for key in ["7", "Backspace", "3", "5", "Backspace", "2", "Backspace", "Backspace"] * 3:
        page.evaluate(_KEYSTROKE)
        page.keyboard.press(key)
        times.append(page.evaluate("window.timed"))
    _show("keystroke to updated grid, 20 steps, median", statistics.median(times), "ms")
    for name in ("id", "day", "email", "region", "price", "net", "host", "score"):
        times = [page.evaluate(_PROFILE, editor.headers().index(name)) for _round in range(3)]
        _show(f"whole-column profile of {name}, median", statistics.median(times), "ms")
