"""The editor, as the browser tests use it."""

import json
import re

from playwright.sync_api import expect

expect.set_options(timeout=20_000)


class Editor:
    def __init__(self, page, url):
        self.page, self.url = page, url

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.page.locator("#settings").get_by_label(label, exact=True)

    def ready(self):
        expect(self.page.locator(".workspace")).to_have_attribute("data-state", "fresh")

    def go(self, action):
        """Do something that draws the page again, and wait for that."""
        self.page.evaluate("document.querySelector('#page').classList.add('old')")
        action()
        expect(self.page.locator("#page:not(.old)")).to_be_visible()
        if self.page.locator(".workspace").count():
            self.ready()

    def press(self, name):
        self.go(self.button(name).click)

    def new_pipeline(self, name="Test"):
        self.page.goto(self.url)
        self.button("New pipeline").click()
        self.page.get_by_label("Name").fill(name)
        self.press("Create")

    def upload(self, name, content, chooser="input[data-upload]"):
        data = content.encode() if isinstance(content, str) else content
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
        self.go(lambda: self.page.locator(chooser).first.set_input_files(file))

    def import_file(self, content):
        self.page.goto(self.url)
        self.upload("pipeline.yaml", content, "input[name=file]")

    def start(self, csv, *steps, name="data.csv"):
        """A pipeline with one table, open at its last step."""
        table = {"name": "data", "source": {"type": "csv", "path": name}, "steps": list(steps)}
        table["target"] = {"type": "csv", "path": "out.csv"}
        self.new_pipeline()
        self.upload(name, csv)
        if steps:
            self.import_file(json.dumps({"format": 1, "name": "Test", "tables": [table]}))
            self.go(self.page.locator(".node").click)

    def add(self, type, name=""):
        self.button("Add transformation").click()
        self.page.get_by_label("Name (optional)").fill(name)
        self.go(self.page.locator("#palette").get_by_role("button", name=re.compile(f"^{type}")).click)

    def type(self, label, text):
        self.field(label).fill(text)
        self.ready()

    def choose(self, label, option):
        self.field(label).select_option(option)
        self.ready()

    def select(self, part):
        self.go(self.page.locator(f"#card-{part}").click)

    def menu(self, column):
        self.page.locator("[data-column]").filter(has=self.page.get_by_text(column, exact=True)).first.click()
        drawer = self.page.locator(".drawer")
        expect(drawer.get_by_role("heading", level=2)).to_contain_text(column)
        return drawer

    def headers(self):
        return self.page.locator(".grid thead b").all_inner_texts()

    def column(self, name):
        return self.page.locator(f".grid tbody td:nth-child({self.headers().index(name) + 2})").all_inner_texts()

    def summaries(self):
        return self.page.locator("[data-step] .summary").all_inner_texts()

    def run(self):
        self.press("Run")
        badge = self.page.locator("h1 .badge")
        expect(badge).to_have_text(re.compile("Succeeded|Failed"))
        return badge.inner_text()

    def download(self, link):
        with self.page.expect_download() as started:
            self.page.get_by_role("link", name=link).click()
        return started.value.path().read_bytes()
