"""Giving each batch of a step to a new process."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property

import pyarrow as pa

from ..batches import Answer, Job
from ..document import Settings
from ..messages import _, joined, shortened
from ..problems import Invalid, RunFailed
from . import protocol, trials
from .child import Guard, Program, run_once
from .launch import Launch

LOGGED_LINES = 1_000
_LONGEST_LINE = 1_000
_QUOTED_LINES = 5


class Batches:
    def __init__(self, launch: Launch, settings: Settings, names: Sequence[str], job: Job) -> None:
        self._launch, self._settings, self._names, self._job = launch, settings, names, job
        self._logged = 0
        self._guard = Guard()

    def answers(self, batches: Iterator[pa.RecordBatch]) -> Iterator[Answer]:
        with closing(self._guard):
            yield from self._answers(batches)

    def _answers(self, batches: Iterator[pa.RecordBatch]) -> Iterator[Answer]:
        unused: dict[str, None] = {}
        for batch in batches:
            given, *others = (column.to_pylist() for column in batch.columns)
            given = list(map(protocol.spread, given, *others)) if others else given
            records = protocol.records_in(self._output(protocol.request(given))) if given else []
            answer, keys = protocol.answer(records, self._names, len(given), gather="others_column" in self._settings)
            unused |= dict.fromkeys(keys[:20])
            yield answer
        if unused:
            message = _(
                "The command also gave %(keys)s. To keep such a key, declare it as a column.",
                keys=shortened(", ".join(unused), _LONGEST_LINE),
            )
            self._job.log(message)

    def _output(self, given: bytes) -> bytes:
        if not self._job.preview:
            return self._run(given)
        environment = self._job.context.environment
        if not trials.is_allowed(environment, self._settings):
            raise RunFailed(_("A command is not run while it is being typed. Choose “Try the command” in its step."))
        return trials.kept(environment, self._settings, given, self._run)

    @cached_property
    def _program(self) -> Program:
        try:
            return self._launch.prepare()
        except Invalid as error:  # damage in a bundle shows only when it is unpacked
            raise RunFailed(error.problems[0].message) from None

    def _run(self, given: bytes) -> bytes:
        ending = run_once(self._program, given, self._settings["timeout_ms"], self._job.cancelled, self._guard)
        text = ending.errors.decode(errors="replace")
        lines = [shortened(line, _LONGEST_LINE) for line in text.splitlines() if line.strip()]
        for line in lines[: max(LOGGED_LINES - self._logged, 0)]:
            self._job.log(_("%(line)s", line=line))
        if self._logged <= LOGGED_LINES < self._logged + len(lines):
            self._job.log(_("The rest of the command's standard error is left out."))
        self._logged += len(lines)
        if ending.failure and lines:
            raise RunFailed(joined(ending.failure, _("It said: %(text)s", text="\n".join(lines[-_QUOTED_LINES:]))))
        if ending.failure:
            raise RunFailed(ending.failure)
        return bytes(ending.output)
