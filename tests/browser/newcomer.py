"""Follows docs/tutorial.md. Each label, input and result must be the next of its kind that the page mentions."""

import re
import subprocess
from pathlib import Path

from django.utils import translation
from playwright.sync_api import expect

from tests.browser.editor import Editor

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"


class Newcomer(Editor):
    """Is signed in, and has an empty folder and the environment of a terminal."""

    def __init__(self, page, url, language, folder, environment):
        super().__init__(page, url)
        self.language, self.folder, self.environment = language, folder, environment
        self.unread = TUTORIAL.read_text("utf-8")

    def read(self, pattern):
        found = re.search(pattern, self.unread, re.DOTALL)
        assert found, f"The tutorial does not go on with {pattern}"
        self.unread = self.unread[found.end() :]
        return found[1]

    def label(self, english):
        self.read(rf"\*\*({english})\*\*")
        with translation.override(self.language):
            return translation.gettext(english)

    def quoted(self):
        return self.read(r"`([^`]+)`")

    def click(self, label):
        self.press(self.label(label))

    def add_step(self, label):
        self.button(self.label("Add transformation")).click()
        title = self.page.get_by_text(self.label(label), exact=True)
        self.go(self.page.locator("#palette button").filter(has=title).click)

    def pick_file(self, label):
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_text(self.label(label), exact=True).click()
        self.go(lambda: chooser.value.set_files(self.folder / self.quoted()))

    def open_table_menu(self):
        self.page.locator(".crumbs summary", has_text=self.quoted()).click()

    def sees_counts(self):
        expect(self.page.locator(".selected > a .flow")).to_contain_text(self.read(r"`(\d+ → \d+)`"))

    def fetch(self, page, name):
        with page.expect_download() as started:
            page.get_by_role("link", name=name).first.click()
        started.value.save_as(file := self.folder / started.value.suggested_filename)
        return file

    def follow(self):
        for section in (
            self.get_files,
            self.load,
            self.filter,
            self.calculate,
            self.join,
            self.check,
            self.total,
            self.run_it,
            self.keep_right,
            self.leave_editor,
        ):
            section()

    def get_files(self):
        self.page.goto(self.url)
        self.page.get_by_role("link", name=self.label("Manual"), exact=True).click()
        self.page.get_by_role("link", name="Tutorial", exact=True).click()
        for _each in range(2):
            self.fetch(self.page, self.read(r"\[(\w+\.csv)\]"))
        self.go(self.page.locator(".brand").click)

    def load(self):
        self.button(self.label("New pipeline")).click()
        self.page.keyboard.type(self.quoted())
        self.click("Create")
        self.pick_file("Choose a file")
        expect(self.page.locator(".selected > a .flow")).to_have_text(self.read(r"(\d+) rows"))
        assert self.column("discount")[0] == self.quoted()

    def filter(self):
        self.add_step("Filter")
        self.type(self.label("Condition"), self.quoted())
        self.sees_counts()

    def calculate(self):
        self.add_step("Calculated column")
        self.type(formula := self.label("Formula"), self.quoted())
        expect(self.page.locator("#s-formula-problem")).to_contain_text(self.quoted())
        self.type(formula, self.quoted())
        assert self.column(self.quoted())[0] == self.quoted()

    def join(self):
        self.read("(## 5)")
        self.open_table_menu()
        self.pick_file("New table from a file")
        self.open_table_menu()
        self.go(self.page.locator(".crumbs").get_by_role("link", name=self.quoted(), exact=True).click)
        self.add_step("Join")
        self.choose(self.label("Other table"), self.quoted())
        self.choose(self.label("Column of this table"), self.quoted())
        self.choose(self.label("Column of the other table"), self.quoted())
        assert [self.column(self.quoted())[1] for _each in range(3)] == ["null"] * 3

    def check(self):
        self.add_step("Check data")
        self.choose(self.label("Column"), self.quoted())
        self.field(self.label("Required")).check()
        self.ready()
        self.page.get_by_text(self.label("More settings"), exact=True).click()
        self.field(self.label("When a row fails")).select_option(label=self.label("Set the row aside"))
        self.ready()
        self.sees_counts()
        self.set_aside = int(self.read(r"other (\d+) rows"))

    def total(self):
        self.add_step("Group and total")
        self.page.get_by_role("group", name=self.label("Group by")).get_by_label(self.quoted(), exact=True).check()
        self.type(self.label("New column"), self.quoted())
        self.type(self.label("Formula"), self.quoted())
        self.menu(self.quoted())
        self.click("Sort descending")

    def run_it(self):
        self.click("Run")
        file = self.fetch(self.page, self.quoted())
        self.result = self.read(r"```csv\n(.*?)```")
        assert file.read_text("utf-8") == self.result
        file.unlink()
        assert len(self.fetch(self.page, self.quoted()).read_bytes().splitlines()) == self.set_aside

    def keep_right(self):
        self.go(self.page.locator(".crumbs").get_by_role("link", name=self.quoted(), exact=True).click)
        self.go(self.page.locator(".node", has=self.page.get_by_text(self.quoted(), exact=True)).click)
        self.click("Save as test")

    def leave_editor(self):
        assert self.fetch(self.page, self.label("Export")).name == self.quoted()
        commands = self.read(r"```sh\n(.*?)```")
        subprocess.run(["bash", "-ec", commands], cwd=self.folder, env=self.environment, check=True)
        assert (self.folder / self.quoted()).read_text("utf-8") == self.result
