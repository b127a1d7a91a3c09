"""With every marked text in full-width letters and all data in Greek, a plain Latin word on a page is unmarked."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from babel.messages.catalog import Catalog
from playwright.sync_api import expect

from stockpot.languages import catalogues
from stockpot.languages.compiling import compile_changed
from stockpot.languages.extraction import marked_text
from tests.browser.editor import Editor
from tests.kitchen import calc
from tests.stockpot_server import Server, create_administrator
from transformers.catalogue import SOURCES, STEPS, TARGETS

ROOT = Path(__file__).parents[2]
CARRIER = "ja"  # Django's own text has no Latin letters in it
# Names, units, file names and what users type, which are the same in every language.
UNTRANSLATED = re.compile(
    r"Stockpot|PostgreSQL|English|Deutsch|Español|admin|\S+ \(serve\)|\S*\.(csv|ndjson)|\b([KMGT]B|ms|UTC)\b"
    r"|^(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|string|ip)$|\b[a-z]+_[a-z]+\b|[dM/]+yyyy|\bnull\b"
)
# Includes what is hidden, since scripts show dialogs, templates and data attributes later.
VISIBLE_TEXT = """(html) => {
  const page = html ? new DOMParser().parseFromString(html, "text/html") : document;
  const found = [page.title];
  const read = (node) => {
    if (node.nodeType === Node.TEXT_NODE) found.push(node.data);
    if (node.matches?.("script, code, pre, kbd, datalist, [translate=no]")) return;
    for (const name of ["title", "alt", "aria-label", "hx-confirm", "data-confirm", "data-failed"])
      found.push(node.getAttribute?.(name) ?? "");
    if (!node.matches?.("textarea")) (node.content?.childNodes ?? node.childNodes).forEach(read);
  };
  read(page.body);
  return found;
}"""


def widened(text):
    kept_or_letter = r"%\(\w+\)\w|%[sd%]|<[^>]+>|&\w+;|([A-Za-z])"
    return re.sub(kept_or_letter, lambda found: chr(ord(found[1]) + 0xFEE0) if found[1] else found[0], text)


@pytest.fixture(scope="module")
def pseudo_server(browser, tmp_path_factory):
    """Serves a copy of the package that is laid out as a wheel is, with its own catalogue."""
    site = tmp_path_factory.mktemp("pseudo")
    package = shutil.copytree(ROOT / "stockpot", site / "stockpot")
    for name in ("templates", "static", "examples", "docs", "README.md"):
        (package / name).symlink_to(ROOT / name)
    catalogue = Catalog(CARRIER)
    for each in list(marked_text(ROOT))[1:]:
        text = widened(catalogues.forms(each.id)[-1])
        catalogue.add(each.id, (text,) if each.pluralizable else text, context=each.context)
    catalogues.write(catalogue, catalogues.po_file(package / "locale", CARRIER))
    compile_changed(package / "locale")
    with Server(site / "data", ["env", f"PYTHONPATH={site}", sys.executable, "-m", "stockpot"]) as server:
        server.cookies = create_administrator(browser, server)
        yield server


def table(name, *steps, **parts):
    ends = {"source": {"type": "csv", "path": "δ.csv"}, "target": {"type": "csv", "path": f"{name}.csv"}}
    return {"name": name, "steps": list(steps)} | ends | parts


def test_no_page_shows_unmarked_text(browser, pseudo_server):
    unmarked = {}

    def look(answer=None):
        for text in page.evaluate(VISIBLE_TEXT, answer and answer.text()):
            if re.search("[A-Za-z]{2}", UNTRANSLATED.sub("", text)):
                unmarked.setdefault(text.strip()[:100], (answer or page).url.removeprefix(editor.url))

    def visit(path):
        answer = page.request.get(editor.url + path, headers={"Accept-Language": CARRIER})
        assert answer.ok, path
        look(answer)

    def bring(*tables):
        editor.import_file(json.dumps({"format": 1, "name": "Π", "tables": tables}))
        return re.search(r"/pipelines/\d+/", page.url)[0]

    with browser.new_context(storage_state=pseudo_server.cookies, locale=CARRIER) as context:
        editor = Editor(page := context.new_page(), pseudo_server.url)
        page.goto(editor.url)
        look()
        page.get_by_role("button", name=widened("New pipeline")).click()
        page.get_by_label(widened("Name")).fill("Π")
        editor.press(widened("Create"))
        look()
        editor.upload("δ.csv", "α,β,γ\n1,0,01/02/2024\n4,2,\n")
        look()

        pipeline = bring(table("τ", calc("π", "α / β", on_error="reject")))
        page.goto(f"{editor.url}{pipeline}tables/0/1/")
        editor.ready()
        editor.menu("π")
        look()
        editor.press(widened("Run"))
        expect(page.locator("h1 .badge")).to_have_text(widened("Succeeded"))
        look()
        for path in ("", "revisions/1/", "sharing/", "tables/0/tests/", "automation/"):
            visit(pipeline + path)
        for path in (
            "/",
            "/runs/",
            "/connections/",
            "/account/preferences/",
            "/account/password/",
            "/account/tokens/",
            "/admin/",
        ):
            visit(path)
        page.goto(editor.url + "/admin/")
        for path in page.locator("#content-main th a").evaluate_all("links => links.map(link => link.pathname)"):
            visit(path)

        forms = [
            *(("1", {"steps": [{"type": name, "name": "σ"}]}) for name in STEPS.names()),
            *(("source", {"source": {"type": name}}) for name in SOURCES.names()),
            *(("target", {"target": {"type": name}}) for name in TARGETS.names()),
        ]
        pipeline = bring(*(table(f"τ{number}", **parts) for number, (_part, parts) in enumerate(forms)))
        look()
        for number, (part, _parts) in enumerate(forms):
            visit(f"{pipeline}tables/{number}/{part}/")
        visit(f"{pipeline}tables/{list(STEPS.names()).index('cookbook')}/1/cookbook/")

        context.clear_cookies()
        visit("/sign-in/")
    assert not unmarked, "\n".join(f"{path}: {text}" for text, path in unmarked.items())
