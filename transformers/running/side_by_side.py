"""Working on tables that do not depend on each other at the same time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, TypeVar

from ..problems import Cancelled

if TYPE_CHECKING:
    from ..planning.plan import TablePlan

T = TypeVar("T")


def _awaited(table: TablePlan, earlier: Sequence[TablePlan]) -> set[int]:
    """A table that sends something runs alone, so that it does so only if all before it have succeeded."""
    return {*table.reads, *(other.index for other in earlier if table.has_effects or other.has_effects)}


def each_table(
    tables: Sequence[TablePlan], work: Callable[[TablePlan], T], at_once: int, stop: Callable[[], None]
) -> dict[int, T]:
    """The results by the tables' indexes. After a failure, `stop` must make the other calls raise `Cancelled`."""
    waiting = [(table, _awaited(table, tables[:at])) for at, table in enumerate(tables)]
    running: dict[Future[T], int] = {}
    results: dict[int, T] = {}
    with ThreadPoolExecutor(at_once) as threads:
        try:
            while waiting or running:
                for ready in [each for each in waiting if each[1] <= results.keys()][: at_once - len(running)]:
                    waiting = [each for each in waiting if each is not ready]
                    running[threads.submit(work, ready[0])] = ready[0].index
                for ended in wait(running, return_when=FIRST_COMPLETED).done:
                    results[running[ended]] = ended.result()
                    del running[ended]
        except BaseException as error:
            stop()
            failures = (future.exception() for future in running)
            raise next((each for each in failures if each and not isinstance(each, Cancelled)), error)  # noqa: B904
    return results
