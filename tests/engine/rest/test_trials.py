from contextlib import contextmanager

import pytest

from tests.api import reply
from tests.kitchen import calc
from transformers.context import Context
from transformers.editing.preview import previewing
from transformers.planning.plan import Plan
from transformers.problems import RunFailed
from transformers.rest import recordings, trial
from transformers.rest.addresses import Refused
from transformers.running.run import run

from .calling import Web, column, connect, get, ids, post


@contextmanager
def planned(environment, document):
    with Context(environment, "glimpse") as context:
        yield Plan(context, document).table(0)


def shown(environment, document):
    with planned(environment, document) as table, previewing(table, whole=False) as preview:
        preview.counts()
        return preview.page(len(table.marks) - 1, 0, 10).rows


def test_previews_send_nothing_and_show_tested_answers(kitchen, api, monkeypatch):
    connect(monkeypatch, api, auth="bearer", token="s3cret")
    api.answer = lambda call: {"echo": call.last, "you": call.headers["Authorization"]}
    step, web = post(api, connection="shop", query={"api_key": "typed", "a": "b"}), Web(kitchen.folder, api.host)
    document = kitchen.document(ids(3), step, calc("more", "echo || '!'"))
    assert shown(web, document) == [[str(n), None, None] for n in range(3)]
    assert api.calls == []

    with planned(web, kitchen.document(None, step | {"columns": [column("", "unfinished")]})) as table:
        first, _second = trial.try_step(table, 0, rows=2)
    assert (first.url, first.request_body, first.status) == (f"{api.url}/items/0?api_key=••••••&a=b", '{"id": 0}', 200)
    assert ("Authorization", "Bearer ••••••") in first.request_headers
    assert "s3cret" not in repr(first) + repr(recordings.tested(web))
    assert shown(web, document) == [["0", "0", "0!"], ["1", "1", "1!"], ["2", None, None]]

    monkeypatch.delenv("STOCKPOT_CONNECTION_SHOP")
    web.recorded_answers = recordings.tested(web)
    with pytest.raises(RunFailed, match=r"No recorded answer fits the request POST .*/items/2"):
        run(document, web)
    run(kitchen.document(ids(2), step), web)
    assert kitchen.read("out.ndjson") == [{"id": 0, "echo": "0"}, {"id": 1, "echo": "1"}]
    assert len(api.calls) == 2


def test_a_test_is_guarded_and_shows_failures(kitchen, api):
    api.answer = lambda call: reply("busy", 503)
    document = kitchen.document("id\n..\na\na\n", get(api))
    with planned(Web(kitchen.folder), document) as table, pytest.raises(Refused):
        trial.try_step(table, 0)
    with planned(Web(kitchen.folder, api.host), document) as table:
        unfit, busy = trial.try_step(table, 0)
    assert "cannot stand" in str(unfit.problem) and "HTTP 503: busy" in str(busy.problem)
    assert len(api.calls) == 1


def test_a_source_previews_its_tested_first_page(kitchen, api):
    api.answer = lambda call: [{"n": int(call.query["page"])}]
    source, web = {"type": "rest_api", "url": api.url, "paging": "page"}, Web(kitchen.folder, api.host)
    document = kitchen.document(None, calc("m", "n + 1"), source=source)
    with planned(web, document) as table:
        assert table.sound == 0
        trial.try_source(table.flow.context, source)
    assert shown(web, document) == [["1", "2"]]
    assert len(api.calls) == 1


def test_recorded_answers_fit_by_content(kitchen, api):
    recorded = [
        {"url": "/items/a b?y=2&x=1", "body": {"id": "a b"}, "answer": {"echo": "first"}},
        {"method": "post", "status": 404},
    ]
    step = post(api, query={"x": "1", "y": "2"}, recorded=recorded, on_error="empty", status_column="status")
    assert kitchen.rows("id\na b\nc\n", step) == [("a b", "first", 200), ("c", None, 404)]
    assert api.calls == []
