"""How much slower the mapping editor answers at 200 columns a side than at 10.

Run from the project's root: python -m benchmarks.mapping_editor
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tests.browser.editor import Editor
from tests.browser.mapper import Mapper
from tests.stockpot_server import Server, chromium, create_administrator

# From the click to the frame that shows its answer.
_FRESH = "() => document.querySelector('.mapper').dataset.state === 'fresh'"


def measure(editor: Editor, width: int) -> dict[str, float]:
    csv = ",".join(f"Field {n}" for n in range(width)) + "\n" + (",".join(["some text"] * width) + "\n") * 1000
    mapper = Mapper(editor, csv, "\n".join(f"field_{n}: text" for n in range(width)))

    def timed(click: Callable[[], None]) -> float:
        start = time.perf_counter()
        click()
        editor.page.wait_for_function(_FRESH)
        return time.perf_counter() - start

    def clicking(selector: str) -> Callable[[], None]:
        return partial(editor.page.dispatch_event, selector, "click")

    suggest = [timed(clicking("#suggest")) for _turn in range(5)]
    mapper.press("Accept all")
    select = [timed(clicking(f"#targets > [data-id=t{n}]")) for n in range(9)]
    return {"suggest": statistics.median(suggest), "select a mapping": statistics.median(select)}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser, Server(Path(folder) / "data") as server:
        page = browser.new_context(storage_state=create_administrator(browser, server), bypass_csp=True).new_page()
        narrow, wide = (measure(Editor(page, server.url), width) for width in (10, 200))
    for name, seconds in wide.items():
        print(f"{name}: {seconds * 1000:.0f} ms at 200 columns, {seconds / narrow[name]:.1f} times that at 10")


if __name__ == "__main__":
    main()
