from playwright.sync_api import expect

REQUESTS = "status,url\n200,/about\n200,/find?q=red%20lamp\n404,/find?q=chair\n200,/find?q=%3Cb%3Eoak\n"
RULES = """\
# Searches
{"selector": "status:200", "source": "url", "start": "q=", "end": "EOP", "target": "words", "tag": "query"}
{"follow": "query", "post_process": "urldecode"}"""


def test_a_loaded_rule_file_is_traced_row_by_row_and_its_problems_are_shown_by_line(editor, page):
    editor.start(REQUESTS, {"type": "rules", "rules": "*", "variables": {"code": "200"}})
    page.locator("[data-rule-file]").set_input_files(
        {"name": "a.txt", "mimeType": "text/plain", "buffer": RULES.encode()}
    )
    trace = page.locator("#trace")
    expect(trace).to_contain_text("Dropped: nothing was extracted.")
    assert editor.column("words") == ["red lamp", "<b>oak"]

    page.locator(".grid tbody tr").nth(1).click()
    expect(page.locator("#trace-row")).to_have_value("4")
    expect(trace.locator("li").last.locator("..").locator("..")).to_contain_text('urldecode → words "<b>oak"')
    expect(page.locator(".grid .traced th")).to_have_text("2")
    editor.button("Previous row").click()
    expect(trace).to_contain_text("Dropped: no selector matched.")

    editor.type("Rules", RULES.replace("urldecode", "urldecod") + "\n{oops")
    expect(page.locator(".rule-problems li")).to_contain_text(["Line 3: There is no operation", "Line 4: This is not"])
    expect(page.locator(".rule-text .wrong")).to_have_count(2)

    editor.type("Rules", RULES)
    for phase in ("Extraction", "Post-process", "Output"):
        editor.field(phase).uncheck()
        editor.ready()
    assert editor.column("_selectors") == ['["status:200"]'] * 3
    editor.type("Rules", "status:$code")  # the variable is still text, which no number equals
    expect(page.locator("#card-1 .flow")).to_have_text("4 → 0")


def test_a_filter_takes_a_query(editor, page):
    editor.start(REQUESTS, {"type": "filter", "condition": "true"})
    page.get_by_text("More settings").click()
    editor.choose("Language", "xLucene query")
    expect(page.locator(".builder")).to_have_count(0)
    editor.type("Condition", "status:>=400 OR url:*about")
    assert editor.column("url") == ["/about", "/find?q=chair"]
    expect(page.get_by_role("group", name="Variables")).to_be_visible()
    editor.field("Language").focus()  # as a click would; a field that is being typed in is never redrawn
    editor.choose("Language", "Formula")
    expect(page.locator(".builder select").first).to_be_visible()
    expect(page.get_by_role("group", name="Variables")).to_be_hidden()
