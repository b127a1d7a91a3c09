"""The API descriptions that a pipeline's REST steps were written from, kept in its folder by URL or file name."""

import hashlib
import tempfile
import time
from functools import lru_cache
from pathlib import Path
from typing import Any

from transformers.document import Settings, from_json, to_json
from transformers.environment import Environment
from transformers.openapi.description import Description, Operation, read
from transformers.openapi.parsing import LARGEST_BYTES, as_text
from transformers.openapi.references import Bundle

from ..models import Pipeline

_SECONDS = 25  # for all of a description's files together


def receive(pipeline: Pipeline, environment: Environment, name: str, upload: bytes | None) -> Description:
    """Without an upload, `name` is the URL to download. The environment guards that, and each remote reference."""
    from transformers.rest import client  # late, as aiohttp is slow to import

    deadline = time.monotonic() + _SECONDS

    def fetch(url: str) -> bytes:
        return client.fetch(url, environment, limit=LARGEST_BYTES, seconds=max(deadline - time.monotonic(), 0.01))

    description = read(fetch(name), name, fetch) if upload is None else read(upload, "", fetch)
    bundle = description.bundle
    write_whole(_file(pipeline, name), {"url": bundle.url, "files": bundle.files, "missing": bundle.missing})
    return description


def description_of(pipeline: Pipeline, step: Settings) -> Description | None:
    """None also for a step that came in a pipeline file, until its description is fetched here."""
    file = _file(pipeline, as_text(step.get("description")))
    return _load(file, file.stat().st_mtime_ns) if file.exists() else None


def operation_of(pipeline: Pipeline, step: Settings) -> Operation | None:
    key = as_text(step.get("operation"))
    description = description_of(pipeline, step) if key else None
    return description.operations.get(key) if description else None


def write_whole(file: Path, value: Any) -> None:
    """A reader in another process sees the old JSON or the new."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
        draft.write(to_json(value).encode())
    Path(draft.name).replace(file)


def _file(pipeline: Pipeline, name: str) -> Path:
    return pipeline.folder / "descriptions" / f"{hashlib.sha256(name.encode()).hexdigest()}.json"


@lru_cache(maxsize=4)
def _load(file: Path, modified: int) -> Description:
    """Validation asks for it at each keystroke."""
    return Description(Bundle(**from_json(file.read_text(encoding="utf-8"))))
