"""Files from the browser."""

import itertools
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from django.conf import settings
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from transformers import bundles
from transformers.problems import Invalid

from ..environment import file_name
from ..models import Pipeline, Upload
from ..refusals import Refused
from . import commands


def receive(pipeline: Pipeline, name: str, stream: Any, size: int) -> Upload:
    """Store `size` bytes under the name or, if that is taken, under a numbered one."""
    if is_bundle(name) and not commands.may_use_commands(pipeline.actor_id):
        advice = _("If the zip file holds data, unpack it first.")
        raise Refused(f"{commands.REFUSAL.render(_)} {advice}")
    if size > settings.UPLOAD_BYTES:
        raise Refused(_("A file can have at most %(limit)s.") % {"limit": filesizeformat(settings.UPLOAD_BYTES)})
    pipeline.folder.mkdir(parents=True, exist_ok=True)
    if size > shutil.disk_usage(pipeline.folder).free:
        raise Refused(_("The server's disk has no room for this file."))
    with tempfile.NamedTemporaryFile(dir=pipeline.folder) as file:
        shutil.copyfileobj(stream, file, 1 << 20)
        file.flush()
        if file.tell() != size:
            raise Refused(_("The upload was interrupted. Nothing was stored."))
        if is_bundle(name):
            _check_bundle(Path(file.name), file_name(name))
        return _adopt(pipeline, name, Path(file.name))


def is_bundle(name: str) -> bool:
    return file_name(name).lower().endswith(bundles.SUFFIX)


def _check_bundle(file: Path, name: str) -> None:
    try:
        bundles.Bundle(file, name)
    except Invalid as error:
        raise Refused(error.problems[0].message.render(_)) from None


def reuse(pipeline: Pipeline, name: str) -> None:
    """Give the pipeline the acting user's latest upload of that name, if there is one."""
    if is_bundle(name) and not commands.may_use_commands(pipeline.actor_id):
        return
    # Not from shared pipelines: anyone could then slip a file into a user's imports by sharing it.
    theirs = Upload.objects.filter(pipeline__owner=pipeline.actor_id, name=file_name(name))
    if (upload := theirs.first()) and upload.pipeline != pipeline and upload.path.exists():
        _adopt(pipeline, name, upload.path)


def _adopt(pipeline: Pipeline, name: str, file: Path) -> Upload:
    name = re.sub(r"\{+", "{", file_name(name))  # two braces in a path start a parameter
    stem = re.sub(r"(\.\w{1,10})?(\.gz)?$", "", name)
    upload = Upload(pipeline=pipeline, size=file.stat().st_size)
    for number in itertools.count(1):
        upload.name = file_name(stem + f" ({number})" * (number > 1) + name.removeprefix(stem))
        upload.path.parent.mkdir(parents=True, exist_ok=True)
        if not pipeline.uploads.filter(name=upload.name).exists():
            try:
                os.link(file, upload.path)
            except FileExistsError:
                continue
            break
    upload.save()
    return upload
