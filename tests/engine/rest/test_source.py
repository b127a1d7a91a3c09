from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.api import reply
from tests.kitchen import calc
from transformers.environment import Folder
from transformers.planning.plan import validate
from transformers.problems import Invalid
from transformers.rest.paging import next_link

RECORDS = [{"n": n} for n in range(7)]


def source(api, **more):
    return {"type": "rest_api", "url": f"{api.url}/list?size=3", **more}


def page(start, **more):
    return {"items": RECORDS[start : start + 3], **more}


def by_cursor(start):
    return page(start, next=start + 3 if start < 6 else None)


def by_url(call):
    start = int(call.query.get("at", 0))
    return page(start, next=f"/list?size=3&at={start + 3}" if start < 6 else "")


def by_link(call):
    start = int(call.query.get("at", 0))
    link = '</x>; rel="prev"' + (f', <?size=3&at={start + 3}>; title="a, b"; rel="last next"' if start < 6 else "")
    return reply(str(RECORDS[start : start + 3]).replace("'", '"'), Link=link)


STYLES = {
    "page": ({"paging": "page", "max_pages": 3}, lambda call: page(int(call.query["page"]) * 3 - 3), 4),
    "offset": ({"paging": "offset", "paging_parameter": "skip"}, lambda call: page(int(call.query["skip"])), 4),
    "more": (
        {"paging": "page", "start": 0, "has_more": "$.more"},
        lambda call: page(int(call.query["page"]) * 3, more=call.query["page"] < "2"),
        3,
    ),
    "cursor": ({"paging": "cursor", "cursor": "$.next"}, lambda call: by_cursor(int(call.query.get("cursor", 0))), 3),
    "body": (
        {"paging": "cursor", "cursor": "$.next", "method": "POST", "body": "{}", "paging_in": "body"},
        lambda call: by_cursor(call.json.get("cursor", 0)),
        3,
    ),
    "url": ({"paging": "cursor", "cursor": "$.next"}, by_url, 3),
    "link": ({"paging": "link"}, by_link, 3),
}


@pytest.mark.parametrize("style", STYLES)
def test_all_pages_are_read(kitchen, api, style):
    settings, api.answer, calls = STYLES[style]
    assert kitchen.records(source=source(api, **settings)) == RECORDS
    assert [call.query["size"] for call in api.calls] == ["3"] * calls


def test_types_rest_on_all_pages(kitchen, api):
    pages = ['[{"a":\n 1}]', '[{"a": 0.10, "b": 12345678901234567890123}]', "[]"]
    api.answer = lambda call: reply(pages[int(call.query["page"]) - 1])
    assert kitchen.rows(source=source(api, paging="page")) == [(1, None), (Decimal("0.1"), 12345678901234567890123)]


def test_an_empty_list_has_the_declared_columns(kitchen, api):
    api.answer = lambda call: {"items": []}
    declared = source(api, columns={"n": "integer"}, expects={"name": "text"})
    assert kitchen.csv(None, calc("m", "n + 1"), source=declared) == "name,n,m\n"


@pytest.mark.parametrize(
    ("settings", "answer", "words"),
    [
        ({"paging": "page"}, lambda call: RECORDS, "Page 2: It repeats the page before"),
        ({"paging": "cursor", "cursor": "$.next"}, lambda call: page(0, next="a"), "never end"),
        ({"paging": "page", "max_pages": 2}, lambda call: [call.query], "more than 2 pages"),
        ({"paging": "page"}, lambda call: RECORDS if call.query["page"] == "1" else reply("oh", 500), "HTTP 500: oh"),
        ({"paging": "page"}, lambda call: page(0) if call.query["page"] == "1" else {"error": "x"}, "Page 2"),
        ({}, lambda call: reply("<html>"), "not JSON"),
        ({"records": "$.data[*]"}, lambda call: page(0), "$.items[*]"),
    ],
)
def test_a_list_is_never_cut_short_silently(kitchen, api, settings, answer, words):
    api.answer = answer
    with pytest.raises(Invalid) as failed:
        kitchen.run(source=source(api, **settings))
    assert words in str(failed.value)


def test_paging_does_not_leave_the_server(kitchen, api, elsewhere):
    api.answer = lambda call: reply("[1]", Link=f"<{elsewhere.url}>; rel=next")
    with pytest.raises(Invalid, match="another server"):
        kitchen.run(source=source(api, paging="link"))
    assert elsewhere.calls == []


def test_validation_sends_nothing(kitchen, api):
    assert validate(kitchen.document(None, calc("m", "n + 1"), source=source(api)), Folder(kitchen.folder)) == []
    assert api.calls == []


@given(st.text('<>;, ="relnxt\\'))
def test_a_link_is_found_after_any_title(title):
    quoted = title.replace("\\", "\\\\").replace('"', '\\"')
    assert next_link(f'</a>; title="{quoted}", </b,c>; REL=next') == "/b,c"
