from tests.browser.newcomer import Newcomer
from tests.manual.terminal import environment


def test_a_newcomer_with_a_german_browser_follows_the_tutorial(browser, server, tmp_path):
    with browser.new_context(storage_state=server.cookies, locale="de") as context:
        Newcomer(context.new_page(), server.url, "de", tmp_path, environment(tmp_path)).follow()
