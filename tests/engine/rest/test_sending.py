import asyncio
import socket
from collections import Counter
from datetime import UTC, datetime

import pytest

from tests.api import reply
from tests.kitchen import keep
from transformers.rest import client, pool

from .calling import get, ids, post


def test_a_slow_answer_does_not_stall_the_pool(kitchen, api):
    async def answer(call):
        while call.last == "0" and len(api.calls) < 1500:
            await asyncio.sleep(0.01)
        return {"echo": call.last}

    api.answer = answer
    assert kitchen.rows(ids(1500), get(api, concurrency=4, retries=0)) == [(n, str(n)) for n in range(1500)]
    assert api.most_in_flight <= 4


def test_the_pool_runs_only_so_far_ahead(kitchen, api, monkeypatch):
    monkeypatch.setattr(pool, "ROWS_AHEAD", 256)
    seen = []

    async def answer(call):
        if call.last == "0":
            while len(api.calls) < 256:
                await asyncio.sleep(0.01)
            await asyncio.sleep(0.2)
            seen.append(len(api.calls))
        return {}

    api.answer = answer
    assert len(kitchen.rows(ids(600), get(api))) == 600
    assert seen == [256]


def test_equal_gets_are_sent_once_and_dropped_rows_never(kitchen, api, monkeypatch):
    monkeypatch.setattr(pool, "_KNOWN_ROWS", 2)
    csv = "id\n" + "".join(f"{n % 7}\n" for n in range(2100))
    assert kitchen.rows(csv, keep("id > 0"), get(api)) == [(n % 7, str(n % 7)) for n in range(2100) if n % 7]
    assert sorted(call.last for call in api.calls) == list("123456")


def test_a_failing_row_ends_the_calls(kitchen, api):
    api.answer = lambda call: reply("sold out", 409) if call.last == "3" else {}
    failure = kitchen.failure(ids(3000), post(api, concurrency=1, name="Order"), {"type": "limit", "rows": 1})
    assert all(words in failure for words in ("Order", "row 4", "409", "sold out"))
    assert [call.last for call in api.calls] == list("0123")


@pytest.mark.parametrize(
    ("settings", "repeated"),
    [
        ({}, {"429", "503", "500", "502", "cut"}),
        ({"method": "POST"}, {"429", "503"}),
        ({"method": "PATCH", "safe_to_repeat": True}, {"429", "503", "500", "502", "cut"}),
    ],
)
def test_what_is_sent_again(kitchen, api, settings, repeated):
    def answer(call):
        if call.last == "cut":
            call.transport.abort()
        return reply(status=200 if call.last == "cut" else int(call.last))

    api.answer = answer
    assert kitchen.rows("id\n429\n503\n500\n502\n404\ncut\n", get(api, retries=2, on_error="reject", **settings)) == []
    counts = Counter(call.last for call in api.calls)
    assert counts == {each: 3 if each in repeated else 1 for each in ("429", "503", "500", "502", "404", "cut")}


def test_a_post_that_never_left_is_tried_again(kitchen, api):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        failure = kitchen.failure("id\n1\n", post(api, server=f"http://127.0.0.1:{closed.getsockname()[1]}"))
    assert "could not be reached" in failure


@pytest.fixture
def pauses(monkeypatch):
    asked = []

    async def pause(self, seconds):
        asked.append(seconds)

    monkeypatch.setattr(client.Client, "_pause", pause)
    return asked


def test_retry_after_is_honoured_and_the_backoff_grows(kitchen, api, pauses, monkeypatch):
    monkeypatch.setattr(client, "FIRST_BACKOFF_SECONDS", 1)
    api.answer = lambda call: reply(status=429, Retry_After="20" if len(api.calls) < 4 else "9999")
    assert "Retry-After: 9999" in kitchen.failure("id\n1\n", get(api, retries=9))
    assert [20 + 2**n / 2 <= pause <= 20 + 2**n for n, pause in enumerate(pauses)] == [True] * 3


def test_each_start_waits_for_its_turn(kitchen, api, pauses):
    kitchen.run(ids(4), get(api, requests_per_second=0.01))
    assert [round(max(pause, 0), -2) for pause in pauses] == [0, 100, 200, 300]


@pytest.mark.parametrize(
    ("header", "seconds"), [("7", 7), ("Mon, 01 Jul 2024 00:01:00 GMT", 60), ("-1", 0), ("nan", 0), ("", 0)]
)
def test_reading_retry_after(header, seconds):
    assert client.retry_after(header, datetime(2024, 7, 1, tzinfo=UTC)) == seconds


def test_a_post_is_not_repeated_for_what_it_redirects_to(kitchen, api):
    api.answer = lambda call: reply(status=303, Location="/result") if call.method == "POST" else reply(status=503)
    assert "may have arrived" in kitchen.failure("id\n1\n", post(api))
    assert [call.method for call in api.calls] == ["POST", "GET"]


def test_redirects_end(kitchen, api):
    api.answer = lambda call: reply(status=302, Location="again")
    assert "redirects" in kitchen.failure("id\n1\n", get(api))
    assert len(api.calls) == 1 + client.MOST_REDIRECTS


def test_nothing_is_sent_twice_when_a_guessed_type_proves_wrong(kitchen, api):
    csv = "id,n\n" + "1,1\n" * 300_000 + "2,x\n"
    assert kitchen.rows(csv, keep("id = 2"), post(api, body="[${n}]")) == [(2, "x", "2")]
    assert [call.json for call in api.calls] == [["x"]]
