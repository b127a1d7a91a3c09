"""The API descriptions that a pipeline's REST steps were written from, kept in its folder by URL or file name."""

import hashlib
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any

from transformers.document import Settings, from_json, to_json
from transformers.openapi.description import Description, Operation, read
from transformers.openapi.parsing import LARGEST_BYTES, as_mapping, as_text
from transformers.openapi.references import Bundle

from . import hosts
from .models import Pipeline


def download(pipeline: Pipeline, url: str) -> Description:
    return _keep(pipeline, url, read(_fetch(url), url, _fetch))


def upload(pipeline: Pipeline, name: str, data: bytes) -> Description:
    return _keep(pipeline, name, read(data, "", _fetch))


def description_of(pipeline: Pipeline, step: Settings) -> Description | None:
    """None also for a step that came in a pipeline file, until its description is fetched here."""
    file = _file(pipeline, as_text(as_mapping(step.get("openapi")).get("description")))
    return _load(file, file.stat().st_mtime_ns) if file.exists() else None


def operation_of(pipeline: Pipeline, step: Settings) -> Operation | None:
    key = as_text(as_mapping(step.get("openapi")).get("operation"))
    description = description_of(pipeline, step) if key else None
    return description.operations.get(key) if description else None


def write_whole(file: Path, value: Any) -> None:
    """A reader in another process sees the old JSON or the new."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
        draft.write(to_json(value).encode())
    Path(draft.name).replace(file)


def _fetch(url: str) -> bytes:
    from transformers.rest.client import fetch  # late, as aiohttp is slow to import

    return fetch(url, hosts.allowed(), limit=LARGEST_BYTES)


def _file(pipeline: Pipeline, name: str) -> Path:
    return pipeline.folder / "descriptions" / f"{hashlib.sha256(name.encode()).hexdigest()}.json"


def _keep(pipeline: Pipeline, name: str, description: Description) -> Description:
    bundle = description.bundle
    write_whole(_file(pipeline, name), {"url": bundle.url, "files": bundle.files, "missing": bundle.missing})
    return description


@lru_cache(maxsize=4)
def _load(file: Path, modified: int) -> Description:
    """Validation asks for it at each keystroke."""
    return Description(Bundle(**from_json(file.read_text(encoding="utf-8"))))
