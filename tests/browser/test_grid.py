from playwright.sync_api import expect

from tests.kitchen import calc, keep

NUMBERS = "n\n" + "".join(f"{n}\n" for n in range(1, 25_001))


def test_cells_show_nulls_empty_text_markup_and_changes_for_what_they_are(editor, page):
    editor.start("s,n\n<b>a</b>,9007199254740993\n,2\nx,3\n", calc("s", "replace(s, 'x', '')"))
    assert editor.column("s") == ["<b>a</b>", "null", "empty text"]
    assert editor.column("n")[0] == "9007199254740993"
    assert page.locator(".grid td.changed").all_inner_texts() == ["empty text"]
    expect(page.locator(".grid td.number").first).to_have_css("text-align", "right")


def test_cards_count_rows_and_failing_ones_are_shown_before_any_run(editor, page):
    editor.start("a,b\n6,3\n1,0\n8,4\n0,1\n", keep("a > 0"), calc("q", "a / b"))
    expect(page.locator("#card-1 .flow")).to_have_text("4 → 3")
    expect(page.locator(".failing")).to_contain_text("1 row would stop the run")
    expect(page.locator(".failing li")).to_have_text("Row 2 Division by zero. a = 1, b = 0")


def test_a_sample_says_so_and_paging_reaches_the_last_row(editor, page):
    editor.start(NUMBERS, {"type": "sort", "by": [{"column": "n", "descending": True}]})
    expect(page.locator(".status")).to_contain_text("Sample: first 10,000 of 25,000 rows")
    expect(page.get_by_text("these values may differ")).to_be_visible()
    editor.button("Compute on all rows").click()
    editor.ready()
    assert editor.column("n")[0] == "25000"
    editor.button("Next page").click()
    editor.ready()
    assert editor.column("n")[0] == "24960"
    editor.select("source")
    editor.button("Last page").click()
    editor.ready()
    assert editor.column("n")[-1] == "25000"


def test_a_slow_preview_is_marked_stale_and_given_up_at_the_next_keystroke(editor, page):
    editor.start(NUMBERS, calc("x", "n"))
    with page.expect_request("**/preview/*") as slow:
        editor.field("Formula").fill("levenshtein(repeat('ab', 2000) || n, repeat('ba', 2000))")
    expect(page.get_by_text("Updating…")).to_be_visible()
    editor.type("Formula", "n * 2")
    assert editor.column("x")[:2] == ["2", "4"]
    assert slow.value.failure


def test_the_grid_is_marked_when_a_change_cannot_be_saved(editor, page):
    editor.start("a\n1\n", calc("x", "a"))
    page.route("**/tables/0/1/", lambda route: route.abort())
    editor.field("Formula").fill("a + 1")
    expect(page.get_by_text("Not up to date")).to_be_visible()
    page.unroute("**/tables/0/1/")
    editor.type("Formula", "a + 2")
    assert editor.column("x") == ["3"]


def test_300_columns_and_100_steps(editor, page):
    csv = ",".join(f"c{n}" for n in range(300)) + "\n" + (",".join(map(str, range(300))) + "\n") * 60
    editor.start(csv, *(calc(f"s{n}", f"c{n} + {f's{n - 1}' if n else 0}") for n in range(100)))
    assert editor.column("s99")[0] == "4950"
    editor.type("Formula", "s98 * 2")
    assert editor.column("s99")[0] == "9702"
    page.get_by_label("Columns shown").select_option("0")
    editor.ready()
    assert editor.headers()[0] == "c0"
