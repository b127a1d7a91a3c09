"""A real `stockpot serve`, and a browser to use it with. Benchmarks use these too."""

import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

PASSWORD = "simmer-gently-42"
CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


class Server:
    def __init__(self, data, command=(sys.executable, "-m", "stockpot")):
        self.data = data
        self.errors = data.with_suffix(".log")
        arguments = [*command, "serve", "--port", "0", "--data", str(data)]
        with self.errors.open("w") as log:
            self.process = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=log, text=True, cwd=data.parent)
        found = re.search(r"http://[\d.:]+", self.process.stdout.readline())
        assert found, self.errors.read_text()
        self.url = found[0]

    def setup_link(self):
        return next(line.strip() for line in self.process.stdout if "/setup/" in line)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(30)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()
        self.process.stdout.close()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


def create_administrator(browser, server):
    """Returns the cookies of being signed in."""
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(server.setup_link())
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("Password confirmation").fill(PASSWORD)
        page.get_by_role("button", name="Create account").click()
        page.wait_for_url(server.url + "/")
        return context.storage_state()
