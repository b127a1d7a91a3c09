"""Faults, on real PostgreSQL and Redis with two workers."""

import os
import resource
import signal
import time

import psutil
import psycopg
import pytest

from tests.cluster import busy_result, busy_table, cluster, family, numbers, signal_all, until
from transformers.environment import Folder
from transformers.running.run import run as run_here

ROWS = 40_000  # more than one batch, so they are sliced
APPEND = {"type": "database", "connection": "pantry", "table": "loaded", "mode": "append"}


@pytest.fixture(scope="module")
def _cluster(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("cluster")) as made:
        yield made


@pytest.fixture
def team(_cluster):
    _cluster.sql("DROP TABLE IF EXISTS loaded; CREATE TABLE loaded (n bigint, total bigint)")
    _cluster.staff(2)
    yield _cluster
    assert not _cluster.sql("SELECT 1 FROM pipelines_attempt WHERE is_open UNION SELECT 1 FROM pipelines_slice")


def loaded(team):
    return team.sql("SELECT count(*), count(DISTINCT n) FROM loaded")[0]


def waiting_table(ms):
    table = busy_table(1, APPEND)
    return table | {"steps": [*table["steps"], {"type": "delay", "ms": ms}]}


def test_slices_give_the_bytes_of_one_process_though_one_is_killed(team, tmp_path):
    table = busy_table(60, then="if n % 997 == 0:\n    raise ValueError(str(n))", on_error="reject")
    copy = {"name": "copy", "source": {"type": "table", "table": "busy"}}
    tables = [table, copy | {"target": {"type": "parquet", "path": "out.parquet"}}]
    run = team.start(team.pipeline(*tables, files=numbers(ROWS)))
    os.kill(team.holder(run, of_slice=True), signal.SIGKILL)

    (tmp_path / "in.csv").write_text(numbers(ROWS)["in.csv"])
    reports = run_here({"format": 1, "name": "Test", "tables": tables}, Folder(tmp_path))
    for name in ("out.csv", "out.1.rejects.ndjson", "out.parquet"):
        assert run.file(name) == (tmp_path / name).read_bytes()
    assert run.ended()["tables"] == [report.as_json() for report in reports]
    assert team.sql("SELECT count(*) FROM pipelines_attempt WHERE run_id = %s", run.id) == [(1,)]


def test_a_run_that_outlasts_the_visibility_timeout_and_is_delivered_again_loads_once(team):
    run = team.start(team.pipeline(waiting_table(2000), files=numbers(10)))
    team.deliver("execute_run", run.id)
    team.holder(run)
    team.deliver("execute_run", run.id)
    assert run.ended()["status"] == "succeeded"
    assert team.sql("SELECT count(*) FROM pipelines_attempt WHERE run_id = %s", run.id) == [(1,)]
    assert loaded(team) == (10, 10)


def test_a_killed_workers_run_is_done_by_the_other(team):
    run = team.start(team.pipeline(busy_table(30, APPEND), files=numbers(ROWS)))
    team.holder(run, of_slice=True)
    team.kill(team.worker_of(team.holder(run)))
    assert (state := run.ended())["status"] == "succeeded"
    assert "The worker stopped. The run starts again." in [line["message"] for line in state["log"]]
    assert loaded(team) == (ROWS, ROWS)


def test_a_worker_that_wakes_after_it_was_given_up_publishes_nothing(team):
    run = team.start(team.pipeline(busy_table(2000, APPEND), files=numbers(500)))
    frozen = family(team.worker_of(team.holder(run)).pid)
    signal_all(frozen, signal.SIGSTOP)
    try:
        assert run.ended()["status"] == "succeeded"
    finally:
        signal_all(frozen, signal.SIGCONT)
    # Each worker takes one of these, and so has left the first run behind.
    pipeline = team.pipeline(waiting_table(300) | {"target": {"type": "csv", "path": "o.csv"}}, files=numbers(1))
    later = "SELECT count(DISTINCT worker_id) FROM pipelines_attempt WHERE run_id > %s"
    while team.sql(later, run.id) != [(2,)]:
        for each in [team.start(pipeline), team.start(pipeline)]:
            assert each.ended()["status"] == "succeeded"
    assert loaded(team) == (500, 500)


