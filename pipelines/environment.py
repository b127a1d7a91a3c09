"""What a pipeline can reach from the web: its own uploads, and the connections that the acting user may use."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cryptography.fernet import InvalidToken

from transformers.context import Context, Purpose
from transformers.document import Document, Settings
from transformers.environment import Environment, Folder
from transformers.messages import _, with_suggestion
from transformers.openapi import checking
from transformers.planning.plan import Plan
from transformers.problems import Invalid, invalid
from transformers.rest import connections
from transformers.types import Column

from .connecting import hosts
from .editing import api_descriptions
from .editing.commands import may_use_commands
from .models import Connection, Pipeline, Run
from .running.watermarks import RunWatermarks

_LONGEST_NAME_BYTES = 200


def file_name(path: str) -> str:
    """The last part of a path, made safe to store. The folders in a path mean nothing on the web."""
    name = re.sub(r"[\x00-\x1f\x7f]", "", re.split(r"[/\\]", path)[-1]).rstrip()
    name = name.encode(errors="ignore")[-_LONGEST_NAME_BYTES:].decode(errors="ignore")
    return re.sub(r"^[\s.]+", "", name) or "file"


class WebEnvironment(Environment):
    def __init__(self, pipeline: Pipeline, run: Run | None = None) -> None:
        self.pipeline = pipeline
        self._actor_id = run.started_by_id if run else pipeline.actor_id
        self.copies = pipeline.folder / "copies"
        self.tested_answers = pipeline.folder / "tested" / str(self._actor_id)  # others may lack the connection
        self.kept_answers = run.kept_answers if run else None
        self.watermarks: RunWatermarks | None = RunWatermarks(run) if run else None
        self._is_run = run is not None
        self._results = run.folder if run else pipeline.folder / "runs" / "next"

    def allowed_hosts(self) -> Collection[str]:
        return hosts.allowed()

    def check_request(self, settings: Settings, columns: Sequence[Column]) -> None:
        """Not in a run: downloading a description again must not break a revision."""
        if self._is_run or not (operation := api_descriptions.operation_of(self.pipeline, settings)):
            return
        name = settings.get("connection")
        key_name = connections.parse(name, self.connection(name)).key_name if name else ""
        if problems := list(checking.problems(settings, operation, columns, key_name)):
            raise Invalid(*problems)

    def allows_commands(self) -> bool:
        return may_use_commands(self._actor_id)

    def find(self, path: str) -> list[Path]:
        return Folder(self.pipeline.folder / "uploads", confined=True).find(file_name(path))

    def place(self, path: str) -> Path:
        return self._results / file_name(path)

    def connection(self, name: str) -> str:
        usable = {each.name: each for each in Connection.objects.usable_by(self._actor_id)}
        if name not in usable:
            unknown = _("There is no connection “%(name)s” that you may use.", name=name)
            raise invalid(with_suggestion(unknown, name, usable), "connection")
        try:
            return usable[name].address
        except InvalidToken:
            message = _("The connection “%(name)s” was stored with another key. Enter it again.", name=name)
            raise invalid(message, "connection") from None


@contextmanager
def planning(pipeline: Pipeline, document: Document, purpose: Purpose = "glimpse") -> Iterator[Plan]:
    with Context(WebEnvironment(pipeline), purpose) as context:
        yield Plan(context, document)
