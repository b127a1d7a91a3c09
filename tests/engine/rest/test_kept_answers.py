import asyncio
import json
import os
import subprocess
import sys
import threading
from collections import Counter

import pytest

from tests.api import reply
from transformers.environment import Folder
from transformers.problems import Cancelled
from transformers.running.run import run
from transformers.running.watch import Observer

from .calling import column, get, ids, post


def killed_midway(kitchen, api, step):
    """Rows 0 to 39 are answered, and the run is killed while 40 to 43 are under way."""
    stuck = threading.Event()

    async def answer(call):
        if int(call.last) >= 40:
            if len(api.calls) == 44:
                stuck.set()
            await asyncio.sleep(60)
        return {"echo": call.last}

    usual, api.answer = api.answer, answer
    kitchen.write("pipeline.json", json.dumps(kitchen.document(ids(100), step)))
    with subprocess.Popen([sys.executable, "-m", "stockpot", "run", kitchen.folder / "pipeline.json"]) as process:
        try:
            assert stuck.wait(60)
        finally:
            process.kill()
    assert not (kitchen.folder / "out.ndjson").exists()
    api.answer = usual
    api.calls.clear()


def test_a_killed_run_is_retried_for_the_rows_without_an_answer(kitchen, api, kept):
    killed_midway(kitchen, api, step := get(api, concurrency=4))
    with next(kept.rglob("*.answers")).open("ab") as file:
        file.write(b"\x40\0\0\0half an entry")
    assert kitchen.rows(ids(100), step) == [(n, str(n)) for n in range(100)]
    assert sorted(int(call.last) for call in api.calls) == list(range(40, 100))
    assert not list(kept.rglob("*.answers"))


def test_posts_under_way_at_a_kill_are_sent_again_only_if_safe(kitchen, api):
    killed_midway(kitchen, api, step := post(api, concurrency=4))
    assert "row 41: The request may have arrived" in kitchen.failure(ids(100), step | {"concurrency": 1})
    assert api.calls == []
    assert len(kitchen.rows(ids(100), step | {"safe_to_repeat": True})) == 100
    assert sorted(int(call.last) for call in api.calls) == list(range(40, 100))


def test_a_cancelled_run_loses_no_answer_and_repeats_no_post(kitchen, api):
    class Impatient(Observer):
        def cancelled(self):
            return len(api.calls) > 20

    async def answer(call):
        await asyncio.sleep(0.01)
        return {}

    api.answer = answer
    with pytest.raises(Cancelled):
        run(kitchen.document(ids(400), post(api)), Folder(kitchen.folder), observer=Impatient())
    assert len(api.calls) < 400
    assert len(kitchen.rows(ids(400), post(api, concurrency=64))) == 400
    assert sorted(call.json["id"] for call in api.calls) == list(range(400))


def test_equal_posts_each_keep_their_own_answer(kitchen, api):
    api.answer = lambda call: reply(status=500) if len(api.calls) == 3 else {"echo": len(api.calls)}
    assert "500" in kitchen.failure("id\n1\n1\n1\n1\n", step := post(api, concurrency=1))
    assert [echo for _id, echo in kitchen.rows(None, step)] == ["1", "2", "4", "5"]


def test_mending_a_column_costs_no_call_and_the_next_run_is_fresh(kitchen, api):
    assert "integer" in kitchen.failure("id\na\nb\n", get(api, columns=[column("echo", "$.echo", "integer")]))
    assert kitchen.rows(None, get(api)) == [("a", "a"), ("b", "b")]
    assert len(api.calls) == 2
    kitchen.run(None, get(api))
    assert len(api.calls) == 4


def test_old_answers_are_not_used(kitchen, api, kept):
    kitchen.failure("id\na\n", get(api, columns=[column("echo", "$.echo", "integer")]))
    os.utime(next(kept.rglob("*.answers")), (0, 0))
    kitchen.run(None, get(api))
    assert Counter(call.last for call in api.calls) == {"a": 2}
