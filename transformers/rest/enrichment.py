"""The REST step's work: requests from rows, and columns from answers."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from ..batches import Answer, Job
from ..document import Settings
from ..flow import Flow
from ..formulas.expression import Expr
from ..messages import _
from ..problems import Cancelled, Invalid, Problem
from ..rows import Fault
from ..shaping import json_values
from ..shaping.columns import require_free
from ..sql import any_of
from ..types import BOOLEAN, INTEGER, TEXT, Column
from . import journal
from .exchange import FAULTS, Reply, Request
from .extraction import LEADING, Extraction, Result
from .recordings import Recordings, Tested
from .requests import RequestTemplate, recorded_answers
from .templates import Row, UnfitValue, Values

if TYPE_CHECKING:
    import pyarrow as pa

_ROWS_PER_BATCH = 256  # few, since a batch's values are held until its last answer is in
Results = list[list[Result]]  # for each row of a batch


def build(flow: Flow, settings: Settings) -> None:
    values = Values(flow.column, flow.context.parameters)
    problems: list[Problem] = []
    try:
        template = RequestTemplate(flow.context, settings, values)
    except Invalid as error:
        problems += error.problems
    try:
        require_free([], _new_names(settings))
        extraction = Extraction(settings)
    except Invalid as error:
        problems += error.problems
    if problems:
        raise Invalid(*problems)
    flow.context.environment.check_request(settings, flow.columns)

    step = _Step(flow, settings, template, extraction)
    inputs = [replace(each, name=str(at), id=flow.let(each.id)) for at, each in enumerate(values.inputs)]
    outputs = [INTEGER, TEXT, TEXT, TEXT, BOOLEAN, *[TEXT] * len(settings.get("columns", []))]
    made = flow.batch(inputs, outputs, step.process, effects=True, rows_per_batch=_ROWS_PER_BATCH)
    _add_columns(flow, settings, [each.id for each in made])


def _new_names(settings: Settings) -> Iterator[tuple[str, tuple[str | int, ...]]]:
    for position, column in enumerate(settings.get("columns", [])):
        yield column["name"], ("columns", position, "name")
    if "status_column" in settings:
        yield settings["status_column"], ("status_column",)


def _add_columns(flow: Flow, settings: Settings, ids: Sequence[str]) -> None:
    status, fault, detail, request, is_empty = ids[:LEADING]
    facts = (Column("status", INTEGER, status), Column("request", TEXT, request), Column("detail", TEXT, detail))
    first_shown = {"value": 2} | dict.fromkeys(("unreachable", "timeout", "broken"), 1)
    flow.fail(
        Fault(f"coalesce({fault} = '{name}', false)", reason, facts[first_shown.get(name, 0) :])
        for name, reason in FAULTS.items()
    )
    if "rows" in settings and settings["skip_empty"]:
        flow.keep(f"NOT coalesce({is_empty}, false)")
    columns = settings.get("columns", [])
    typed = [
        json_values.typed(flow, id, column["name"], column["type"], column)
        for column, id in zip(columns, ids[LEADING:], strict=True)
    ]
    faults = [each for value in typed for each in value.faults]
    flow.fail(faults)
    failed = faults and settings["on_error"] == "empty" and flow.let(any_of(each.condition for each in faults))
    for column, value in zip(columns, typed, strict=True):
        sql = f"CASE WHEN {failed} THEN NULL ELSE {value.sql} END" if failed else value.sql
        flow.put(column["name"], Expr(sql, value.type))
    if "status_column" in settings:
        flow.put(settings["status_column"], Expr(status, INTEGER))
    if flow.context.purpose == "glimpse":
        flow.count("untested", _("not tested yet"), f"({status} IS NULL AND {fault} IS NULL)")


class _Step:
    def __init__(self, flow: Flow, settings: Settings, template: RequestTemplate, extraction: Extraction) -> None:
        self._settings, self._template, self._extraction = settings, template, extraction
        self._context = context = flow.context
        self._recorded = recorded_answers(context, settings)
        self._allowed = context.environment.allowed_hosts() if context.purpose == "run" else ()

    def process(self, batches: Iterator[pa.RecordBatch], job: Job) -> Iterator[Answer]:
        rows = map(_rows, batches)
        if self._recorded is not None:
            recordings = Recordings(self._recorded)
            found = self._looked_up(rows, recordings.find if job.preview else recordings.require, job)
        elif job.preview:
            tested, name = Tested(self._context.environment), self._template.connection_name
            found = self._looked_up(rows, lambda request: tested.find(request.key(name)) if tested else None, job)
        else:
            found = self._sent(rows, job)
        with closing(found):
            yield from map(self._as_answer, found)

    def _looked_up(
        self, batches: Iterator[Sequence[Row]], find: Callable[[Request], Reply | None], job: Job
    ) -> Generator[Results, None, None]:
        @lru_cache(maxsize=1_000)
        def results_of(row: Row) -> list[Result]:
            try:
                request = self._template.render(row)
            except UnfitValue as error:
                return self._extraction.results(error.reply, None)
            reply = find(request)
            return self._extraction.results(reply, request) if reply else self._extraction.unanswered

        for rows in batches:
            if job.cancelled():
                raise Cancelled
            yield [results_of(row) for row in rows]

    def _sent(self, batches: Iterator[Sequence[Row]], job: Job) -> Generator[Results, None, None]:
        from .client import Client  # late, as only a run needs aiohttp
        from .pool import Pool

        with closing(self._open_journal(job)) as answers:
            if answers.resumed:
                job.log(_("Answers that an unfinished run kept in %(file)s are used again.", file=str(answers.path)))
            client = Client(self._settings, self._allowed, self._template.connection)
            pool = Pool(self._template, self._extraction, client, answers, self._settings)
            yield from pool.results(batches, job.cancelled)
        message = _(
            "Requests: %(sent)s sent, %(retried)s retries, %(reused)s rows answered without one.",
            sent=pool.sent,
            retried=client.retried,
            reused=pool.reused,
        )
        job.log(message)

    def _open_journal(self, job: Job) -> journal.Journal:
        context = self._context
        if folder := context.environment.kept_answers:
            # Mending a column's path or another step does not change the name, and other parameters do.
            call = [self._settings.get(each) for each in ("method", "server", "path", "connection")]
            identity = repr([context.pipeline_name, sorted(context.parameters.items()), call])
            number = next(context.remember(("answers", identity), itertools.count))
            path = folder / f"{hashlib.sha256(identity.encode()).hexdigest()[:24]}-{number}.answers"
            try:
                journal.remove_older(folder, context.environment.kept_seconds)
                answers = journal.Journal(path)
            except OSError as error:
                cause = _("another run is using it") if isinstance(error, BlockingIOError) else str(error.strerror)
                job.log(_("No answers are kept for a retry in %(file)s: %(cause)s.", file=str(path), cause=cause))
            else:
                context.on_success.append(lambda: journal.remove(path))
                return answers
        return journal.Journal(context.scratch_file(".answers"))

    def _as_answer(self, results: Results) -> Answer:
        import pyarrow as pa

        width = len(self._extraction.unanswered[0])
        kinds = [pa.int64(), pa.string(), pa.string(), pa.string(), pa.bool_(), *[pa.string()] * (width - LEADING)]
        columns = list(zip(*itertools.chain.from_iterable(results), strict=True)) or [()] * width
        origin = None
        if "rows" in self._settings:
            origin = pa.array([at for at, each in enumerate(results) for _result in each], pa.int64())
        return Answer([pa.array(values, kind) for values, kind in zip(columns, kinds, strict=True)], origin)


def _rows(batch: pa.RecordBatch) -> Sequence[Row]:
    return list(zip(*(each.to_pylist() for each in batch.columns), strict=True)) or [()] * batch.num_rows
