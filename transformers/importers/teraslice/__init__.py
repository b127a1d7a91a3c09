"""Teraslice job files as pipelines. docs/teraslice.md says what each operation becomes."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ... import document
from ...environment import Environment, Folder
from ...problems import Invalid

if TYPE_CHECKING:
    from .. import Imported


def recognises(data: bytes) -> bool:
    if b"operations" not in data:
        return False
    try:
        job = document.parse(data)
    except Invalid:
        return False
    return isinstance(job, dict) and "operations" in job and "tables" not in job


def convert(data: bytes, folder: Path | None) -> Imported:
    """`folder` holds the job's files. Without one, only a job that names no rules or data can be read."""
    if folder is not None:
        return convert_in(data, Folder(folder))
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as empty:
        return convert_in(data, Folder(Path(empty), confined=True))


def convert_in(data: bytes, environment: Environment) -> Imported:
    """Raises `Invalid` with everything that cannot be carried over. No program of the job's is run."""
    from .job import translate

    return translate(document.parse(data), environment)