def test_a_killed_run_that_had_effects_fails_and_is_not_repeated(team):
    run = team.start(team.pipeline(waiting_table(60_000), files=numbers(10)))
    until(lambda: team.sql("SELECT 1 FROM pipelines_attempt WHERE is_open AND NOT repeatable"))
    os.kill(team.holder(run), signal.SIGKILL)
    assert (state := run.ended())["status"] == "failed"
    assert "The worker stopped" in state["failures"][0] and "not started again" in state["failures"][1]
    assert loaded(team) == (0, 0)


def test_a_run_that_is_killed_just_after_its_commit_succeeds_and_loads_once(team):
    pipeline = team.pipeline(busy_table(1, APPEND), files=numbers(10))
    with psycopg.connect(team.database) as table, psycopg.connect(team.database) as record:
        table.execute("LOCK TABLE loaded IN SHARE MODE")  # holds the run before its commit
        holder = team.holder(run := team.start(pipeline))
        record.execute("SELECT FROM pipelines_run WHERE id = %s FOR NO KEY UPDATE", [run.id])  # and this after it
        table.rollback()
        until(lambda: loaded(team) == (10, 10))
        os.kill(holder, signal.SIGKILL)
    assert (state := run.ended())["status"] == "succeeded" and state["tables"][0]["written"] == 10
    assert "All targets are complete" in state["log"][-1]["message"]
    assert loaded(team) == (10, 10)


def test_a_run_and_its_slices_outlive_a_database_that_restarts(team):
    pipeline = team.pipeline(busy_table(100), files=numbers(ROWS))
    team.holder(going := team.start(pipeline), of_slice=True)
    with team.database_stopped():
        with pytest.raises(AssertionError, match="503"):
            team.fetch("health/")
        time.sleep(1)
    assert going.file("out.csv") == busy_result(ROWS, 100)
    assert team.sql("SELECT count(*) FROM pipelines_attempt WHERE run_id = %s", going.id) == [(1,)]
    assert team.start(team.pipeline(busy_table(1, APPEND), files=numbers(10))).ended()["status"] == "succeeded"
    assert team.json("health/")["status"] == "ok"


def test_runs_outlive_a_broker_that_restarts_empty(team):
    pipeline = team.pipeline(busy_table(20), files=numbers(ROWS))
    assert team.json("health/")["status"] == "ok"
    team.holder(going := team.start(pipeline))
    team.broker.kill()
    team.broker.wait()
    unsent = team.start(pipeline)
    assert team.json("health/").items() >= {"status": "degraded", "broker": False, "database": True}.items()
    team.start_broker()
    assert going.file("out.csv") == unsent.file("out.csv") == busy_result(ROWS, 20)


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="Only Linux can limit another process.")
def test_a_run_that_cannot_write_fails_clearly_and_leaves_no_file(team):
    """A limit on the size of files stands in for a full disk, which takes privileges to make."""
    pipeline = team.pipeline(busy_table(1), files=numbers(ROWS * 2))
    pools = [family(worker.pid)[2] for worker in team.workers]
    for process in pools:
        process.rlimit(psutil.RLIMIT_FSIZE, (100_000, resource.RLIM_INFINITY))
    state = (run := team.start(pipeline)).ended()
    for process in pools:
        process.rlimit(psutil.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    assert state["status"] == "failed" and "File too large" in state["failures"][0]
    assert not list(team.folder.glob(f"data/pipelines/*/runs/{run.id}/*"))
    assert team.start(pipeline).file("out.csv") == busy_result(ROWS * 2, 1)


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ({"STOCKPOT_RUN_SECONDS": "1"}, "The run was stopped at its time limit of 1 s."),
        ({"STOCKPOT_RUN_MEGABYTES": "450"}, "The run was stopped at its memory limit of 450 MB."),
    ],
)
def test_a_run_is_stopped_at_its_limit(_cluster, limit, message):
    _cluster.staff(0)
    _cluster.staff(1, **limit)
    greedy = busy_table(1, then="hoard = 'x' * 450_000_000\nwhile True:\n    pass", timeout_ms=60_000)
    state = _cluster.start(_cluster.pipeline(greedy, files=numbers(1))).ended()
    _cluster.staff(0)
    assert state["status"] == "failed" and state["failures"][0].startswith(message)
