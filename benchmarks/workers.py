"""Two workers against one, a small run's round trip, and previews beside a heavy run. Needs PostgreSQL and Redis."""

import statistics
import time
from pathlib import Path

from tests.cluster import Cluster, busy_result, busy_table, cluster, numbers

_TURNS = 1500
_FEWEST_ROWS = 33_000  # a single batch is not cut into slices


def _timed(team: Cluster, pipeline: str, expected: bytes) -> float:
    start = time.perf_counter()
    result = team.start(pipeline).file("out.csv")
    assert result == expected, "The result is wrong."
    return time.perf_counter() - start


def measure(folder: Path, scale: float) -> None:
    rows = max(_FEWEST_ROWS, round(60_000 * scale))
    with cluster(folder, STOCKPOT_WORKER_SILENCE_SECONDS="30") as team:
        heavy, small = (team.pipeline(busy_table(_TURNS), files=numbers(count)) for count in (rows, 10))
        seconds = {}
        for count in (1, 2):
            team.staff(count)
            rounds = [_timed(team, small, busy_result(10, _TURNS)) for _round in range(7)]
            seconds[count] = statistics.median(_timed(team, heavy, busy_result(rows, _TURNS)) for _round in range(3))
        print(f"A script on two workers: {seconds[1] / seconds[2]:.2f} x as fast", end=" ")
        print(f"({seconds[2]:.1f} s against {seconds[1]:.1f} s)")
        print(f"A small run, from request to download: {statistics.median(rounds):.2f} s")

        run, previews = team.start(heavy), []
        team.holder(run, of_slice=True)
        for _round in range(20):
            start = time.perf_counter()
            team.fetch(f"{small}tables/0/preview/")
            previews.append(time.perf_counter() - start)
        team.fetch(f"{run.path}cancel/", {})
        print(f"A script's preview while both workers are busy: {statistics.median(previews):.2f} s")
