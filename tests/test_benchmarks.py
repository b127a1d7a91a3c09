"""The benchmark's table of cases. Nothing is timed here."""

from collections import Counter
from contextlib import ExitStack

import pytest

from benchmarks import cases
from benchmarks.interfaces import processes
from benchmarks.job import Job
from benchmarks.supplies import Supplies


def test_every_entry_of_the_catalogue_has_a_case():
    assert cases.unmeasured() == []
    assert max(Counter(case.name for case in cases.CASES).values()) == 1


def test_an_entry_without_a_case_is_named(monkeypatch):
    monkeypatch.setattr(cases, "CASES", [case for case in cases.CASES if case.entry != "value.trim"])
    assert cases.unmeasured() == ["value.trim"]


@pytest.mark.parametrize(("query", "is_same"), [("FROM given", True), ("FROM given ORDER BY id DESC", False)])
def test_a_result_equals_the_baselines_only_with_the_same_rows_in_order(tmp_path, query, is_same):
    with ExitStack() as stack:
        job = Job(cases.case.Case("step.noop", query=query), 10, Supplies(stack, tmp_path))
        assert (processes.command_line(job).result == processes.by_hand(job)[0].result) == is_same
