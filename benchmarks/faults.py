"""Kills a worker, or one of its processes, at a random moment of each run, and checks every output.

Each run writes a file and appends to a PostgreSQL table, in turn. Needs PostgreSQL and Redis.
"""

import random
import signal
import time
from collections import Counter
from pathlib import Path

from tests.cluster import Cluster, StartedRun, busy_result, busy_table, cluster, family, numbers, signal_all

_ROWS, _TURNS = 40_000, 10
_APPEND = {"type": "database", "connection": "pantry", "table": "loaded", "mode": "append"}


def _outcome(team: Cluster, run: StartedRun, *, appends: bool) -> str:
    state, expected = run.ended(), busy_result(_ROWS, _TURNS)
    loaded = team.sql("SELECT n, total FROM loaded ORDER BY n")
    team.sql("TRUNCATE loaded")
    as_csv = ("n,total\n" + "".join(f"{n},{total}\n" for n, total in loaded)).encode()
    if state["status"] != "succeeded":
        return f"WRONG: {state['failures']}"
    if (as_csv if appends else run.file("out.csv")) != expected:
        return "WRONG"
    log = " ".join(line["message"] for line in state["log"])
    return "right" + ", lost while publishing" * ("was publishing" in log) + ", started again" * ("starts again" in log)


def measure(folder: Path, scale: float) -> None:
    chance, outcomes = random.Random(9), Counter[str]()
    with cluster(folder, STOCKPOT_WORKER_SILENCE_SECONDS="2") as team:
        team.sql("CREATE TABLE loaded (n bigint, total bigint)")
        pipelines = [team.pipeline(busy_table(_TURNS, target), files=numbers(_ROWS)) for target in (None, _APPEND)]
        team.staff(2)
        for _round in range(3):  # the last is the usual duration
            start = time.perf_counter()
            team.start(pipelines[0]).ended()
            usual = time.perf_counter() - start
        for number in range(max(1, round(50 * scale))):
            team.staff(2)
            run = team.start(pipelines[number % 2])
            time.sleep(chance.uniform(0, usual))
            victim = chance.choice(team.workers)
            if chance.random() < 0.5:
                team.kill(victim)
            else:
                signal_all(family(victim.pid)[2:], signal.SIGKILL)
            outcomes[_outcome(team, run, appends=bool(number % 2))] += 1
    for outcome, count in outcomes.most_common():
        print(f"{count:3} runs: {outcome}")
    if any(outcome.startswith("WRONG") for outcome in outcomes):
        raise SystemExit(1)
