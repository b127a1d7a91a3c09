import pytest

from tests.browser.editor import Editor
from tests.stockpot_server import CHROMIUM, Server, chromium, create_administrator


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not on the PATH.")
    with chromium() as started:
        yield started


@pytest.fixture(scope="package")
def server(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server") / "data") as started:
        started.cookies = create_administrator(browser, started)
        yield started
    assert "Traceback" not in started.errors.read_text()


@pytest.fixture
def editor(browser, server):
    faults = []
    with browser.new_context(storage_state=server.cookies, viewport={"width": 1440, "height": 900}) as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        context.on("response", lambda response: response.status >= 500 and faults.append(response.url))
        yield Editor(context.new_page(), server.url)
    assert not faults


@pytest.fixture
def page(editor):
    return editor.page
