"""The mapping editor, as the browser tests use it."""

from playwright.sync_api import expect


class Mapper:
    def __init__(self, editor, csv, columns):
        self.editor, self.page = editor, editor.page
        editor.start(csv)
        editor.add("Cookbook")
        self.page.get_by_role("link", name="Open the mapping editor").click()
        self.ready()
        editor.button("Add columns").click()
        self.page.get_by_label("One column a line").fill(columns)
        self.press("Add these columns")

    def ready(self):
        expect(self.page.locator(".mapper")).to_have_attribute("data-state", "fresh")

    def press(self, name):
        self.editor.button(name).click()
        self.ready()

    def source(self, name):
        return self.page.locator(f'#sources > [data-name="{name}"]')

    def target(self, name):
        return self.page.locator(f'#targets > [data-name="{name}"]')

    def piece(self, name):
        return self.page.locator("#inspector").get_by_role("group", name=name, exact=True)

    def add(self, button, transformer):
        button.click()
        self.page.get_by_label("Search for a transformer").fill(transformer)
        self.page.keyboard.press("Enter")
        self.ready()
        return self.piece(transformer)
